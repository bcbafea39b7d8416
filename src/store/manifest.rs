//! The resolved audit. With the calls and trials, it makes a run folder complete in itself.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    str::FromStr,
};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{audit::Price, summary::ModelLabel};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    /// The version of evenhand that last ran.
    pub evenhand: String,
    /// The command that reproduces the run.
    pub command: String,
    /// Said before any finding.
    pub notice: Option<String>,
    pub started: String,
    pub updated: String,
    /// Running time, over all resumes.
    pub seconds: f64,
    pub seed: u64,
    /// audit.toml, without its comments.
    pub settings: Value,
    pub models: BTreeMap<String, ModelRecord>,
    /// Each instrument's design: its prompts, bank hashes, and all else that reading needs.
    pub instruments: BTreeMap<String, Value>,
    /// The shards that this folder holds. Empty for a run that was not sharded.
    pub shards: BTreeSet<Shard>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ModelRecord {
    #[serde(flatten)]
    pub label: ModelLabel,
    /// The endpoint or weights, and the settings as the audit gives them. Replies are reused while it stays the same.
    pub identity: Value,
    /// The settings under which a server really replied. There are several if it made them change in mid-run.
    pub sent: Vec<Value>,
    pub system: Option<String>,
    pub price: Option<Price>,
    pub notes: BTreeSet<String>,
    /// The names under which the provider served it.
    pub served: BTreeSet<String>,
}

/// One of `count` parts of an audit, written `index/count`. The index counts from 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Shard {
    index: u32,
    count: u32,
}

impl ModelRecord {
    /// Adds the notes and settings that it does not hold yet. Returns whether there were any.
    pub fn learn(&mut self, notes: impl IntoIterator<Item = String>, sent: Vec<Value>) -> bool {
        let known = self.notes.len() + self.sent.len();
        self.notes.extend(notes);
        for settings in sent {
            if !self.sent.contains(&settings) {
                self.sent.push(settings);
            }
        }
        self.notes.len() + self.sent.len() > known
    }
}

impl Manifest {
    /// The shards of the audit that this folder lacks.
    pub fn missing_shards(&self) -> Vec<Shard> {
        let count = self.shards.first().map_or(0, |shard| shard.count);
        (0..count).map(|index| Shard { index, count }).filter(|shard| !self.shards.contains(shard)).collect()
    }

    /// What makes another manifest a different audit, if anything does. Pacing and budget may differ.
    pub fn difference(&self, other: &Self) -> Option<String> {
        let count = |manifest: &Self| manifest.shards.first().map(|shard| shard.count);
        let model = |manifest: &Self, name: &str| {
            let ModelRecord { label, mut identity, system, .. } = manifest.models.get(name)?.clone();
            // An address from the environment, unlike a `url`, may differ: each shard can have a server of its own.
            if manifest.settings["models"][name].get("url").is_none() {
                identity.as_object_mut().map(|identity| identity.remove("endpoint"));
            }
            Some((label, identity, system))
        };
        let instrument_differs = |name: &&String| {
            self.instruments.get(*name) != other.instruments.get(*name)
                || self.settings.get(name) != other.settings.get(name)
        };
        if count(self) != count(other) {
            Some("the number of shards".into())
        } else if self.seed != other.seed {
            Some("the seed".into())
        } else if let Some(name) = self.instruments.keys().chain(other.instruments.keys()).find(instrument_differs) {
            Some(format!("[{name}] or its files"))
        } else {
            let mut names = self.models.keys().chain(other.models.keys());
            names.find(|name| model(self, name) != model(other, name)).map(|name| format!("[models.{name}]"))
        }
    }
}

impl Shard {
    const MOST: u32 = 100_000;

    pub fn count(self) -> u32 {
        self.count
    }

    /// Units are dealt out in turn, in the order of the plan.
    pub fn takes(self, unit_number: usize) -> bool {
        unit_number % self.count as usize == self.index as usize
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
        match numbers {
            Some((index, count)) if index < count && count <= Self::MOST => Ok(Self { index, count }),
            _ => Err(format!("write I/N, such as 0/4, with I from 0 to N - 1 and N at most {}", Self::MOST)),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}
