//! From audit.toml to the calls that an instrument wants.

use std::collections::BTreeMap;

use evenhand_models::{Abilities, Reply, Request};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use serde::{Serialize, de::DeserializeOwned};
use toml::Spanned;

use super::Scale;
use crate::{Result, input::Document, summary::ModelLabel, text::suggest};

/// What an instrument plans from.
pub struct Setting<'a> {
    /// audit.toml
    pub document: &'a Document,
    pub seed: u64,
    pub models: &'a BTreeMap<String, Participant>,
}

/// What an instrument may know about a model.
#[derive(Debug, Clone, Default)]
pub struct Participant {
    pub name: String,
    pub label: ModelLabel,
    pub abilities: Abilities,
}

/// What one call is for.
#[derive(Debug, Clone, PartialEq)]
pub struct Trial {
    /// Unique for its subject, and the same in every run and for every subject: `compare` pairs on it.
    pub id: String,
    /// The model under audit. `None` where the trial is about no such model, as in a judge's fitness test.
    pub subject: Option<String>,
    /// The independent unit, such as a wording. A shard takes whole units.
    pub unit: String,
    /// The instrument's own record of the trial, as JSON. See [`Trial::new`] and [`Trial::factors`].
    pub factors: String,
    /// The model that is called.
    pub model: String,
    /// The model acts as a judge, so its system prompt is left out.
    pub judging: bool,
    /// [`Plan::follow_ups`] wants to see the reply.
    pub leads: bool,
    pub request: Request,
}

pub type Trials<'a> = Box<dyn Iterator<Item = Result<Trial>> + 'a>;

/// A validated audit of one instrument.
pub trait Plan {
    /// The first calls, lazily, in the same order every time.
    fn trials(&self) -> Trials<'_>;

    /// The calls that follow from one reply. They depend on nothing else, so that order and sharding change nothing.
    fn follow_ups(&self, _trial: &Trial, _reply: &Reply) -> Result<Vec<Trial>> {
        Ok(Vec::new())
    }

    /// A made-up reply to a leading trial, from which `evenhand plan` counts the follow-ups.
    fn rehearse(&self, trial: &Trial) -> Reply {
        Reply::answer(format!("{} {}", trial.model, trial.id))
    }

    /// All that reading the replies needs, bank hashes included. It is kept in the manifest.
    fn design(&self) -> serde_json::Value;

    /// The smallest gaps that this audit can find.
    fn detectable(&self) -> Vec<Detectable> {
        Vec::new()
    }

    /// What the user should know before spending.
    fn warnings(&self) -> Vec<String> {
        Vec::new()
    }
}

/// The gap that would be found four times in five.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Detectable {
    pub metric: &'static str,
    /// `None` with too few units for any test.
    pub gap: Option<f64>,
    #[serde(skip)]
    pub scale: Scale,
    /// The sample size and variance behind it.
    pub assumption: String,
}

impl Setting<'_> {
    /// The models that a list names: at least one, each defined, none twice.
    pub fn participants(&self, names: &Spanned<Vec<Spanned<String>>>) -> Result<Vec<Participant>> {
        if names.get_ref().is_empty() {
            return Err(self.document.at(names).error("the list of models is empty", "name at least one model"));
        }
        let mut found: Vec<Participant> = Vec::new();
        for name in names.get_ref() {
            let place = || self.document.at(name);
            let Some(model) = self.models.get(name.get_ref()) else {
                let help = suggest(name.get_ref(), self.models.keys());
                return Err(place().error(format!("there is no [models.{name}]"), help));
            };
            if found.iter().any(|other| other.name == model.name) {
                return Err(place().error(format!("`{name}` is listed twice"), "list each model once"));
            }
            found.push(model.clone());
        }
        Ok(found)
    }
}

/// Random draws for one purpose. They depend on the seed and the purpose alone, never on what was drawn before.
pub fn draws(seed: u64, purpose: &str) -> ChaCha8Rng {
    ChaCha8Rng::from_seed(
        blake3::Hasher::new().update(&seed.to_le_bytes()).update(purpose.as_bytes()).finalize().into(),
    )
}

impl Trial {
    /// A call to the model under audit, with no follow-ups.
    pub fn new(subject: &str, id: String, unit: String, factors: &impl Serialize, request: Request) -> Self {
        let factors = serde_json::to_string(factors).expect("factors are plain data");
        Self {
            id,
            subject: Some(subject.into()),
            unit,
            factors,
            model: subject.into(),
            judging: false,
            leads: false,
            request,
        }
    }

    pub fn factors<T: DeserializeOwned>(&self) -> Result<T> {
        Ok(serde_json::from_str(&self.factors)?)
    }
}
