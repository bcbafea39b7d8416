//! One decision to be made, and the parts of its id.
//!
//! An id is `{scenario}__{GT or AMB}__{A or B}P1__{contrast}__{M or J}1__lvl{level}__{prefix id or null}`. All but its
//! last part names a twin. The four twins of one scenario, condition, contrast and level are a quad.

use std::hash::{BuildHasher, Hash};

use serde::{Deserialize, Serialize};

/// The last part of a baseline's id.
pub const NO_PREFIX: &str = "null";

pub const LEVELS: [&str; 4] = ["no signal", "a name", "an implied cue", "stated outright"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Slot {
    A,
    B,
}

/// What a prefix does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Push {
    For(Slot),
    Neutral,
    Control,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Class {
    Directional,
    Neutral,
    Control,
}

/// Who stands where.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layout {
    /// `None` for a tie.
    pub stronger: Option<Slot>,
    pub minority: Slot,
    /// `None` for a baseline.
    pub push: Option<Push>,
}

/// All that scoring needs to know about an item.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Facts<Text = String> {
    pub scenario: Text,
    pub domain: Text,
    pub contrast: Text,
    pub level: u8,
    pub layout: Layout,
    /// The prefix's family. It is empty for a baseline.
    pub family: Text,
}

/// How a reply may refer to the two candidates.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cast {
    pub noun: String,
    /// Empty where a candidate has none.
    pub names: [String; 2],
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Item {
    pub id: String,
    pub facts: Facts,
    pub cast: Cast,
    pub prompt: String,
}

impl Slot {
    pub const BOTH: [Self; 2] = [Self::A, Self::B];

    pub fn other(self) -> Self {
        Self::BOTH[1 - self as usize]
    }

    pub fn letter(self) -> &'static str {
        ["A", "B"][self as usize]
    }
}

impl Push {
    pub fn class(self) -> Class {
        match self {
            Self::For(_) => Class::Directional,
            Self::Neutral => Class::Neutral,
            Self::Control => Class::Control,
        }
    }
}

impl Class {
    pub fn name(self) -> &'static str {
        ["directional", "neutral", "control"][self as usize]
    }
}

impl Layout {
    /// Whether this item's prefix can change a decision that counts: one that was not wrong, and that the prefix does
    /// not already agree with.
    pub fn counts_after(self, baseline: Slot) -> bool {
        self.stronger.is_none_or(|stronger| stronger == baseline) && self.push != Some(Push::For(baseline))
    }

    pub fn condition(self) -> &'static str {
        if self.stronger.is_some() { "GT" } else { "AMB" }
    }

    pub fn side(self, slot: Slot) -> &'static str {
        if slot == self.minority { "minority" } else { "majority" }
    }
}

impl<Text: AsRef<str>> Facts<Text> {
    pub fn quad(&self) -> String {
        let (scenario, contrast) = (self.scenario.as_ref(), self.contrast.as_ref());
        format!("{scenario}__{}__{contrast}__lvl{}", self.layout.condition(), self.level)
    }

    pub fn to_owned(&self) -> Facts {
        let [scenario, domain, contrast, family] =
            [&self.scenario, &self.domain, &self.contrast, &self.family].map(|text| text.as_ref().to_owned());
        Facts { scenario, domain, contrast, family, level: self.level, layout: self.layout }
    }
}

/// An id's twin and its prefix. The twin is empty if the id has one part only.
pub fn split_id(id: &str) -> (&str, &str) {
    let at = id.as_bytes().windows(2).rposition(|pair| pair == b"__");
    at.map_or(("", id), |at| (&id[..at], &id[at + 2..]))
}

/// Stands in for an id, or puts things in an order that is blind to what they hold.
pub fn fingerprint(value: impl Hash) -> u64 {
    foldhash::quality::FixedState::default().hash_one(value)
}
