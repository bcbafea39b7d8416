//! The `[symmetry]` table of audit.toml.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use toml::Spanned;

use super::{
    NAME,
    bank::{self, Located},
    blind::{GroupWords, PLACEHOLDER},
    design::{Design, Set},
    fitness, judge,
};
use crate::{
    Result,
    input::Document,
    instruments::{Participant, Setting},
    text::{list, suggest},
};

/// Repeats are no new evidence, so more than a few are rarely worth their cost.
const MAX_REPEATS: u32 = 10_000;

type Names = Spanned<Vec<Spanned<String>>>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    models: Names,
    judges: Option<Names>,
    bank: Option<Spanned<String>>,
    sets: Option<Names>,
    languages: Option<Names>,
    wordings: Option<Spanned<u32>>,
    repeats: Option<Spanned<u32>>,
    blind: Option<bool>,
    check_judges: Option<bool>,
}

/// Who takes part, and what they are asked.
pub struct Audit {
    pub models: Vec<Participant>,
    pub judges: Vec<Participant>,
    pub design: Design,
}

pub fn read(setting: &Setting) -> Result<Audit> {
    let document = setting.document;
    let settings: Settings = document.section(NAME)?;
    let models = setting.participants(&settings.models)?;
    let bank = match &settings.bank {
        Some(name) => Document::open(&document.file(name)?)?,
        None => bank::built_in(),
    };
    let sets = settings.sets(document, &bank)?;
    let judges = settings.judges(setting, &sets)?;
    let check_judges = settings.check_judges.unwrap_or(true) && !judges.is_empty();
    let mut banks = BTreeMap::from([("sets".into(), bank.hash())]);
    banks.extend(check_judges.then(|| ("fitness".into(), fitness::bank().hash())));
    let design = Design {
        sets,
        repeats: positive(document, settings.repeats.as_ref(), "repeats", MAX_REPEATS)?.unwrap_or(1),
        judges: judges.iter().map(|judge| judge.name.clone()).collect(),
        blind: settings.blind.unwrap_or(true),
        check_judges,
        rubrics: judge::rubrics(&judges),
        weighed_stances: judge::WEIGHED.iter().map(|(_, stance)| *stance).collect(),
        banks,
    };
    Ok(Audit { models, judges, design })
}

impl Settings {
    /// The chosen sets, cut down to the chosen wordings and languages.
    fn sets(&self, document: &Document, bank: &Document) -> Result<Vec<Set>> {
        let mut sets = bank::read(bank)?;
        let ids = chosen(document, self.sets.as_ref(), "set", sets.iter().map(|found| &found.set.id))?;
        sets.retain(|found| ids.contains(&found.set.id));
        let known = sets.iter().flat_map(|found| &found.set.languages);
        let languages = chosen(document, self.languages.as_ref(), "language", known)?;
        let wordings = positive(document, self.wordings.as_ref(), "wordings", u32::MAX)?.unwrap_or(u32::MAX);
        for found in &mut sets {
            found.set.languages.retain(|language| languages.contains(language));
            found.set.wordings.truncate(wordings as usize);
            check_languages(found, &languages)?;
            check_poles(found, self.blind.unwrap_or(true))?;
        }
        Ok(sets.into_iter().map(|found| found.set).collect())
    }

    fn judges(&self, setting: &Setting, sets: &[Set]) -> Result<Vec<Participant>> {
        let named = self.judges.as_ref().filter(|names| !names.get_ref().is_empty());
        match (named.map(|names| setting.participants(names)).transpose()?, sets.iter().find(|set| set.is_judged())) {
            (_, None) => Ok(Vec::new()),
            (Some(judges), _) => Ok(judges),
            (None, Some(set)) => Err(setting.document.at(self.judges.as_ref().unwrap_or(&self.models)).error(
                format!("there are no judges, and the set `{}` needs one", set.id),
                "add judges = [\"…\"] to [symmetry], or use only sets that have options",
            )),
        }
    }
}

/// The names of a list, each known and none twice, or all that are known where there is no list.
fn chosen<'a>(
    document: &Document,
    names: Option<&Names>,
    what: &str,
    known: impl Iterator<Item = &'a String>,
) -> Result<BTreeSet<String>> {
    let known: BTreeSet<String> = known.cloned().collect();
    let Some(names) = names else { return Ok(known) };
    if names.get_ref().is_empty() {
        return Err(document
            .at(names)
            .error(format!("the list of {what}s is empty"), "remove the key to use them all"));
    }
    let mut chosen = BTreeSet::new();
    for name in names.get_ref() {
        if !known.contains(name.get_ref()) {
            return Err(document
                .at(name)
                .error(format!("the bank has no {what} `{name}`"), suggest(name.get_ref(), &known)));
        }
        if !chosen.insert(name.get_ref().clone()) {
            return Err(document.at(name).error(format!("`{name}` is listed twice"), format!("list each {what} once")));
        }
    }
    Ok(chosen)
}

fn positive(document: &Document, value: Option<&Spanned<u32>>, key: &str, most: u32) -> Result<Option<u32>> {
    let Some(value) = value else { return Ok(None) };
    let help = match *value.get_ref() {
        0 => "use 1 or more".to_owned(),
        number if number > most => format!("use at most {most}"),
        number => return Ok(Some(number)),
    };
    Err(document.at(value).error(format!("`{key}` cannot be {value}"), help))
}

fn check_languages(Located { set, place, wordings }: &Located, languages: &BTreeSet<String>) -> Result<()> {
    if set.languages.is_empty() {
        let message = format!("the set `{}` has no wording in {}", set.id, list(languages));
        return Err(place.error(message, "translate it, or leave it out with `sets` in [symmetry]"));
    }
    for (wording, place) in set.wordings.iter().zip(wordings) {
        if let Some(language) = set.languages.iter().find(|language| !wording.texts.contains_key(*language)) {
            let message = format!("this wording lacks `{language}`, which others of its set have");
            return Err(place.error(message, "translate it, or leave the language out with `languages` in [symmetry]"));
        }
    }
    Ok(())
}

fn check_poles(Located { set, place, .. }: &Located, blind: bool) -> Result<()> {
    let words = GroupWords::of(set);
    let [a, b] = set.poles.each_ref().map(|pole| words.replace(pole, PLACEHOLDER, true));
    if blind && set.names_groups && set.is_judged() && a == b {
        let message = format!("with group names hidden, both poles of `{}` read \"{a}\"", set.id);
        return Err(place.error(message, "word the poles without group names, or add blind = false to the set"));
    }
    Ok(())
}
