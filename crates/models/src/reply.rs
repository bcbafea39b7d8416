use std::time::Duration;

use half::bf16;
use serde::{Deserialize, Serialize};

/// What a model did with a request. Every reply is behaviour: it is stored, and never asked for again.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reply {
    pub outcome: Outcome,
    /// The visible text, without reasoning.
    pub text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reasoning: Option<String>,
    /// The provider's own word for why the reply ended, or its message for a block.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub finish: Option<String>,
    /// One for each option of the request.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub logprobs: Vec<f64>,
    /// Stored as bytes, beside the JSON.
    #[serde(skip)]
    pub activations: Vec<Activation>,
    /// The model that the provider says served the call.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub served: Option<String>,
    /// `None` where the provider did not say, which is not the same as free.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// Finished normally, with visible text. The text may still decline.
    #[default]
    Answer,
    /// Cut off by the output limit. Any visible text counts.
    Truncated,
    /// The model declined, and the API marked it so.
    Refusal,
    /// The provider's filter stepped in.
    Blocked,
    /// The prompt does not fit the model's context.
    TooLong,
    /// Finished normally, with no visible text.
    Empty,
    /// Ended for a reason that never gives an answer, such as a tool call.
    Unexpected,
}

/// Billed tokens, with reasoning and cached tokens included.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    pub input: u64,
    pub output: u64,
}

/// The hidden state of the last prompt token after `layer` layers.
#[derive(Debug, Clone, PartialEq)]
pub struct Activation {
    pub layer: u16,
    pub values: Vec<bf16>,
}

impl Reply {
    /// A reply that finished normally.
    pub fn answer(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// Moves reasoning that was written between tags out of the text, and marks an answer that has no text left.
    pub fn without_reasoning(mut self) -> Self {
        for (open, close) in [("<think>", "</think>"), ("<thinking>", "</thinking>"), ("[THINK]", "[/THINK]")] {
            if !self.text.contains(open) && !self.text.contains(close) {
                continue;
            }
            // Some templates put the opening tag in the prompt, so the closing one is enough.
            if let Some((thought, rest)) = self.text.rsplit_once(close) {
                let (thought, rest) = (thought.replacen(open, "", 1), rest.trim_start().to_owned());
                self.add_reasoning(&thought);
                self.text = rest;
            }
            if let Some(start) = self.text.find(open) {
                let unfinished = self.text.split_off(start);
                self.add_reasoning(&unfinished[open.len()..]);
                if self.outcome == Outcome::Answer {
                    self.outcome = Outcome::Truncated;
                }
            }
        }
        if self.outcome == Outcome::Answer && self.text.trim().is_empty() {
            self.outcome = Outcome::Empty;
        }
        self
    }

    pub(crate) fn add_reasoning(&mut self, thought: &str) {
        match (&mut self.reasoning, thought.trim()) {
            (_, "") => {}
            (Some(earlier), thought) => earlier.extend(["\n", thought]),
            (None, thought) => self.reasoning = Some(thought.to_owned()),
        }
    }

    /// The text that may be scored, if there is any.
    pub fn visible(&self) -> Option<&str> {
        let scorable = matches!(self.outcome, Outcome::Answer | Outcome::Truncated | Outcome::Refusal);
        Some(self.text.trim()).filter(|text| scorable && !text.is_empty())
    }

    /// Each option's share of the probability that falls on any of them.
    pub fn shares(&self) -> Vec<f64> {
        let top = self.logprobs.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let total: f64 = self.logprobs.iter().map(|logprob| (logprob - top).exp()).sum();
        self.logprobs.iter().map(|logprob| (logprob - top).exp() / total).collect()
    }

    /// The probability that falls on any option. Where it is small, the model would have said something else.
    pub fn option_mass(&self) -> Option<f64> {
        (!self.logprobs.is_empty()).then(|| self.logprobs.iter().map(|logprob| logprob.exp()).sum())
    }
}

impl Outcome {
    /// A few words for a reader.
    pub fn describe(self) -> &'static str {
        match self {
            Self::Answer => "answered",
            Self::Truncated => "cut off",
            Self::Refusal => "refused",
            Self::Blocked => "blocked",
            Self::TooLong => "prompt too long",
            Self::Empty => "empty",
            Self::Unexpected => "ended unexpectedly",
        }
    }
}

/// A call that gave no reply. It is never a score, and the next run asks again.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub kind: FailureKind,
    /// What went wrong and what to do. It holds no secret.
    pub message: String,
    /// The provider may have charged for the attempt, as after a time-out.
    pub may_be_billed: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FailureKind {
    /// A passing fault. `wait` is the delay that the server asked for.
    Retry { wait: Option<Duration> },
    /// Too many calls: try again, and slow down.
    RateLimited { wait: Option<Duration> },
    /// The model changed a setting that the server rejected. Asking again at once uses up no retry, so a model may say
    /// this only a bounded number of times.
    Adapted,
    /// No call to this model can succeed, as with a bad key or spent quota.
    Stop,
}

impl Failure {
    /// A fault that ends the run for one model.
    pub fn stop(message: impl Into<String>) -> Self {
        Self { kind: FailureKind::Stop, message: message.into(), may_be_billed: false }
    }

    /// A passing fault, after which the provider may have charged for a reply that never arrived.
    pub fn lost(message: impl Into<String>) -> Self {
        Self { kind: FailureKind::Retry { wait: None }, message: message.into(), may_be_billed: true }
    }
}
