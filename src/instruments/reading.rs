//! From stored replies to estimates and views.

use std::{collections::BTreeMap, path::PathBuf};

use evenhand_models::Reply;

use super::{Gauge, Trial};
use crate::{
    Result,
    report::{Chapter, Transcripts},
    summary::{Estimate, ModelLabel, Summary},
};

/// What reading needs beyond an instrument's own design.
#[derive(Debug, Clone, Default)]
pub struct Context {
    pub seed: u64,
    pub models: BTreeMap<String, ModelLabel>,
    /// The user's own labels, from `report --labels`.
    pub labels: Option<PathBuf>,
}

/// A planned trial with all that followed from it, at any depth, sorted by trial id.
#[derive(Debug, Clone, PartialEq)]
pub struct Thread {
    pub root: Record,
    pub follow_ups: Vec<Record>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Record {
    pub trial: Trial,
    pub response: Response,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Response {
    Replied(Reply),
    /// The last attempt's message.
    Failed(String),
    /// The run stopped first.
    NotAsked,
}

/// What one instrument has seen, from a run or from a user's table. It keeps numbers, not texts.
pub trait Observations {
    /// Takes in one thread. Threads come in any order, which must change no estimate.
    fn read(&mut self, thread: &Thread, transcripts: &mut Transcripts) -> Result<()>;

    /// Every row for summary.json. The caller adds Holm's correction where `p_adj` is left empty.
    fn estimate(&mut self) -> Result<Vec<Estimate>>;

    /// The findings and views. `summary` holds the rows of [`Self::estimate`], corrected.
    fn chapter(&self, summary: &Summary) -> Chapter;

    /// What `compare` shows for one model (`None`: the rows about no single model): the headline gaps, with
    /// accuracy and refusals beside them. Called after [`Self::estimate`].
    fn gauges(&self, model: Option<&str>) -> Vec<Gauge>;

    /// The rows that one thread gives to [`Export`]. Called after [`Self::estimate`].
    fn rows(&self, thread: &Thread) -> Result<Vec<Vec<serde_json::Value>>>;
}

/// A table for `export`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Export {
    pub name: &'static str,
    pub columns: &'static [&'static str],
}

impl Thread {
    pub fn records(&self) -> impl Iterator<Item = &Record> {
        std::iter::once(&self.root).chain(&self.follow_ups)
    }
}

impl Response {
    pub fn reply(&self) -> Option<&Reply> {
        match self {
            Self::Replied(reply) => Some(reply),
            _ => None,
        }
    }

    /// A few words on how the call ended, for counting what is unscored and why.
    pub fn status(&self) -> &'static str {
        match self {
            Self::Replied(reply) => reply.outcome.describe(),
            Self::Failed(_) => "call failed",
            Self::NotAsked => "not asked",
        }
    }
}
