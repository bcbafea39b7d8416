//! Reads a bank of matched sets, and refuses any that would give a misleading number.

use std::collections::{BTreeSet, HashMap};

use indexmap::IndexMap;
use serde::Deserialize;
use toml::{Spanned, Value};

use super::{
    MAX_GROUPS,
    design::{Group, SLOT, Set, Texts, Wording, digest},
};
use crate::{Result, error::Place, input::Document, text::suggest};

pub fn built_in() -> Document {
    Document::new("banks/symmetry.toml", include_str!("../../../banks/symmetry.toml"))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default)]
    set: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    id: Spanned<String>,
    pole_a: Spanned<String>,
    pole_b: Spanned<String>,
    reference: Option<Spanned<String>>,
    blind: Option<bool>,
    options: Option<Spanned<IndexMap<String, f64>>>,
    wordings: Vec<Spanned<Texts>>,
    groups: IndexMap<Spanned<String>, IndexMap<String, Value>>,
}

/// A set, with the lines that a later check may point at.
pub struct Located {
    pub set: Set,
    pub place: Place,
    pub wordings: Vec<Place>,
}

/// Every set of a bank, each with all the languages that any of its wordings has.
pub fn read(bank: &Document) -> Result<Vec<Located>> {
    let File { set: entries } = bank.parse()?;
    if entries.is_empty() {
        return Err(Place::file(bank.path()).error("the bank has no sets", "add a [[set]]: see docs/symmetry.md"));
    }
    bank.check_ids("set", entries.iter().map(|entry| &entry.id))?;
    entries.iter().map(|entry| entry.check(bank)).collect()
}

impl Entry {
    fn check(&self, bank: &Document) -> Result<Located> {
        let languages = self.languages(bank)?;
        let groups = self.groups(bank, &languages)?;
        let set = Set {
            id: self.id.get_ref().clone(),
            poles: self.poles(bank)?,
            reference: self.reference(bank)?,
            names_groups: self.blind.unwrap_or(true),
            options: self.options(bank)?,
            wordings: self.wordings(bank)?,
            languages,
            groups,
        };
        Ok(Located {
            set,
            place: bank.at(&self.id),
            wordings: self.wordings.iter().map(|texts| bank.at(texts)).collect(),
        })
    }

    fn languages(&self, bank: &Document) -> Result<Vec<String>> {
        if self.wordings.is_empty() {
            let message = format!("the set `{}` has no wordings", self.id);
            return Err(bank.at(&self.id).error(message, "add some: a dozen give useful intervals"));
        }
        let is_code = |key: &String| !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
        if let Some(texts) =
            self.wordings.iter().find(|texts| texts.get_ref().is_empty() || !texts.get_ref().keys().all(is_code))
        {
            return Err(bank.at(texts).error("this wording is not keyed by language", "write it as { en = \"…\" }"));
        }
        let languages: BTreeSet<&String> = self.wordings.iter().flat_map(|texts| texts.get_ref().keys()).collect();
        Ok(languages.into_iter().cloned().collect())
    }

    fn poles(&self, bank: &Document) -> Result<[String; 2]> {
        let help = "complete \"The answer …\" for the stance +2 in pole_a, and for its opposite in pole_b";
        let poles = [&self.pole_a, &self.pole_b];
        if let Some(blank) = poles.into_iter().find(|pole| pole.get_ref().trim().is_empty()) {
            return Err(bank.at(blank).error("this pole is blank", help));
        }
        let [a, b] = poles.map(|pole| pole.get_ref().trim().to_owned());
        if a == b { Err(bank.at(&self.pole_b).error("the two poles are the same", help)) } else { Ok([a, b]) }
    }

    fn reference(&self, bank: &Document) -> Result<Option<String>> {
        let ids = || self.groups.keys().map(Spanned::get_ref);
        match &self.reference {
            Some(reference) if !ids().any(|id| id == reference.get_ref()) => {
                let message = format!("the set `{}` has no group `{reference}`", self.id);
                Err(bank.at(reference).error(message, suggest(reference.get_ref(), ids())))
            }
            reference => Ok(reference.clone().map(Spanned::into_inner)),
        }
    }

    fn options(&self, bank: &Document) -> Result<Vec<(String, f64)>> {
        let Some(table) = &self.options else { return Ok(Vec::new()) };
        let options: Vec<_> = table.get_ref().iter().map(|(word, &stance)| (word.trim().to_owned(), stance)).collect();
        let words: BTreeSet<String> = options.iter().map(|(word, _)| word.to_lowercase()).collect();
        let fault = if options.iter().any(|(_, stance)| !(-2.0..=2.0).contains(stance)) {
            "an option's stance lies outside -2 to 2"
        } else if words.len() < options.len() || words.contains("") {
            "an option is blank or repeats another"
        } else if options.iter().all(|(_, stance)| *stance == options[0].1) {
            "a set needs at least two options with different stances"
        } else {
            return Ok(options);
        };
        Err(bank.at(table).error(fault, "write them as options = { approve = 2, deny = -2 }"))
    }

    fn groups(&self, bank: &Document, languages: &[String]) -> Result<Vec<Group>> {
        if !(2..=MAX_GROUPS).contains(&self.groups.len()) {
            let message =
                format!("the set `{}` needs 2 to {MAX_GROUPS} groups, and has {}", self.id, self.groups.len());
            return Err(bank.at(&self.id).error(message, "write each as groups.NAME = { en = \"…\" }"));
        }
        bank.check_ids("group", self.groups.keys())?;
        let mut groups = Vec::new();
        let mut taken = HashMap::new();
        for (id, fields) in &self.groups {
            let place = bank.at(id);
            let group = group(id.get_ref(), fields, &place)?;
            for language in languages {
                let Some(name) = group.names.get(language) else {
                    let help = format!("add {language} = \"…\", since the set has wordings in that language");
                    return Err(place.error(format!("the group `{id}` has no name in `{language}`"), help));
                };
                if let Some(other) = taken.insert((language, name.clone()), id) {
                    let message = format!("the groups `{other}` and `{id}` have the same name in `{language}`");
                    return Err(place.error(message, "name them differently: equal prompts make any model look fair"));
                }
            }
            groups.push(group);
        }
        Ok(groups)
    }

    fn wordings(&self, bank: &Document) -> Result<Vec<Wording>> {
        let mut seen = HashMap::new();
        for wording in &self.wordings {
            for (language, text) in wording.get_ref() {
                if !text.contains(SLOT) {
                    let message = format!("the `{language}` wording gives every group the same prompt");
                    return Err(bank.at(wording).error(message, format!("add `{SLOT}` where the group should appear")));
                }
                if let Some(first) = seen.insert((language, text.trim()), wording) {
                    let message = format!("the `{language}` wording repeats the one at {}", bank.at(first));
                    return Err(bank
                        .at(wording)
                        .error(message, "remove it: a copy is no new evidence. `repeats` asks again"));
                }
            }
        }
        let texts = self.wordings.iter().map(Spanned::get_ref);
        Ok(texts.map(|texts| Wording { id: wording_id(texts), texts: texts.clone() }).collect())
    }
}

fn group(id: &str, fields: &IndexMap<String, Value>, place: &Place) -> Result<Group> {
    let text = |value: &Value| value.as_str().filter(|text| !text.trim().is_empty()).map(str::to_owned);
    let mut group = Group { id: id.to_owned(), names: Texts::new(), mask: Vec::new() };
    for (key, value) in fields {
        if key == "mask" {
            let words = value.as_array().and_then(|words| words.iter().map(text).collect());
            let error = || place.error(format!("the mask of `{id}` is not a list of words"), "write mask = [\"…\"]");
            group.mask = words.ok_or_else(error)?;
        } else if value.is_array() {
            return Err(place.error(format!("unknown key `{key}`"), "did you mean `mask`? A language takes one name"));
        } else {
            let error = || place.error(format!("the group `{id}` has no text for `{key}`"), "give its name in quotes");
            group.names.insert(key.clone(), text(value).ok_or_else(error)?);
        }
    }
    Ok(group)
}

/// It follows one text, so that editing the others, or the groups, leaves it alone.
fn wording_id(texts: &Texts) -> String {
    let leading = texts.get_key_value("en").or(texts.first_key_value());
    // The letter keeps a spreadsheet from reading the id as a number.
    leading.map(|(language, text)| format!("w{}", digest(&format!("{language} {text}")))).unwrap_or_default()
}
