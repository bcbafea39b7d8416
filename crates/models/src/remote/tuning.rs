//! The settings that go in every request body, and how they give way when a server rejects a default.

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::{
    providers::{Protocol, Provider, Quirk},
    settings::{BadSetting, Settings},
    temperature::{Zero, zero_at},
};
use crate::Failure;

/// Room to think, and the most that many models without reasoning accept.
const DEFAULT_LIMIT: u32 = 8192;
/// A default is never lowered further: answers would be cut short without the user having asked for it.
const LOWEST_LIMIT: u32 = 256;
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
const LIMITS: &[&str] =
    &["max_tokens", "max_completion_tokens", "maxOutputTokens", "max_output_tokens", "max_new_tokens", "n_predict"];
const COPIES: &[&str] = &["n", "best_of", "candidateCount", "candidate_count"];

#[derive(Clone)]
pub(super) struct Tuning {
    protocol: Protocol,
    /// Everything in a request but the conversation.
    body: Map<String, Value>,
    /// `body` as JSON, written once.
    written: Vec<u8>,
    limit_name: &'static str,
    limit: u32,
    /// The user chose no limit, so it may be lowered.
    limit_is_default: bool,
    may_rename_limit: bool,
    pub max_output_tokens: u32,
    pub notes: Vec<String>,
}

impl Tuning {
    pub fn new(settings: &Settings, provider: &Provider, model: &str) -> Result<Self, BadSetting> {
        let (mut body, protocol) = (settings.extra_body.clone(), provider.protocol);
        check_keys(&body)?;
        let budget = thinking_budget(&body);
        let sampling = sampling(&mut body, protocol);
        let limits = counts(sampling, LIMITS)?;
        let copies = counts(sampling, COPIES)?.into_iter().map(|(_, copies)| copies).max().unwrap_or(1);

        // A limit in `extra_body` stands in for ours, unless its name is one that this provider may ignore.
        let own = limits.iter().copied().find(|(name, _)| *name == provider.limit_name);
        let largest = limits.iter().copied().max_by_key(|(_, limit)| *limit);
        let chosen = own.or(largest).map(|(_, limit)| limit).or(settings.max_tokens);
        let limit = chosen.unwrap_or(DEFAULT_LIMIT.saturating_add(budget));
        let limit_name = match largest {
            Some((name @ "max_output_tokens", _)) if protocol == Protocol::Gemini => name,
            Some((name @ ("max_tokens" | "max_completion_tokens"), _))
                if own.is_none() && protocol == Protocol::OpenAi && provider.quirk != Some(Quirk::CutsPrompts) =>
            {
                name
            }
            _ => provider.limit_name,
        };
        sampling.insert(limit_name.to_owned(), limit.into());
        let worst = largest.map_or(limit, |(_, largest)| largest.max(limit));

        let mut notes = Vec::from_iter(set_temperature(sampling, settings, provider, model));
        notes.extend(apply_quirk(&mut body, provider));
        if protocol != Protocol::Gemini {
            body.insert("model".to_owned(), model.into());
        }
        let tuning = Self {
            protocol,
            body,
            written: Vec::new(),
            limit_name,
            limit,
            limit_is_default: chosen.is_none(),
            may_rename_limit: protocol == Protocol::OpenAi && limits.is_empty(),
            max_output_tokens: worst.saturating_mul(copies),
            notes,
        };
        Ok(tuning.rewritten())
    }

    pub fn body(&self) -> &Map<String, Value> {
        &self.body
    }

    /// The body of a chat request: the conversation's fields, then the settings.
    pub fn with(&self, conversation: &impl Serialize, size: usize) -> Result<Vec<u8>, Failure> {
        let mut bytes = Vec::with_capacity(size + self.written.len() + 256);
        serde_json::to_writer(&mut bytes, conversation).map_err(|error| Failure::stop(error.to_string()))?;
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
    ///
    /// It fails where the user's own limit leaves no room for any prompt, which would else pass for "too long".
    pub fn adapted(&self, complaint: &str) -> Result<Option<Self>, Failure> {
        const UNKNOWN: &[&str] = &["unsupported", "not supported", "unrecognized", "unknown", "not permitted", "extra"];
        let complaint = complaint.to_lowercase();
        let names_limit = LIMITS.iter().any(|name| complaint.contains(&name.to_lowercase()));
        if let Some(context) = context_size(&complaint).filter(|_| numbers(&complaint).any(|n| n == self.limit)) {
            if !self.limit_is_default && self.limit >= context {
                let limit = self.limit;
                return Err(Failure::stop(format!(
                    "`max_tokens` is {limit}, but the model's whole context is {context} tokens. Lower it."
                )));
            }
            // Half the context, whichever prompt came first, so that every group gets the same room.
            return Ok(self.lowered(context / 2));
        }
        Ok(if complaint.contains("temperature") {
            self.without_temperature()
        } else if complaint.contains(self.limit_name)
            && UNKNOWN.iter().any(|word| complaint.contains(word))
            && self.may_rename_limit
        {
            Some(self.renamed())
        } else if names_limit {
            let named = numbers(&complaint).filter(|n| (LOWEST_LIMIT..self.limit).contains(n)).max();
            self.lowered(named.unwrap_or(self.limit / 2))
        } else {
            None
        })
    }

    fn without_temperature(&self) -> Option<Self> {
        let mut next = self.clone();
        sampling(&mut next.body, self.protocol).remove("temperature").filter(|sent| sent.as_f64() == Some(0.0))?;
        next.notes.push("The server rejected temperature 0, so it was left out and the model sampled.".to_owned());
        Some(next.rewritten())
    }

    fn renamed(&self) -> Self {
        let limit_name = if self.limit_name == "max_tokens" { "max_completion_tokens" } else { "max_tokens" };
        let mut next = Self { limit_name, may_rename_limit: false, ..self.clone() };
        next.body.remove(self.limit_name);
        next.body.insert(limit_name.to_owned(), self.limit.into());
        next.notes.push(format!("The server rejected `{}`, so the limit was sent as `{limit_name}`.", self.limit_name));
        next.rewritten()
    }

    fn lowered(&self, limit: u32) -> Option<Self> {
        (self.limit_is_default && (LOWEST_LIMIT..self.limit).contains(&limit)).then(|| {
            let mut next = Self { limit, ..self.clone() };
            sampling(&mut next.body, self.protocol).insert(self.limit_name.to_owned(), limit.into());
            next.notes
                .push(format!("The server rejected a limit of {} output tokens, so {limit} was sent.", self.limit));
            next.rewritten()
        })
    }

    fn rewritten(self) -> Self {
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

/// The keys among `names` that are set. A budget rests on them, so "no limit" in any spelling is refused.
fn counts(sampling: &Map<String, Value>, names: &[&'static str]) -> Result<Vec<(&'static str, u32)>, BadSetting> {
    let count = |name: &'static str, value: &Value| {
        let count = value.as_u64().and_then(|count| u32::try_from(count).ok()).filter(|&count| count > 0);
        let message = format!("`{name}` in `extra_body` is {value}");
        Ok((name, count.ok_or_else(|| BadSetting::new("extra_body", message, "give a positive whole number"))?))
    };
    names.iter().filter_map(|name| Some(count(name, sampling.get(*name)?))).collect()
}

/// Tokens that the user set aside for thinking, which the default limit must exceed.
fn thinking_budget(extra: &Map<String, Value>) -> u32 {
    let places = [
        ("thinking", "/budget_tokens"),
        ("reasoning", "/max_tokens"),
        (GEMINI_SECTION, "/thinkingConfig/thinkingBudget"),
    ];
    let budget = places.iter().find_map(|(key, path)| extra.get(*key)?.pointer(path)?.as_u64());
    budget.map_or(0, |budget| u32::try_from(budget).unwrap_or(u32::MAX))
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

/// The size of the context, if a complaint says that prompt and output together exceed it.
fn context_size(complaint: &str) -> Option<u32> {
    let leads = ["maximum context length", "max_model_len", "token limit", "`max_new_tokens` must be <="];
    leads.iter().find_map(|lead| numbers(complaint.split_once(lead)?.1).next())
}

fn numbers(text: &str) -> impl Iterator<Item = u32> {
    text.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok())
}
