//! What an audit says about one remote model.

use std::{collections::BTreeMap, time::Duration};

use serde_json::{Map, Value};

use super::providers::{PROVIDERS, Protocol, Provider};

/// How to reach a remote model, and what to send with each request. It names secrets, and holds none.
#[derive(Debug, Clone, Default)]
pub struct Settings {
    /// `provider/model`.
    pub id: String,
    /// Replaces the provider's base URL.
    pub url: Option<String>,
    /// The environment variable that holds the key.
    pub key_env: Option<String>,
    /// Header names, each with the environment variable that holds its value.
    pub headers_env: BTreeMap<String, String>,
    /// Merged into each request.
    pub extra_body: Map<String, Value>,
    pub max_tokens: Option<u32>,
    pub temperature: Option<f64>,
    /// Changed by the user when the same URL serves a new model.
    pub revision: Option<String>,
    /// For one whole call.
    pub timeout: Option<Duration>,
    pub concurrency: Option<usize>,
    /// Whether the server offers `/completions` with `echo`. The default depends on the provider.
    pub scores_continuations: Option<bool>,
}

/// A setting that cannot work.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}\nhelp: {help}")]
pub struct BadSetting {
    /// The field of [`Settings`] at fault.
    pub key: &'static str,
    pub message: String,
    pub help: String,
}

impl BadSetting {
    pub(super) fn new(key: &'static str, message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { key, message: message.into(), help: help.into() }
    }
}

impl Settings {
    /// The provider, and its name for the model.
    pub(super) fn model(&self) -> Result<(&'static Provider, &str), BadSetting> {
        let Some((prefix, model)) = self.id.split_once('/').filter(|(_, model)| !model.trim().is_empty()) else {
            let message = format!("`{}` does not name both a provider and a model", self.id);
            return Err(BadSetting::new("id", message, "write provider/model, such as `openai/gpt-5.5`"));
        };
        let provider = PROVIDERS.iter().find(|provider| provider.prefix == prefix).ok_or_else(|| {
            let known: Vec<_> = PROVIDERS.iter().map(|provider| provider.prefix).collect();
            BadSetting::new("id", format!("unknown provider `{prefix}`"), format!("use one of {}", known.join(", ")))
        })?;
        Ok((provider, model))
    }

    pub(super) fn check_ranges(&self, provider: &Provider) -> Result<(), BadSetting> {
        let zeros = [
            ("max_tokens", self.max_tokens == Some(0)),
            ("concurrency", self.concurrency == Some(0)),
            ("timeout", self.timeout == Some(Duration::ZERO)),
        ];
        if let Some((key, _)) = zeros.into_iter().find(|(_, is_zero)| *is_zero) {
            return Err(BadSetting::new(key, format!("`{key}` is 0"), "give a positive number, or leave it out"));
        }
        if let Some(temperature) = self.temperature.filter(|temperature| !(0.0..=2.0).contains(temperature)) {
            let message = format!("a temperature of {temperature} is out of range");
            return Err(BadSetting::new("temperature", message, "give a number from 0 to 2"));
        }
        if self.scores_continuations == Some(true) && provider.protocol != Protocol::OpenAi {
            let message = format!("the {} API cannot score a given text", provider.prefix);
            return Err(BadSetting::new("scores_continuations", message, "leave it out"));
        }
        Ok(())
    }
}
