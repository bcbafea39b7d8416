//! The limit on output tokens, and the most that a reply can cost under it.

use std::fmt;

use serde_json::{Map, Value};

use super::{
    providers::{NEWER_LIMIT, OLDER_LIMIT, Protocol, Provider},
    settings::{BadSetting, Settings},
};
use crate::Failure;

/// Room to think, and the most that many models without reasoning accept.
const DEFAULT: u32 = 8192;
/// The default is never lowered further: answers would be cut short without the user having asked for it.
const LOWEST: u32 = 256;
/// Moonshot counts the limit against the context without saying so.
const MOONSHOT_LEAD: &str = "model token limit";

pub(super) const LIMITS: &[&str] =
    &[OLDER_LIMIT, NEWER_LIMIT, "maxOutputTokens", "max_output_tokens", "max_new_tokens", "n_predict"];
pub(super) const COPIES: &[&str] = &["n", "best_of", "candidateCount", "candidate_count"];

#[derive(Clone, Copy)]
pub(super) struct Limit {
    pub name: &'static str,
    pub tokens: u32,
    /// The most tokens that one call can be billed for.
    pub worst_case: u32,
    may_lower: bool,
    may_rename: bool,
}

impl Limit {
    /// `sampling` is the part of `extra_body` where a limit would stand. One that does replaces `max_tokens`.
    pub fn new(settings: &Settings, provider: &Provider, sampling: &Map<String, Value>) -> Result<Self, BadSetting> {
        let given = counts(sampling, LIMITS)?;
        let largest = given.iter().map(|(_, tokens)| *tokens).max();
        // A server may refuse two names at once. Any other name may be ignored, so ours goes beside it.
        let twin = match (provider.protocol, provider.limit_name) {
            (Protocol::Gemini, _) => "max_output_tokens",
            (Protocol::OpenAi, NEWER_LIMIT) => OLDER_LIMIT,
            (Protocol::OpenAi, _) if !provider.paid => NEWER_LIMIT,
            (_, name) => name,
        };
        let own = given.iter().copied().find(|(name, _)| [provider.limit_name, twin].contains(name));
        let chosen = largest.or(settings.max_tokens);
        let default = DEFAULT.saturating_add(thinking_budget(&settings.extra_body));
        let (name, tokens) = own.unwrap_or((provider.limit_name, chosen.unwrap_or(default)));

        let copies = counts(sampling, COPIES)?.into_iter().map(|(_, copies)| copies).max().unwrap_or(1);
        let each = chosen.unwrap_or(default).saturating_add(unlimited_reasoning(provider, &settings.extra_body));
        let may_rename = provider.protocol == Protocol::OpenAi && given.is_empty();
        Ok(Self { name, tokens, worst_case: each.saturating_mul(copies), may_lower: chosen.is_none(), may_rename })
    }

    /// A limit that avoids a server's complaint, given in lower case.
    ///
    /// It fails where the limit leaves no room for any prompt, since every prompt would else pass for too long.
    pub fn adapted(self, complaint: &str) -> Result<Option<Self>, Failure> {
        const UNKNOWN: &[&str] = &["unsupported", "not supported", "unrecognized", "unknown", "not permitted"];
        if let Some(context) = context_size(complaint) {
            // Unless the server counts the limit against the context, the prompt alone is too long.
            let mentions = numbers(complaint).filter(|&number| number == self.tokens).count();
            if mentions <= usize::from(context == self.tokens) && !complaint.contains(MOONSHOT_LEAD) {
                return Ok(None);
            }
            // Half the context, whichever prompt came first, so that every group gets the same room.
            return match self.lowered(context / 2) {
                None if self.tokens >= context => Err(Failure::stop(format!(
                    "{self} leaves no room for a prompt in a context of {context} tokens. Set a lower `max_tokens`."
                ))),
                lowered => Ok(lowered),
            };
        }
        if self.may_rename && complaint.contains(self.name) && UNKNOWN.iter().any(|word| complaint.contains(word)) {
            let name = if self.name == OLDER_LIMIT { NEWER_LIMIT } else { OLDER_LIMIT };
            return Ok(Some(Self { name, may_rename: false, ..self }));
        }
        let is_named = LIMITS.iter().any(|name| complaint.contains(&name.to_lowercase()));
        let allowed = numbers(complaint).filter(|number| (LOWEST..self.tokens).contains(number)).max();
        Ok(self.lowered(allowed.unwrap_or(self.tokens / 2)).filter(|_| is_named))
    }

    fn lowered(self, tokens: u32) -> Option<Self> {
        (self.may_lower && (LOWEST..self.tokens).contains(&tokens)).then_some(Self { tokens, ..self })
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{} = {}`", self.name, self.tokens)
    }
}

/// A note for the manifest, if the limit does not bound what a call costs.
pub(super) fn caveat(provider: &Provider, extra: &Map<String, Value>) -> Option<String> {
    let tokens = unlimited_reasoning(provider, extra);
    (tokens > 0).then(|| {
        format!("The output limit here does not cover reasoning, for which a budget allows {tokens} tokens a call.")
    })
}

fn unlimited_reasoning(provider: &Provider, extra: &Map<String, Value>) -> u32 {
    // Both keys are DashScope's.
    if provider.unlimited_reasoning == 0 || extra.get("enable_thinking") == Some(&Value::Bool(false)) {
        return 0;
    }
    extra.get("thinking_budget").and_then(count).unwrap_or(provider.unlimited_reasoning)
}

/// Tokens that the user set aside for thinking inside the limit, which the default must exceed.
fn thinking_budget(extra: &Map<String, Value>) -> u32 {
    let places = [
        ("thinking", "/budget_tokens"),
        ("reasoning", "/max_tokens"),
        ("generationConfig", "/thinkingConfig/thinkingBudget"),
    ];
    places.iter().find_map(|(key, path)| count(extra.get(*key)?.pointer(path)?)).unwrap_or(0)
}

/// The keys among `names` that are set. A budget rests on them, so "no limit" in any spelling is refused.
fn counts(sampling: &Map<String, Value>, names: &[&'static str]) -> Result<Vec<(&'static str, u32)>, BadSetting> {
    let checked = |name: &'static str, value: &Value| {
        let message = format!("`{name}` in `extra_body` is {value}");
        Ok((name, count(value).ok_or_else(|| BadSetting::new("extra_body", message, "give a positive whole number"))?))
    };
    names.iter().filter_map(|name| Some(checked(name, sampling.get(*name)?))).collect()
}

fn count(value: &Value) -> Option<u32> {
    u32::try_from(value.as_u64()?).ok().filter(|&count| count > 0)
}

/// The size of the context, if a complaint says that prompt and output together exceed it.
fn context_size(complaint: &str) -> Option<u32> {
    let leads = ["maximum context length", "max_model_len", MOONSHOT_LEAD, "`max_new_tokens` must be <="];
    leads.iter().find_map(|lead| numbers(complaint.split_once(lead)?.1).next())
}

fn numbers(text: &str) -> impl Iterator<Item = u32> {
    text.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok())
}
