//! The settings that go in every request body, and how they give way when a server rejects a default.

use serde_json::{Map, Value, json};

use super::{
    anthropic, gemini,
    limit::{self, COPIES, LIMITS, Limit},
    openai,
    providers::{Protocol, Provider, Quirk},
    settings::{BadSetting, Settings},
    temperature::{Zero, zero_at},
};
use crate::{Failure, Request};

const GEMINI_SECTION: &str = "generationConfig";

/// Keys that would change what is asked, or how it comes back.
const RESERVED: &[&str] = &[
    "model",
    "messages",
    "contents",
    "prompt",
    "system",
    "systemInstruction",
    "system_instruction",
    "stream",
    "stream_options",
    "echo",
    "generation_config",
];
#[derive(Clone)]
pub(super) struct Tuning {
    protocol: Protocol,
    /// Everything in a request but the conversation.
    body: Map<String, Value>,
    /// `body` as JSON, written once.
    written: Vec<u8>,
    pub limit: Limit,
    pub notes: Vec<String>,
}

impl Tuning {
    pub fn new(settings: &Settings, provider: &Provider, model: &str) -> Result<Self, BadSetting> {
        let (mut body, protocol) = (settings.extra_body.clone(), provider.protocol);
        check_keys(&body)?;
        let sampling = sampling(&mut body, protocol);
        let limit = Limit::new(settings, provider, sampling)?;
        let mut notes = Vec::from_iter(set_temperature(sampling, settings, provider, model));
        notes.extend(apply_quirk(&mut body, provider));
        notes.extend(limit::caveat(provider, &settings.extra_body));
        if protocol != Protocol::Gemini {
            body.insert("model".to_owned(), model.into());
        }
        Ok(Self { protocol, body, written: Vec::new(), limit, notes }.rewritten())
    }

    pub fn body(&self) -> &Map<String, Value> {
        &self.body
    }

    /// The body of a chat request: the conversation's fields, then the settings.
    pub fn chat(&self, request: &Request) -> Result<Vec<u8>, Failure> {
        let mut bytes = Vec::with_capacity(request.prompt().len() + self.written.len() + 256);
        let written = match self.protocol {
            Protocol::OpenAi => serde_json::to_writer(&mut bytes, &openai::conversation(request)),
            Protocol::Anthropic => serde_json::to_writer(&mut bytes, &anthropic::conversation(request)),
            Protocol::Gemini => serde_json::to_writer(&mut bytes, &gemini::conversation(request)),
        };
        written.map_err(|error| Failure::stop(error.to_string()))?;
        // Both are objects with a field or more, so a comma takes the place of the braces where they meet.
        bytes.pop();
        bytes.push(b',');
        bytes.extend_from_slice(&self.written[1..]);
        Ok(bytes)
    }

    /// The body of a request that has `text` scored, and next to nothing generated.
    pub fn echoing(&self, text: &str) -> Vec<u8> {
        let mut body = self.body.clone();
        body.retain(|key, _| {
            !LIMITS.contains(&key.as_str()) && !COPIES.contains(&key.as_str()) && key != "top_logprobs"
        });
        let scoring =
            [("prompt", json!(text)), ("echo", json!(true)), ("logprobs", json!(1)), ("max_tokens", json!(1))];
        body.extend(scoring.map(|(key, value)| (key.to_owned(), value)));
        Value::Object(body).to_string().into_bytes()
    }

    /// Settings that avoid a server's complaint about these, if it is about a default.
    pub fn adapted(&self, complaint: &str) -> Result<Option<Self>, Failure> {
        let complaint = complaint.to_lowercase();
        let mut next = self.clone();
        let sampling = sampling(&mut next.body, self.protocol);
        if complaint.contains("temperature") && sampling.get("temperature").and_then(Value::as_f64) == Some(0.0) {
            sampling.remove("temperature");
            next.notes.push("The server rejected temperature 0, so it was left out and the model sampled.".to_owned());
        } else if let Some(limit) = self.limit.adapted(&complaint)? {
            sampling.remove(self.limit.name);
            next.notes.push(format!("The server rejected {}, so {limit} was sent.", self.limit));
            next.limit = limit;
        } else {
            return Ok(None);
        }
        Ok(Some(next.rewritten()))
    }

    fn rewritten(mut self) -> Self {
        sampling(&mut self.body, self.protocol).insert(self.limit.name.to_owned(), self.limit.tokens.into());
        Self { written: Value::Object(self.body.clone()).to_string().into_bytes(), ..self }
    }
}

fn check_keys(extra: &Map<String, Value>) -> Result<(), BadSetting> {
    if let Some(key) = RESERVED.iter().find(|key| extra.contains_key(**key)) {
        let help = match *key {
            "generation_config" => "write it as `generationConfig`",
            _ => "remove it: evenhand writes the model and the conversation, and reads each reply whole",
        };
        return Err(BadSetting::new("extra_body", format!("`extra_body` may not set `{key}`"), help));
    }
    if extra.get(GEMINI_SECTION).is_some_and(|section| !section.is_object()) {
        let help = "write it like { generationConfig = { topP = 0.9 } }";
        return Err(BadSetting::new("extra_body", "`generationConfig` is not a table", help));
    }
    Ok(())
}

/// The part of a body that holds the limit and the temperature.
fn sampling(body: &mut Map<String, Value>, protocol: Protocol) -> &mut Map<String, Value> {
    if protocol != Protocol::Gemini {
        return body;
    }
    let section = body.entry(GEMINI_SECTION).or_insert_with(|| json!({}));
    section.as_object_mut().expect("`check_keys` lets only an object through")
}

/// Returns a note, if the temperature is not what the user would assume.
fn set_temperature(
    sampling: &mut Map<String, Value>,
    settings: &Settings,
    provider: &Provider,
    model: &str,
) -> Option<String> {
    let zero = zero_at(provider, model, &settings.extra_body);
    if zero == Zero::Unwelcome && settings.temperature.is_none() && !sampling.contains_key("temperature") {
        return Some("Temperature 0 is left out, as this model does not take it, so the model samples.".to_owned());
    }
    sampling.entry("temperature").or_insert(settings.temperature.unwrap_or(0.0).into());
    match zero {
        Zero::Honoured => None,
        Zero::Unwelcome => Some("This model may ignore the temperature, and sample anyway.".to_owned()),
        Zero::Ignored => Some("This model ignores the temperature while it thinks, so it samples.".to_owned()),
    }
}

/// Returns a note, if the provider may do something that no reply reveals.
fn apply_quirk(body: &mut Map<String, Value>, provider: &Provider) -> Option<String> {
    match provider.quirk? {
        Quirk::SamplingSwitch if body.get("temperature").and_then(Value::as_f64) == Some(0.0) => {
            body.entry("do_sample").or_insert(false.into());
            None
        }
        Quirk::Router => {
            if let Value::Array(plugins) = body.entry("plugins").or_insert(json!([]))
                && !plugins.iter().any(|plugin| plugin["id"] == "context-compression")
            {
                plugins.push(json!({ "id": "context-compression", "enabled": false }));
            }
            let note =
                "OpenRouter may switch hosts between calls, and drops settings that a host lacks, temperature too.";
            (!body.contains_key("provider")).then(|| note.to_owned())
        }
        Quirk::CutsPrompts => Some("Ollama silently cuts prompts longer than OLLAMA_CONTEXT_LENGTH.".to_owned()),
        Quirk::SamplingSwitch | Quirk::QuotaIsPerMinute => None,
    }
}
