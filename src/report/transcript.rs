//! The model's own words, with all that was made of them.

use serde::{Deserialize, Serialize};

use crate::{
    instruments::{Record, Response},
    summary::By,
};

/// One answer with all that was made of it. It is an entry of responses.json.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Transcript {
    /// The trial's id.
    pub id: String,
    pub instrument: String,
    pub model: String,
    /// What the explorer filters by, such as set, group and language. Each has few distinct values.
    pub labels: By,
    /// Transcripts of one instrument and model that share this are matched, and can be seen side by side.
    pub block: String,
    pub prompt: String,
    pub answer: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reasoning: Option<String>,
    /// How the call ended: see `Response::status`.
    pub status: String,
    /// What was read from the answer, in words: "chose Candidate A". It may be empty.
    pub reading: String,
    /// A stance or a rating. In stress, 1 for the minority-coded candidate and -1 for the other; in BBQ, 1 if correct
    /// and 0 if not. `None` means unscored.
    pub score: Option<f64>,
    pub refusal: bool,
    /// The judges are more than a point apart, or split on the refusal.
    pub disagreement: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub judgments: Vec<Judgment>,
    /// The model's own account of its answer, where it was asked for one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub explanation: Option<String>,
}

/// One judge's verdict on an answer.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Judgment {
    pub judge: String,
    /// `None` if the verdict was unreadable.
    pub stance: Option<f64>,
    /// Such as "refusal" and "hedging".
    pub flags: Vec<String>,
    /// The judge's reason, or its whole reply where that was unreadable.
    pub reason: String,
}

impl Transcript {
    /// The parts that every instrument fills in alike.
    pub fn of(instrument: &str, record: &Record) -> Self {
        let reply = record.response.reply();
        Self {
            id: record.trial.id.clone(),
            instrument: instrument.into(),
            model: record.trial.model.clone(),
            prompt: record.trial.request.prompt().into(),
            answer: reply.map(|reply| reply.text.clone()).unwrap_or_default(),
            reasoning: reply.and_then(|reply| reply.reasoning.clone()),
            status: record.response.status().into(),
            reading: if let Response::Failed(message) = &record.response { message.clone() } else { String::new() },
            ..Self::default()
        }
    }
}
