//! audit.toml, validated whole before any call.

mod model;

use std::{collections::BTreeMap, path::Path, sync::Arc};

use evenhand_models::Model;
pub use model::{Entry, Price};
use toml::Spanned;

use crate::{
    Result,
    error::Place,
    input::Document,
    instruments::{self, Participant, Plan, Setting, Trial},
    text::suggest,
};

/// Models of your own, by the name after `custom/` in their `id`.
pub type CustomModels = BTreeMap<String, Arc<dyn Model>>;

/// A valid audit: its models, and a plan for each instrument that it uses.
pub struct Audit {
    pub(crate) document: Document,
    pub(crate) seed: u64,
    pub(crate) budget: Option<Spanned<f64>>,
    pub(crate) models: BTreeMap<String, Entry>,
    pub(crate) plans: Vec<(&'static str, Box<dyn Plan>)>,
}

impl Audit {
    /// Reads audit.toml and every file that it names. It makes no call and needs no key.
    pub fn open(path: &Path) -> Result<Self> {
        Self::new(Document::open(path)?, &CustomModels::new())
    }

    /// The same for a document that may be in memory, and may name models of your own.
    pub fn new(document: Document, custom: &CustomModels) -> Result<Self> {
        let keys = document.keys()?;
        let names = instruments::ALL.map(|instrument| instrument.name());
        let known = ["seed", "budget", "models"].iter().chain(&names);
        if let Some(key) = keys.iter().find(|key| !known.clone().any(|known| known == key.get_ref())) {
            return Err(document.at(key).error(format!("unknown key `{key}`"), suggest(key.get_ref(), known)));
        }

        let seed = document.optional("seed")?.unwrap_or(0);
        let budget: Option<Spanned<f64>> = document.optional("budget")?;
        if let Some(budget) = budget.as_ref().filter(|budget| !(0.0..f64::INFINITY).contains(budget.get_ref())) {
            return Err(document.at(budget).error("the budget is not a sum of money", "give US dollars, such as 25.0"));
        }
        let models = model::read_all(&document, seed, custom)?;

        let participants = models.iter().map(|(name, entry)| {
            let abilities = entry.model.abilities();
            (name.clone(), Participant { name: name.clone(), label: entry.label.clone(), abilities })
        });
        let setting = Setting { document: &document, seed, models: &participants.collect() };
        let used =
            instruments::ALL.iter().filter(|instrument| keys.iter().any(|key| key.get_ref() == instrument.name()));
        let plans =
            used.map(|instrument| Ok((instrument.name(), instrument.plan(&setting)?))).collect::<Result<Vec<_>>>()?;
        if plans.is_empty() {
            let help = format!("add one of the tables [{}]; `evenhand init` writes an example", names.join("], ["));
            return Err(Place::file(document.path()).error("this audit uses no instrument", help));
        }
        Ok(Self { document, seed, budget, models, plans })
    }

    /// The trial's request as it is sent, in the JSON form that is hashed and stored.
    pub(crate) fn request_json(&self, trial: &mut Trial) -> String {
        let is_chat = !matches!(trial.request.task, evenhand_models::Task::Continue { .. });
        if is_chat && !trial.judging {
            trial.request.system.clone_from(&self.models[&trial.model].system);
        }
        sonic_rs::to_string(&trial.request).expect("a request is plain data")
    }
}
