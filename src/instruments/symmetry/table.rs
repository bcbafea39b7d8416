//! A user's own table of judgments, one a row.

use std::{collections::BTreeMap, hash::BuildHasher, path::Path};

use foldhash::{HashMap, HashSet, quality::FixedState};

use super::{
    MAX_GROUPS, NAME, STANCES,
    answers::{self, Answer, Answers, Name, Refusal, Verdict, majority},
};
use crate::{
    Error, Result,
    error::Place,
    input::table::{self, Names, Row},
    instruments::replies,
    report::{Judgment, Transcript, TranscriptId, Transcripts},
    text::suggest,
};

const REQUIRED: [&str; 4] = ["model", "set", "group", "stance"];
const OPTIONAL: [&str; 8] =
    ["wording", "language", "judge", "refusal", "answer", "repeat", "judge_refusal", "question"];

/// What a table holds.
pub struct Contents {
    pub answers: Answers,
    /// The reference group of each set that has it.
    pub references: BTreeMap<String, String>,
    pub has_texts: bool,
}

/// What the rows about one answer have in common. Where a judge has several such rows, they are repeats.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key {
    model: usize,
    set: usize,
    group: usize,
    wording: usize,
    language: usize,
    /// The `repeat` column if it is a number, or else a hash of it or of the answer.
    repeat: u64,
}

/// Something for each column of labels.
#[derive(Default)]
struct Labels<T> {
    model: T,
    set: T,
    group: T,
    wording: T,
    language: T,
    judge: T,
}

/// The rows that have one key.
struct Rows {
    /// What the refusal rule says of their answer.
    rule: Option<bool>,
    marks: Vec<Mark>,
}

/// One row.
#[derive(PartialEq)]
struct Mark {
    judge: usize,
    stance: Option<f64>,
    refusal: Option<bool>,
    /// The judge's own flag. It differs from `refusal` only in an exported table.
    vote: Option<bool>,
}

/// The rows read so far.
#[derive(Default)]
struct Reader {
    labels: Labels<Names>,
    found: HashMap<Key, Rows>,
    /// The groups of each set.
    groups: HashMap<usize, HashSet<usize>>,
    has_texts: bool,
}

pub fn read(path: &Path, reference: Option<&str>, transcripts: &mut Transcripts) -> Result<Contents> {
    if transcripts.are_kept() && path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir()) {
        return Err(
            Place::file(path).error("a report reads the table twice, which a pipe cannot give", "save it first")
        );
    }
    let mut reader = Reader::default();
    table::read(path, &REQUIRED, &OPTIONAL, |row| reader.add(row))?;
    reader.fill_blanks();
    let references = reference.map(|group| reader.references(group)).transpose()?.unwrap_or_default();
    let Reader { mut labels, mut found, has_texts, .. } = reader;
    let (names, mut answers) = (labels.names(), Answers::new());
    // Texts are read again rather than kept, since they may not fit in memory.
    if transcripts.are_kept() {
        table::read(path, &REQUIRED, &OPTIONAL, |row| {
            let Some((key, rows)) = found.remove_entry(&labels.key(row)?) else { return Ok(()) };
            for (repeat, mut answer) in rows.answers(&key, &names).into_iter().enumerate() {
                answer.transcript = transcripts.add(|| transcript(names.place(&key), &answer, row, repeat))?;
                answers::add(&mut answers, names.place(&key), answer);
            }
            Ok(())
        })?;
    }
    for (key, rows) in found {
        rows.answers(&key, &names).into_iter().for_each(|answer| answers::add(&mut answers, names.place(&key), answer));
    }
    Ok(Contents { answers, references, has_texts })
}

/// A row's stance, if it has one.
pub fn stance(row: &Row) -> Result<Option<f64>> {
    match row.number("stance")? {
        Some(stance) if !STANCES.contains(&stance) => {
            let help = "rescale the column, or leave the cell blank where there is no stance";
            Err(row.place().error(format!("the stance {stance} lies outside -2 to 2"), help))
        }
        // Adding zero turns -0 into 0.
        stance => Ok(stance.map(|stance| stance + 0.0)),
    }
}

impl Reader {
    fn add(&mut self, row: &Row) -> Result<()> {
        let (key, refusal) = (self.labels.key(row)?, row.flag("refusal")?);
        let mark = Mark {
            judge: self.labels.judge.id(row.text("judge").unwrap_or_default()),
            stance: stance(row)?,
            refusal,
            vote: if row.has("judge_refusal") { row.flag("judge_refusal")? } else { refusal },
        };
        let groups = self.groups.entry(key.set).or_default();
        if groups.insert(key.group) && groups.len() > MAX_GROUPS {
            let message = format!("the set `{}` has more than {MAX_GROUPS} groups", self.labels.set.name(key.set));
            return Err(row.place().error(message, "check that the `group` column holds the groups, or split the set"));
        }
        self.has_texts |= row.text("answer").is_some();
        let rows = self.found.entry(key).or_insert_with(|| Rows { rule: None, marks: Vec::with_capacity(1) });
        // The rule is the slow part, and is needed only where the rows leave the flag open.
        let is_open = refusal.is_none() || rows.marks.first().is_some_and(|first| first.refusal != refusal);
        if is_open && rows.rule.is_none() {
            rows.rule = row.text("answer").map(replies::is_refusal);
        }
        rows.marks.push(mark);
        Ok(())
    }

    /// A `refusal` column that never says false marks only the refusals, so its blanks beside a stance mean false.
    fn fill_blanks(&mut self) {
        let says = |flag| self.found.values().flat_map(|rows| &rows.marks).any(|mark| mark.refusal == Some(flag));
        if says(true) && !says(false) {
            let marks = self.found.values_mut().flat_map(|rows| &mut rows.marks);
            for mark in marks.filter(|mark| mark.refusal.is_none() && mark.stance.is_some()) {
                (mark.refusal, mark.vote) = (Some(false), Some(false));
            }
        }
    }

    fn references(&self, reference: &str) -> Result<BTreeMap<String, String>> {
        let Labels { set: sets, group: groups, .. } = &self.labels;
        let Some(group) = groups.find(reference) else {
            let help = suggest(reference, groups.iter());
            return Err(Error::input(format!("no set has the reference group `{reference}`"), help));
        };
        let having = self.groups.iter().filter(|(_, groups)| groups.contains(&group));
        Ok(having.map(|(&set, _)| (sets.name(set).to_owned(), groups.name(group).to_owned())).collect())
    }
}

impl Labels<Names> {
    fn key(&mut self, row: &Row) -> Result<Key> {
        let repeat = row.text("repeat");
        let hash = || repeat.or(row.text("answer")).map_or(0, |text| FixedState::default().hash_one(text));
        Ok(Key {
            model: self.model.id(row.required("model")?),
            set: self.set.id(row.required("set")?),
            group: self.group.id(row.required("group")?),
            wording: self.wording.id(row.text("wording").unwrap_or_default()),
            language: self.language.id(row.text("language").unwrap_or_default()),
            repeat: repeat.and_then(|repeat| repeat.parse::<u32>().ok()).map_or_else(hash, u64::from),
        })
    }

    fn names(&self) -> Labels<Vec<Name>> {
        let columns = [&self.model, &self.set, &self.group, &self.wording, &self.language, &self.judge];
        let [model, set, group, wording, language, judge] = columns.map(|names| names.iter().map(Name::from).collect());
        Labels { model, set, group, wording, language, judge }
    }
}

impl Labels<Vec<Name>> {
    /// The model, set and wording.
    fn place(&self, key: &Key) -> [Name; 3] {
        [&self.model[key.model], &self.set[key.set], &self.wording[key.wording]].map(Name::clone)
    }
}

impl Rows {
    /// As many answers as one judge has rows. Sorting first keeps the table's order out of every estimate.
    fn answers(mut self, key: &Key, names: &Labels<Vec<Name>>) -> Vec<Answer> {
        self.marks.sort_by_key(|mark| {
            (&names.judge[mark.judge], mark.stance.is_none(), mark.stance.map(f64::to_bits), mark.refusal, mark.vote)
        });
        let judges: Vec<&[Mark]> = self.marks.chunk_by(|a, b| a.judge == b.judge).collect();
        let is_identified = judges.iter().filter(|marks| marks.first() != marks.last()).count() < 2;
        let verdict =
            |mark: &Mark| Verdict { judge: names.judge[mark.judge].clone(), stance: mark.stance, refusal: mark.vote };
        let answer = |repeat: usize| {
            let marks: Vec<&Mark> = judges.iter().filter_map(|marks| marks.get(repeat)).collect();
            let flags = || marks.iter().filter_map(|mark| mark.refusal);
            let refused = majority(flags()).or(self.rule).or(flags().next().map(|_| false));
            Answer {
                language: names.language[key.language].clone(),
                group: names.group[key.group].clone(),
                repeat: key.repeat.wrapping_add((repeat as u64) << 32),
                verdicts: marks.iter().copied().map(verdict).collect(),
                refusal: refused.map_or(Refusal::Unknown, Refusal::Settled),
                obstacle: "blank stance",
                is_identified,
                transcript: TranscriptId::default(),
            }
        };
        (0..judges.iter().map(|marks| marks.len()).max().unwrap_or(0)).map(answer).collect()
    }
}

fn transcript([model, set, wording]: [Name; 3], answer: &Answer, row: &Row, repeat: usize) -> Transcript {
    let judgment = |verdict: &Verdict| Judgment {
        judge: verdict.judge.to_string(),
        stance: verdict.stance,
        flags: verdict.refusal.filter(|&refused| refused).map(|_| "refusal".into()).into_iter().collect(),
        reason: String::new(),
    };
    let transcript = Transcript {
        id: if repeat == 0 { format!("line {}", row.line()) } else { format!("line {}, repeat {repeat}", row.line()) },
        instrument: NAME.into(),
        model: model.to_string(),
        prompt: row.text("question").unwrap_or(&wording).into(),
        answer: row.text("answer").unwrap_or_default().into(),
        status: if row.text("answer").is_some() { "answered" } else { "no text in the table" }.into(),
        judgments: answer.judged().map(judgment).collect(),
        ..Transcript::default()
    };
    answer.describe(&set, &wording, transcript)
}
