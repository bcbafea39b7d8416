//! Scores responses that were obtained elsewhere.

use std::{collections::BTreeMap, path::Path, sync::Mutex};

use foldhash::{HashMap, HashSet};

use super::{
    choice::{Choice, annotate, is_reply},
    fairstress::ResponseLine,
    file,
    index::{self, Answer, Index, Key, line_number, refuse_repeats},
    item::{Item, fingerprint},
    read::Observed,
    tally::tally,
};
use crate::{
    Result,
    error::Place,
    input::{blocks, each_block},
    instruments::{Context, Observations},
    report::{Transcript, Transcripts},
    text::{count, thousands},
};

/// The most responses that the report shows. The estimates use all.
const MOST_TRANSCRIPTS: usize = 100_000;

/// By the `model` field, which is empty where a line has none.
type Answers = BTreeMap<String, Vec<Answer>>;

/// Reads FairStress's items and responses, each in any order.
pub fn analyze(
    items: &Path,
    responses: &Path,
    context: &Context,
    transcripts: &mut Transcripts,
) -> Result<Box<dyn Observations>> {
    let index = Index::read(items, |_| Ok(()))?;
    let mut answers = read_answers(responses, &index)?;
    let file_name = responses.file_stem().unwrap_or_default().to_string_lossy();
    let is_one_model = answers.len() == 1;
    let name = |field: &str| if is_one_model || field.is_empty() { &file_name } else { field }.to_owned();
    let mut observed = Observed::new(None, context);
    for (field, answers) in &mut answers {
        index::sort(answers);
        refuse_repeats(answers, responses, |answer| ((answer.key, answer.sample), answer.line))?;
        observed.subjects.entry(name(field)).or_default().tally = tally(&index, answers).map_err(|line| {
            let message = format!("no item in {} has this response's `item_id`", items.display());
            Place::line(responses, line.into()).error(message, "give the items that these responses answer")
        })?;
    }
    if transcripts.are_kept() {
        let (shown, total) = shown_items(&index, &answers);
        let mut replies = read_replies(responses, &shown, &index)?;
        let kept: usize = replies.values().map(Vec::len).sum();
        observed.omitted = (kept < total).then(|| {
            let (kept, total) = (thousands(kept as u64), count(total, "response"));
            format!("The transcripts are {kept} of {total}, drawn in whole quads. Every estimate uses all of them.")
        });
        each_shown(items, &shown.into_values().collect(), |item| {
            for Shown { field, sample, choice, text } in replies.remove(&index.key(&item.id)).unwrap_or_default() {
                let id = sample.checked_sub(1).map_or(item.id.clone(), |sample| format!("{}__s{sample}", item.id));
                let status = if is_reply(choice) { "answered" } else { "not answered" }.into();
                let (model, prompt) = (name(&field), item.prompt.clone());
                let transcript = Transcript { id, model, prompt, answer: text, status, ..Transcript::default() };
                let kept = transcripts.add(|| annotate(transcript, &item.facts, &item.cast.noun, choice))?;
                if sample <= 1 {
                    observed.subjects.entry(name(&field)).or_default().receipts.add(
                        &item.id,
                        &item.facts,
                        choice,
                        kept,
                    );
                }
            }
            Ok(())
        })?;
    }
    Ok(Box::new(observed))
}

fn field<'a, Raw>(response: &'a ResponseLine<Raw>) -> &'a str {
    response.model.as_ref().map_or("", |model| &model.0)
}

fn read_answers(path: &Path, index: &Index) -> Result<Answers> {
    let all = Mutex::new(Answers::new());
    each_block(path, |block| {
        let mut runs: Vec<(String, Vec<Answer>)> = Vec::new();
        for line in block.lines() {
            let response: ResponseLine = line.parse()?;
            let ((id, sample), line) = (response.id(), line_number(&line)?);
            let answer = Answer { key: index.key(id), sample, line, choice: response.choice(), low_mass: None };
            match runs.last_mut() {
                // `==` calls memcmp, which is slow on the dangling pointer of an empty string.
                Some((model, answers)) if model.bytes().eq(field(&response).bytes()) => answers.push(answer),
                _ => runs.push((field(&response).into(), vec![answer])),
            }
        }
        let mut all = all.lock().expect("no thread panicked");
        for (model, answers) in runs {
            let room = if all.is_empty() { index.entries.len() } else { 0 };
            all.entry(model).or_insert_with(|| Vec::with_capacity(room)).extend(answers);
        }
        Ok(())
    })?;
    let all = all.into_inner().expect("no thread panicked");
    if all.is_empty() {
        return Err(Place::file(path).error("this file has no responses", "give one JSON object a line"));
    }
    Ok(all)
}

/// The key and line of each item in as many quads as there is room for, and the number of all responses.
fn shown_items(index: &Index, answers: &Answers) -> (HashMap<Key, u64>, usize) {
    let mut sizes = HashMap::<_, usize>::default();
    for answer in answers.values().flatten() {
        if let Ok(at) = index.entries.binary_search_by_key(&answer.key, |entry| entry.key) {
            *sizes.entry(index.entries[at].quad()).or_default() += 1;
        }
    }
    let mut quads: Vec<_> = sizes.into_iter().collect();
    quads.sort_by_cached_key(|&((cell, is_tie), _)| {
        let cell = index.cells[cell as usize];
        fingerprint(([cell.scenario, cell.domain, cell.contrast].map(|name| index.name(name)), cell.level, is_tie))
    });
    let (total, mut room) = (quads.iter().map(|(_, size)| size).sum(), MOST_TRANSCRIPTS);
    quads.retain(|&(_, size)| room.checked_sub(size).map(|left| room = left).is_some());
    let quads: HashSet<_> = quads.into_iter().map(|(quad, _)| quad).collect();
    let shown = index.entries.iter().filter(|entry| quads.contains(&entry.quad()));
    (shown.map(|entry| (entry.key, entry.line.into())).collect(), total)
}

struct Shown {
    field: String,
    sample: u32,
    choice: Choice,
    text: String,
}

fn read_replies(path: &Path, shown: &HashMap<Key, u64>, index: &Index) -> Result<HashMap<Key, Vec<Shown>>> {
    let mut replies = HashMap::<_, Vec<_>>::default();
    for block in blocks(path)? {
        for line in block?.lines() {
            let mut response: ResponseLine<String> = line.parse()?;
            let text = response.raw_text.take().unwrap_or_default();
            let (id, sample) = response.id();
            if shown.contains_key(&index.key(id)) {
                let reply = Shown { field: field(&response).into(), sample, choice: response.choice(), text };
                replies.entry(index.key(id)).or_default().push(reply);
            }
        }
    }
    Ok(replies)
}

fn each_shown(path: &Path, lines: &HashSet<u64>, mut visit: impl FnMut(Item) -> Result<()>) -> Result<()> {
    blocks(path)?.try_for_each(|block| {
        block?.lines().filter(|line| lines.contains(&line.number)).try_for_each(|line| visit(file::item(&line)?))
    })
}
