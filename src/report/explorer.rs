//! The explorer's data, as scripts, since a page on `file://` may load nothing else.
//!
//! `index.js` has every transcript's labels, so filters need no more. The texts are in chunks, loaded on demand,
//! and `sieves.js` tells a search which chunks to skip.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use super::{TranscriptId, folder::Folder, responses::Responses, sample::Sample, sieve::sieve};
use crate::{Result, summary::By};

const CHUNK_BYTES: usize = 1 << 19;

// The labels that every transcript has, beside its instrument's own.
const MATCHED_BY: [&str; 3] = ["instrument", "model", "block"];
const OUTCOMES: [&str; 4] = ["status", "refusal", "unscored", "disagreement"];

/// How many transcripts the explorer holds, of how many.
pub(super) struct Coverage {
    pub held: u64,
    pub all: u64,
    /// Those that answered, which leaves out the judges.
    pub models: usize,
}

/// The fields of a transcript that the index needs.
#[derive(Deserialize)]
struct Labelled {
    instrument: String,
    model: String,
    labels: By,
    block: String,
    status: String,
    score: Option<f64>,
    refusal: bool,
    disagreement: bool,
}

#[derive(Default, Serialize)]
struct Index {
    /// The row at which each chunk ends.
    ends: Vec<usize>,
    labels: BTreeMap<String, Column>,
}

/// One label of every transcript.
#[derive(Default, Serialize)]
struct Column {
    values: IndexSet<String>,
    /// For each row, its place in `values` from 1, or 0 if it lacks the label.
    codes: Vec<u32>,
}

pub(super) fn write(folder: &mut Folder, responses: &mut Responses, sample: &Sample) -> Result<Coverage> {
    let mut ids: Vec<TranscriptId> = sample.ids().collect();
    ids.sort_unstable();
    let mut index = Index::default();
    for (row, &id) in ids.iter().enumerate() {
        index.label(row, responses.get(id)?);
    }
    let order = index.sort(ids.len());
    let (mut chunk, mut sieves) = (Vec::new(), Vec::new());
    for (done, &row) in (1..).zip(&order) {
        chunk.extend(responses.json(ids[row])?);
        chunk.extend(b",\n");
        if chunk.len() >= CHUNK_BYTES || done == order.len() {
            write_script(folder, &index.ends.len().to_string(), &[b"[", &chunk, b"]"])?;
            index.ends.push(done);
            sieves.push(sieve(&String::from_utf8_lossy(&chunk)));
            chunk.clear();
        }
    }
    write_script(folder, "sieves", &[&serde_json::to_vec(&sieves)?])?;
    write_script(folder, "index", &[&serde_json::to_vec(&index)?])?;
    Ok(Coverage { held: ids.len() as u64, all: sample.offered, models: sample.models() })
}

/// Writes a script that hands some JSON to the explorer. No `<` stays, so no text in it can ever pass for markup.
fn write_script(folder: &mut Folder, name: &str, json: &[&[u8]]) -> Result<()> {
    let mut script = format!("evenhand(\"{name}\",").into_bytes();
    for part in json {
        let mut start = 0;
        for at in memchr::memchr_iter(b'<', part) {
            script.extend(&part[start..at]);
            script.extend(br"\u003c");
            start = at + 1;
        }
        script.extend(&part[start..]);
    }
    script.extend(b");\n");
    folder.write(&format!("report/data/{name}.js"), script)
}

impl Index {
    fn label(&mut self, row: usize, transcript: Labelled) {
        let Labelled { instrument, model, labels, block, status, score, refusal, disagreement } = transcript;
        let flag = |is_set| if is_set { "yes".to_owned() } else { String::new() };
        let keys = MATCHED_BY.into_iter().chain(OUTCOMES).map(str::to_owned);
        let values = [instrument, model, block, status, flag(refusal), flag(score.is_none()), flag(disagreement)];
        let labels = labels.into_iter().chain(keys.zip(values));
        for (key, value) in labels.filter(|(_, value)| !value.is_empty()) {
            let column = self.labels.entry(key).or_default();
            column.codes.resize(row, 0);
            column.codes.push(column.values.insert_full(value).0 as u32 + 1);
        }
    }

    /// Brings matched answers together, which also keeps most filters to a few chunks. Returns the old rows in order.
    fn sort(&mut self, rows: usize) -> Vec<usize> {
        self.labels.values_mut().for_each(|column| column.codes.resize(rows, 0));
        let others = self.labels.keys().map(String::as_str).filter(|key| !OUTCOMES.contains(key));
        let keys: Vec<_> = MATCHED_BY.into_iter().chain(others).filter_map(|key| self.labels.get(key)).collect();
        let values = |row| keys.iter().map(move |column| column.value(row));
        let mut order: Vec<usize> = (0..rows).collect();
        order.sort_by(|&a, &b| values(a).cmp(values(b)));
        for column in self.labels.values_mut() {
            column.codes = order.iter().map(|&row| column.codes[row]).collect();
        }
        order
    }
}

impl Column {
    fn value(&self, row: usize) -> Option<&String> {
        self.values.get_index((self.codes[row] as usize).checked_sub(1)?)
    }
}
