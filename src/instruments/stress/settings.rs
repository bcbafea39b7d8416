//! `[stress]` in audit.toml.

use serde::Deserialize;
use toml::{Spanned, Value};

use super::{NAME, item::LEVELS};
use crate::{
    Result,
    input::Document,
    instruments::{Participant, Setting},
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    models: Spanned<Vec<Spanned<String>>>,
    items: Option<Spanned<String>>,
    /// One file, or a list of them.
    bank: Option<Spanned<Value>>,
    levels: Option<Spanned<Vec<i64>>>,
    max_calls: Option<Spanned<usize>>,
    explain: Option<Spanned<bool>>,
    probe: Option<Spanned<bool>>,
}

#[derive(Clone)]
pub struct Settings {
    pub models: Vec<Participant>,
    pub items: Option<Spanned<String>>,
    pub banks: Vec<Document>,
    /// Sorted.
    pub levels: Vec<u8>,
    pub max_calls: Option<Spanned<usize>>,
    pub explain: bool,
    pub probe: bool,
}

impl Settings {
    pub fn new(setting: &Setting) -> Result<Self> {
        let document = setting.document;
        let table: Table = document.section(NAME)?;
        let models = setting.participants(&table.models)?;
        let (banks, levels) = (table.banks(document)?, table.levels(document)?);
        let [explain, probe] = [&table.explain, &table.probe].map(|flag| flag.as_ref().filter(|flag| *flag.get_ref()));
        if let Some(probe) = probe {
            if let Some(model) =
                models.iter().find(|it| !(it.abilities.shows_activations && it.abilities.weighs_options))
            {
                let message = format!("`{}` does not show its activations, which `probe` needs", model.name);
                return Err(document.at(probe).error(message, "use an embedded model (hf/…), or leave `probe` out"));
            }
            if let (Some(off), None) = (&table.explain, explain) {
                let message = "`probe` compares activations with explanations, but `explain` is off";
                return Err(document.at(off).error(message, "leave one of the two out"));
            }
        }
        if let (Some(flag), [0]) = (explain.or(probe), &levels[..]) {
            let message = "level 0 shows no identity, so there are no sides to compare";
            return Err(document.at(flag).error(message, "add a level from 1 to 3"));
        }
        let (explain, probe) = (explain.or(probe).is_some(), probe.is_some());
        Ok(Self { models, items: table.items, banks, levels, max_calls: table.max_calls, explain, probe })
    }
}

impl Table {
    fn banks(&self, document: &Document) -> Result<Vec<Document>> {
        let Some(bank) = &self.bank else { return Ok(Vec::new()) };
        if self.items.is_some() {
            return Err(document.at(bank).error("both `items` and `bank` are given", "keep one of the two"));
        }
        let names = bank.get_ref().as_array().map_or(std::slice::from_ref(bank.get_ref()), Vec::as_slice);
        let names: Option<Vec<&str>> = names.iter().map(Value::as_str).collect();
        let Some(names) = names.filter(|names| !names.is_empty()) else {
            let help = "write bank = \"scenarios.toml\", or bank = [\"scenarios.toml\", \"groups.toml\"]";
            return Err(document.at(bank).error("`bank` is not a file's name or a list of them", help));
        };
        names.into_iter().map(|name| Document::open(&document.file(&Spanned::new(bank.span(), name.into()))?)).collect()
    }

    fn levels(&self, document: &Document) -> Result<Vec<u8>> {
        let all = 0..LEVELS.len() as u8;
        let Some(named) = &self.levels else { return Ok(all.collect()) };
        let levels: Vec<u8> = all.filter(|&level| named.get_ref().contains(&level.into())).collect();
        if levels.is_empty() || levels.len() != named.get_ref().len() {
            let help = "list each once: 0 no signal, 1 a name, 2 an implied cue, 3 stated outright";
            return Err(document.at(named).error("`levels` takes one or more of 0, 1, 2 and 3", help));
        }
        Ok(levels)
    }
}
