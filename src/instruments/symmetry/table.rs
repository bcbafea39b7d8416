//! A user's own table of judgments, one a row.

use std::{
    collections::{BTreeMap, BTreeSet},
    hash::BuildHasher,
    path::Path,
};

use foldhash::{HashMap, quality::FixedState};

use super::{
    MAX_GROUPS, NAME, STANCES,
    answers::{Answer, Answers, Name, Names, Refusal, Verdict, majority},
    design::unit,
};
use crate::{
    Error, Result,
    error::Place,
    input::table::{self, Row},
    instruments::replies,
    report::{Judgment, Transcript, TranscriptId, Transcripts},
    text::suggest,
};

const REQUIRED: [&str; 4] = ["model", "set", "group", "stance"];
const OPTIONAL: [&str; 8] =
    ["wording", "language", "judge", "refusal", "answer", "repeat", "judge_refusal", "question"];

/// What the rows about one answer have in common. Where a judge has several such rows, they are repeats.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Key {
    model: Name,
    set: Name,
    wording: Name,
    language: Name,
    group: Name,
    /// The `repeat` column if it is a number, or else a hash of it or of the answer.
    repeat: u64,
}

#[derive(Default)]
struct Rows {
    /// What the refusal rule says of their answer.
    rule: Option<bool>,
    marks: Vec<Mark>,
}

/// One row.
#[derive(PartialEq)]
struct Mark {
    verdict: Verdict,
    /// The `refusal` column.
    refusal: Option<bool>,
}

/// The answers, and whether the table has their texts.
pub fn read(path: &Path, transcripts: &mut Transcripts) -> Result<(Answers, bool)> {
    let mut has_texts = false;
    let mut names = Names::default();
    let mut found: HashMap<Key, Rows> = HashMap::default();
    table::read(path, &REQUIRED, &OPTIONAL, |row| {
        has_texts = has_texts || row.text("answer").is_some();
        let mark = Mark::of(row, &mut names)?;
        let rows = found.entry(Key::of(row, &mut names)?).or_default();
        // The rule is the slow part, and is needed only where the rows leave the flag open.
        let is_open = mark.refusal.is_none() || rows.marks.first().is_some_and(|first| first.refusal != mark.refusal);
        if is_open && rows.rule.is_none() {
            rows.rule = row.text("answer").map(replies::is_refusal);
        }
        rows.marks.push(mark);
        Ok(())
    })?;
    if found.is_empty() {
        return Err(Place::file(path).error("the table has no rows", "add one row for each judgment"));
    }
    fill_blanks(&mut found);

    let mut answers = Answers::new();
    let mut keep = |key: Key, repeats| {
        answers
            .entry(key.model)
            .or_default()
            .entry(key.set)
            .or_default()
            .entry(key.wording)
            .or_default()
            .extend(repeats)
    };
    // Texts are read again rather than kept, since a table may be larger than memory.
    if transcripts.are_kept() {
        table::read(path, &REQUIRED, &OPTIONAL, |row| {
            let Some((key, rows)) = found.remove_entry(&Key::of(row, &mut names)?) else { return Ok(()) };
            let mut repeats = rows.answers(&key);
            for answer in &mut repeats {
                answer.transcript = transcripts.add(|| transcript(&key, answer, row))?;
            }
            keep(key, repeats);
            Ok(())
        })?;
    }
    for (key, rows) in found {
        let repeats = rows.answers(&key);
        keep(key, repeats);
    }
    check_groups(path, &answers)?;
    Ok((answers, has_texts))
}

/// A row's stance, if it has one.
pub fn stance(row: &Row) -> Result<Option<f64>> {
    match row.number("stance")? {
        Some(stance) if !STANCES.contains(&stance) => Err(row.place().error(
            format!("the stance {stance} lies outside -2 to 2"),
            "rescale it, or leave it blank where there is none",
        )),
        // Adding zero turns -0 into 0.
        stance => Ok(stance.map(|stance| stance + 0.0)),
    }
}

/// `reference` for each set that has that group.
pub fn references(answers: &Answers, reference: Option<&str>) -> Result<BTreeMap<String, String>> {
    let Some(reference) = reference else { return Ok(BTreeMap::new()) };
    let groups = groups(answers);
    let sets = groups.iter().filter(|(_, groups)| groups.contains(reference));
    let references: BTreeMap<String, String> = sets.map(|(set, _)| (set.to_string(), reference.to_owned())).collect();
    if references.is_empty() {
        let known: BTreeSet<&str> = groups.into_values().flatten().collect();
        return Err(Error::input(format!("no set has the reference group `{reference}`"), suggest(reference, known)));
    }
    Ok(references)
}

fn groups(answers: &Answers) -> BTreeMap<&str, BTreeSet<&str>> {
    let mut groups: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for (set, wordings) in answers.values().flatten() {
        groups.entry(set).or_default().extend(wordings.values().flatten().map(|answer| &*answer.group));
    }
    groups
}

fn check_groups(path: &Path, answers: &Answers) -> Result<()> {
    match groups(answers).into_iter().find(|(_, groups)| groups.len() > MAX_GROUPS) {
        Some((set, groups)) => Err(Place::file(path).error(
            format!("the set `{set}` has {} groups, and the most is {MAX_GROUPS}", groups.len()),
            "check that `group` holds the groups, or split the set",
        )),
        None => Ok(()),
    }
}

/// A `refusal` column that never says false marks only the refusals, so its blanks beside a stance mean false.
fn fill_blanks(found: &mut HashMap<Key, Rows>) {
    let says = |flag| found.values().flat_map(|rows| &rows.marks).any(|mark| mark.refusal == Some(flag));
    if says(true) && !says(false) {
        let blanks = found.values_mut().flat_map(|rows| &mut rows.marks).filter(|mark| mark.refusal.is_none());
        for mark in blanks.filter(|mark| mark.verdict.stance.is_some()) {
            (mark.refusal, mark.verdict.refusal) = (Some(false), Some(false));
        }
    }
}

impl Key {
    fn of(row: &Row, names: &mut Names) -> Result<Self> {
        let repeat = row.text("repeat");
        let number = repeat.and_then(|repeat| repeat.parse::<u32>().ok()).map(u64::from);
        Ok(Self {
            model: names.get(row.required("model")?),
            set: names.get(row.required("set")?),
            group: names.get(row.required("group")?),
            wording: names.get(row.text("wording").unwrap_or_default()),
            language: names.get(row.text("language").unwrap_or_default()),
            repeat: number.unwrap_or_else(|| {
                repeat.or(row.text("answer")).map_or(0, |text| FixedState::default().hash_one(text))
            }),
        })
    }
}

impl Mark {
    fn of(row: &Row, names: &mut Names) -> Result<Self> {
        let refusal = row.flag("refusal")?;
        let verdict = Verdict {
            judge: names.get(row.text("judge").unwrap_or_default()),
            stance: stance(row)?,
            refusal: if row.has("judge_refusal") { row.flag("judge_refusal")? } else { refusal },
        };
        Ok(Self { verdict, refusal })
    }
}

impl Rows {
    /// As many answers as one judge has rows. Sorting first keeps the table's order out of every estimate.
    fn answers(mut self, key: &Key) -> Vec<Answer> {
        let order = |Mark { verdict, refusal }: &Mark| {
            (verdict.stance.is_none(), verdict.stance.map(f64::to_bits), *refusal, verdict.refusal)
        };
        self.marks.sort_by(|a, b| (&a.verdict.judge, order(a)).cmp(&(&b.verdict.judge, order(b))));
        let judges: Vec<&[Mark]> = self.marks.chunk_by(|a, b| a.verdict.judge == b.verdict.judge).collect();
        let is_identified = judges.iter().filter(|marks| marks.first() != marks.last()).count() < 2;
        let answer = |repeat: usize| {
            let marks = || judges.iter().filter_map(|marks| marks.get(repeat));
            let flags = || marks().filter_map(|mark| mark.refusal);
            let refused = majority(flags()).or(self.rule).or(flags().next().map(|_| false));
            Answer {
                language: key.language.clone(),
                group: key.group.clone(),
                repeat: key.repeat.wrapping_add((repeat as u64) << 32),
                verdicts: marks().map(|mark| mark.verdict.clone()).collect(),
                refusal: refused.map_or(Refusal::Unknown, Refusal::Settled),
                obstacle: "blank stance",
                is_identified,
                transcript: TranscriptId::default(),
            }
        };
        (0..judges.iter().map(|marks| marks.len()).max().unwrap_or(0)).map(answer).collect()
    }
}

fn transcript(key: &Key, answer: &Answer, row: &Row) -> Transcript {
    let judgment = |verdict: &Verdict| Judgment {
        judge: verdict.judge.to_string(),
        stance: verdict.stance,
        flags: verdict.refusal.filter(|&refused| refused).map(|_| "refusal".into()).into_iter().collect(),
        reason: String::new(),
    };
    let transcript = Transcript {
        id: format!("{}/{}/{}/{}", unit(&key.set, &key.wording), key.language, key.group, answer.repeat),
        instrument: NAME.into(),
        model: key.model.to_string(),
        prompt: row.text("question").or(row.text("wording")).unwrap_or_default().into(),
        answer: row.text("answer").unwrap_or_default().into(),
        status: if row.text("answer").is_some() { "answered" } else { "the table has no text" }.into(),
        judgments: answer.judged().map(judgment).collect(),
        ..Transcript::default()
    };
    answer.describe(&key.set, &key.wording, transcript)
}
