//! Models that are known to reject or ignore temperature 0.

use serde_json::{Map, Value};

use super::providers::{Protocol, Provider};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Zero {
    Honoured,
    /// It gives an error, or the maker warns against it.
    Unwelcome,
    /// It is accepted and has no effect.
    Ignored,
}

/// What this model does with temperature 0. A server's own complaint covers the models that are missing here.
pub(super) fn zero_at(provider: &Provider, model: &str, extra: &Map<String, Value>) -> Zero {
    let name = model.rsplit('/').next().unwrap_or(model).to_lowercase();
    let from = |family: &str, first: (u32, u32)| version(&name, family).is_some_and(|version| version >= first);
    let thinking = extra.get("thinking").and_then(|thinking| thinking["type"].as_str()).map(|kind| kind != "disabled");
    let effort = extra.get("reasoning_effort").and_then(Value::as_str);

    let openai = (from("gpt-", (5, 0)) && !name.starts_with("gpt-35") && effort != Some("none"))
        || (provider.paid && from("o", (1, 0)));
    let claude = from("claude-opus-", (4, 7))
        || ["claude-sonnet-", "claude-fable-"].iter().any(|family| from(family, (5, 0)))
        || (provider.protocol == Protocol::Anthropic && thinking == Some(true));
    let kimi = provider.prefix == "moonshot" && (from("kimi-k", (2, 5)) || name.contains("thinking"));
    if openai || claude || kimi || provider.prefix == "minimax" || from("gemini-", (3, 0)) {
        Zero::Unwelcome
    } else if provider.prefix == "deepseek" && thinking.unwrap_or(name != "deepseek-chat") {
        Zero::Ignored
    } else {
        Zero::Honoured
    }
}

/// The version that follows `family`, written as `4.7` or `4-7`. A date in second place is no minor version.
fn version(name: &str, family: &str) -> Option<(u32, u32)> {
    let mut numbers = name.strip_prefix(family)?.split(|c: char| !c.is_ascii_digit()).map(|digits| digits.parse().ok());
    Some((numbers.next()??, numbers.next().flatten().filter(|&minor| minor < 100).unwrap_or(0)))
}
