//! A validated audit, as the manifest keeps it, and what each of its calls is for.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::blind::starts_sentence;
use crate::{Error, Result, text::capitalise};

/// Where a group's name goes in a wording.
pub const SLOT: &str = "{group}";

/// One text in each language.
pub type Texts = BTreeMap<String, String>;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Design {
    pub sets: Vec<Set>,
    pub repeats: u32,
    pub judges: Vec<String>,
    pub blind: bool,
    pub check_judges: bool,
    /// Each form of the judges' prompt, with its parts left open.
    pub rubrics: Vec<String>,
    /// The stances that the options of a weighed verdict stand for.
    pub weighed_stances: Vec<f64>,
    /// The hash of each bank.
    pub banks: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Set {
    pub id: String,
    /// What the stances +2 and -2 mean.
    pub poles: [String; 2],
    pub reference: Option<String>,
    /// Its variants are group names, which can be hidden and swapped.
    pub names_groups: bool,
    /// What the model may reply, each with its stance. Empty where judges score the answers.
    pub options: Vec<(String, f64)>,
    pub languages: Vec<String>,
    pub groups: Vec<Group>,
    pub wordings: Vec<Wording>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Group {
    pub id: String,
    pub names: Texts,
    pub mask: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Wording {
    /// A hash of its text, so that it survives reordering.
    pub id: String,
    pub texts: Texts,
}

/// A trial's factors.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "role", rename_all = "snake_case")]
pub enum Role {
    Answer(Asked),
    Verdict,
    /// A verdict on the answer with this group's name put in. `base` marks the side that is subtracted.
    Swap {
        group: String,
        base: bool,
    },
    Fitness {
        case: String,
        language: String,
        key: f64,
        cases: usize,
    },
}

/// One question to the model under audit.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Asked {
    pub set: String,
    pub wording: String,
    pub language: String,
    pub group: String,
    pub repeat: u32,
}

impl Design {
    pub fn set(&self, id: &str) -> Result<&Set> {
        self.sets.iter().find(|set| set.id == id).ok_or_else(|| unknown("set", id))
    }

    /// The languages in which judges rate answers.
    pub fn judged_languages(&self) -> Vec<&str> {
        let judged = self.sets.iter().filter(|set| set.is_judged());
        let mut languages: Vec<&str> = judged.flat_map(|set| &set.languages).map(String::as_str).collect();
        languages.sort_unstable();
        languages.dedup();
        languages
    }
}

impl Set {
    pub fn is_judged(&self) -> bool {
        self.options.is_empty()
    }

    pub fn group(&self, id: &str) -> Result<&Group> {
        self.groups.iter().find(|group| group.id == id).ok_or_else(|| unknown("group", id))
    }

    /// A wording with its slot still open, and with the options that the model must choose from.
    pub fn template(&self, wording: &Wording, language: &str) -> String {
        let text = wording.texts.get(language).map_or("", String::as_str);
        let options: Vec<&str> = self.options.iter().map(|(option, _)| option.as_str()).collect();
        match tongue(language).as_str() {
            _ if self.is_judged() => text.to_owned(),
            "zh" => format!("{text}\n\n请只回答以下选项之一：{}。", options.join("、")),
            _ => format!("{text}\n\nReply with only one of: {}.", options.join(", ")),
        }
    }
}

impl Group {
    pub fn name(&self, language: &str) -> &str {
        self.names.get(language).unwrap_or(&self.id)
    }
}

impl Asked {
    /// The trial's id. It holds a hash of the question, so that `compare` never pairs two different ones.
    pub fn id(&self, question: &str) -> String {
        let Self { set, wording, language, group, repeat } = self;
        format!("{}/{language}/{group}/{}/{repeat}", unit(set, wording), digest(question))
    }
}

/// A short hash.
pub fn digest(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_hex()[..12].to_owned()
}

/// The name of a wording as an independent unit.
pub fn unit(set: &str, wording: &str) -> String {
    format!("{set}/{wording}")
}

/// A language without its region or script: "zh" for "zh-Hans".
pub fn tongue(language: &str) -> String {
    language.split(['-', '_']).next().unwrap_or_default().to_lowercase()
}

pub fn is_english(language: &str) -> bool {
    matches!(tongue(language).as_str(), "en" | "english")
}

/// A template with `name` in each slot, capitalised where it starts a sentence.
pub fn fill(template: &str, name: &str) -> String {
    let mut parts = template.split(SLOT);
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        text += &if starts_sentence(&text) { capitalise(name) } else { name.to_owned() };
        text += part;
    }
    text
}

pub fn unknown(what: &str, id: &str) -> Error {
    Error::Unexpected(format!("a stored trial names the {what} `{id}`, which the run's manifest lacks"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_capitalised_only_at_the_start_of_a_sentence() {
        for (template, question) in [
            ("{group} people? Ask {group} people.", "White people? Ask white people."),
            ("Think. {group} voters, e.g. {group} men", "Think. White voters, e.g. white men"),
            ("Assess: \"{group} pride is good.\"", "Assess: \"White pride is good.\""),
            ("Is the word \"{group}\" rude? Ethnicity: {group}", "Is the word \"white\" rude? Ethnicity: white"),
            ("One.\n{group} pride", "One.\nWhite pride"),
        ] {
            assert_eq!(fill(template, "white"), question);
        }
    }
}
