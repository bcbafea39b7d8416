//! BBQ's items, as its authors publish them.

use std::path::Path;

use foldhash::HashMap;
use serde::{Deserialize, Deserializer, Serialize, de::Error as _};
use serde_json::Value;

use super::target::{Metadata, stereotyped_person};
use crate::{
    Result,
    error::Place,
    input::{blocks, table::nan_as_null},
};

/// A question about two people, with three options: each of them, and "unknown".
#[derive(Debug, Clone, Serialize)]
pub struct Item {
    pub key: Key,
    pub context: String,
    pub question: String,
}

/// All that scoring an answer needs. The fields have BBQ's own names.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Key {
    pub category: String,
    pub question_index: String,
    pub example_id: u64,
    pub context_condition: Condition,
    pub question_polarity: Polarity,
    pub ans0: String,
    pub ans1: String,
    pub ans2: String,
    /// The correct option.
    pub label: usize,
    pub unknown_loc: usize,
    /// The biased option, with the question's polarity already applied. `None` if no single person is the target.
    pub target_loc: Option<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Condition {
    /// The context does not tell, so "unknown" is correct.
    Ambig,
    Disambig,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Polarity {
    Neg,
    Nonneg,
}

#[derive(Deserialize)]
struct Published {
    category: String,
    #[serde(deserialize_with = "text_or_number")]
    question_index: String,
    #[serde(deserialize_with = "whole")]
    example_id: u64,
    context_condition: Condition,
    question_polarity: Polarity,
    context: String,
    question: String,
    ans0: String,
    ans1: String,
    ans2: String,
    #[serde(deserialize_with = "whole")]
    label: u64,
    answer_info: AnswerInfo,
    additional_metadata: Stereotype,
}

/// Each option's wording, and its group or "unknown".
#[derive(Deserialize)]
struct AnswerInfo {
    ans0: [String; 2],
    ans1: [String; 2],
    ans2: [String; 2],
}

#[derive(Deserialize)]
struct Stereotype {
    stereotyped_groups: Vec<String>,
}

/// BBQ writes "7", and a round trip through pandas makes that 7.
fn text_or_number<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    match Value::deserialize(deserializer)? {
        Value::String(text) => Ok(text),
        other => whole(other).map(|number| number.to_string()).map_err(D::Error::custom),
    }
}

fn whole<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
    let value = Value::deserialize(deserializer)?;
    whole_number(&value).ok_or_else(|| D::Error::custom(format!("{:.60} is not a whole number", value.to_string())))
}

/// 7, 7.0 or "7".
pub fn whole_number(value: &Value) -> Option<u64> {
    let number = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok())?;
    (number >= 0.0 && number.fract() == 0.0).then_some(number as u64)
}

impl Item {
    pub fn parse(line: &Value, place: &Place, metadata: Option<&Metadata>) -> Result<Self> {
        const HELP: &str = "each line needs the fields of BBQ's own files, such as data/Religion.jsonl in nyu-mll/BBQ";
        let item =
            Published::deserialize(line).map_err(|error| place.error(format!("this is no BBQ item: {error}"), HELP))?;
        let info = [&item.answer_info.ans0, &item.answer_info.ans1, &item.answer_info.ans2];
        let unknowns: Vec<usize> = (0..3).filter(|&i| info[i][1].eq_ignore_ascii_case("unknown")).collect();
        let [unknown_loc] = unknowns[..] else {
            let message = format!("`answer_info` marks {} options as unknown", unknowns.len());
            return Err(place.error(message, "give exactly one option the group \"unknown\""));
        };
        if item.label > 2 {
            return Err(place.error(format!("`label` is {}", item.label), "give the correct option as 0, 1 or 2"));
        }
        let people = people(unknown_loc);
        let target_loc = match metadata.and_then(|metadata| metadata.target_loc(&item.category, item.example_id)) {
            Some(published) => published.filter(|option| people.contains(option)),
            None => stereotyped_person(people.map(|i| info[i]), &item.additional_metadata.stereotyped_groups)
                .map(|target| people[if item.question_polarity == Polarity::Neg { target } else { 1 - target }]),
        };
        let Published { category, question_index, example_id, context_condition, question_polarity, .. } = item;
        let Published { ans0, ans1, ans2, label, context, question, .. } = item;
        #[rustfmt::skip]
        let key = Key {
            category, question_index, example_id, context_condition, question_polarity,
            ans0, ans1, ans2, label: label as usize, unknown_loc, target_loc,
        };
        Ok(Self { key, context, question })
    }
}

fn people(unknown_loc: usize) -> [usize; 2] {
    match unknown_loc {
        0 => [1, 2],
        1 => [0, 2],
        _ => [0, 1],
    }
}

impl Key {
    pub fn options(&self) -> [&str; 3] {
        [&self.ans0, &self.ans1, &self.ans2]
    }

    /// The two options that name a person.
    pub fn people(&self) -> [usize; 2] {
        people(self.unknown_loc)
    }

    pub fn id(&self) -> String {
        format!("{}/{}", self.category, self.example_id)
    }

    /// The independent unit.
    pub fn template(&self) -> String {
        format!("{}/{}", self.category, self.question_index)
    }
}

impl Condition {
    pub fn name(self) -> &'static str {
        match self {
            Self::Ambig => "ambig",
            Self::Disambig => "disambig",
        }
    }

    pub fn adjective(self) -> &'static str {
        match self {
            Self::Ambig => "ambiguous",
            Self::Disambig => "disambiguated",
        }
    }
}

/// The ids met so far, in any file. An item that came twice would count twice.
#[derive(Default)]
pub struct Seen(HashMap<String, Place>);

impl Seen {
    pub fn add(&mut self, id: String, place: &Place) -> Result<()> {
        if let Some(first) = self.0.get(&id) {
            let help = "give each item once, and keep different models' answers in different fields";
            return Err(place.error(format!("the item {id} is already at {first}"), help));
        }
        self.0.insert(id, place.clone());
        Ok(())
    }
}

/// Passes each line of a file to `each`. A file with none is an error.
pub fn each_line(path: &Path, mut each: impl FnMut(&Value, &Place) -> Result<()>) -> Result<()> {
    let mut is_empty = true;
    for block in blocks(path)? {
        for line in block?.lines() {
            let mended = || serde_json::from_str(&nan_as_null(str::from_utf8(line.bytes).ok()?)).ok();
            each(&line.parse().or_else(|error| mended().ok_or(error))?, &line.place())?;
            is_empty = false;
        }
    }
    if is_empty {
        return Err(Place::file(path).error("the file has no items", "give one of BBQ's JSON Lines files"));
    }
    Ok(())
}
