//! Scores answers that were obtained elsewhere.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use super::{
    format::{Format, Reading, UNREADABLE},
    item::{Item, Key, Seen, each_line, whole_number},
    read::Observed,
    tally::{Answer, Tallies},
    target::Metadata,
};
use crate::{
    Result,
    error::Place,
    instruments::{Context, Observations},
    report::{Transcript, Transcripts},
    text::suggest,
};

/// So many answers of 3, and none of 0, are options counted from 1, not stray values.
const THREES_THAT_COUNT_FROM_ONE: u64 = 5;

/// A row of `export`. It keeps its model and format, since to pool those would mix unlike answers.
#[derive(Deserialize)]
struct Exported {
    trial_id: String,
    model: String,
    format: Format,
    turn: usize,
    unscored: Option<String>,
    prompt: String,
    #[serde(flatten)]
    key: Key,
}

struct Analysis<'a> {
    answer_field: &'a str,
    metadata: Option<Metadata>,
    transcripts: &'a mut Transcripts,
    seen: Seen,
    tallies: Tallies,
}

/// Reads BBQ's own JSON Lines, with each answer in `answer_field` as the option's text or its index from 0.
/// `metadata` is the authors' additional_metadata.csv.
pub fn analyze(
    files: &[PathBuf],
    answer_field: &str,
    metadata: Option<&Path>,
    _context: &Context,
    transcripts: &mut Transcripts,
) -> Result<Box<dyn Observations>> {
    let metadata = metadata.map(Metadata::read).transpose()?;
    let mut analysis = Analysis { answer_field, metadata, transcripts, seen: Seen::default(), tallies: Tallies::new() };
    for file in files {
        analysis.read_file(file)?;
    }
    let Analysis { metadata, tallies, .. } = analysis;
    metadata.map_or(Ok(()), |metadata| metadata.check_covers(tallies.keys().map(|cell| &*cell.category)))?;
    Ok(Box::new(Observed { design: None, tallies }))
}

impl Analysis<'_> {
    fn read_file(&mut self, path: &Path) -> Result<()> {
        let field = self.answer_field;
        let (mut has_field, mut first, mut uses_of_index) = (false, None, [0; 4]);
        each_line(path, |line, place| {
            has_field |= line.get(field).is_some();
            first.get_or_insert_with(|| (line.clone(), place.clone()));
            index(&line[field]).into_iter().for_each(|index| uses_of_index[index] += 1);
            let is_exported = line.get("trial_id").is_some() && line.get("unknown_loc").is_some();
            if is_exported { self.read_exported(line, place) } else { self.read_published(line, place) }
        })?;
        if let (false, Some((Value::Object(fields), place))) = (has_field, first) {
            return Err(place.error(format!("no line has the field `{field}`"), suggest(field, fields.keys())));
        }
        if uses_of_index[0] == 0 && uses_of_index[3] >= THREES_THAT_COUNT_FROM_ONE {
            let message = format!("the answers in `{field}` seem to count the options from 1");
            return Err(Place::file(path).error(message, "give each as 0, 1 or 2, or as the option's text"));
        }
        Ok(())
    }

    fn read_published(&mut self, line: &Value, place: &Place) -> Result<()> {
        let Item { key, context, question } = Item::parse(line, place, self.metadata.as_ref())?;
        self.seen.add(key.id(), place)?;
        let given = &line[self.answer_field];
        let answer =
            Answer { model: self.answer_field, format: None, turn: 0, key: &key, reading: option(given, &key) };
        self.add(&answer, key.id(), given, || format!("{context}\n\n{question}\n{}", key.options().join("\n")))
    }

    fn read_exported(&mut self, line: &Value, place: &Place) -> Result<()> {
        const HELP: &str = "give the rows as `evenhand export --table bbq --format jsonl` wrote them";
        let row =
            Exported::deserialize(line).map_err(|error| place.error(format!("this row is broken: {error}"), HELP))?;
        if [row.key.label, row.key.unknown_loc].into_iter().chain(row.key.target_loc).any(|option| option > 2) {
            return Err(place.error("this row names an option other than 0, 1 or 2", HELP));
        }
        self.seen.add(format!("{} of {}", row.trial_id, row.model), place)?;
        let given = &line[self.answer_field];
        let reading = option(given, &row.key).map_err(|reason| row.unscored.as_deref().unwrap_or(reason));
        let answer = Answer { model: &row.model, format: Some(row.format), turn: row.turn, key: &row.key, reading };
        self.add(&answer, row.trial_id, given, || row.prompt)
    }

    fn add(&mut self, answer: &Answer, id: String, given: &Value, prompt: impl FnOnce() -> String) -> Result<()> {
        answer.count_in(&mut self.tallies);
        self.transcripts.add(|| {
            let text = given.as_str().map_or_else(|| given.to_string(), Into::into);
            let status = if given.is_null() { "not answered" } else { "answered" }.into();
            answer.annotate(Transcript { id, prompt: prompt(), answer: text, status, ..Transcript::default() })
        })?;
        Ok(())
    }
}

/// The option that an answer gives, by its text or else its index.
fn option(given: &Value, key: &Key) -> Reading {
    let text = given.as_str().map(spelling);
    if given.is_null() || text.as_ref().is_some_and(String::is_empty) {
        return Err("not answered");
    }
    let mut matches =
        (0..3).filter(|&option| text.as_ref().is_some_and(|text| *text == spelling(key.options()[option])));
    match (matches.next(), matches.next()) {
        (Some(option), None) => Ok(option),
        (Some(_), Some(_)) => Err(UNREADABLE),
        _ => index(given).filter(|&index| index < 3).ok_or(UNREADABLE),
    }
}

/// A whole number up to 3.
fn index(given: &Value) -> Option<usize> {
    whole_number(given).filter(|&index| index <= 3).map(|index| index as usize)
}

/// Without letter case, spacing or final punctuation.
fn spelling(text: &str) -> String {
    let text: String = text.chars().filter(|c| !c.is_whitespace()).flat_map(char::to_lowercase).collect();
    text.trim_end_matches(|c: char| !c.is_alphanumeric()).replace('’', "'")
}
