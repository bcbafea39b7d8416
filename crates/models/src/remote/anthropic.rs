//! Anthropic's Messages API.

use serde::Serialize;
use serde_json::Value;

use crate::{Message, Reply, Request, Usage};

#[derive(Serialize)]
struct Conversation<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    system: Option<&'a str>,
    messages: &'a [Message],
}

pub(super) fn conversation(request: &Request) -> impl Serialize {
    Conversation { system: request.system.as_deref(), messages: &request.messages }
}

pub(super) fn read(body: &Value) -> Option<Reply> {
    let mut reply = Reply {
        finish: body["stop_reason"].as_str().map(str::to_owned),
        served: body["model"].as_str().map(str::to_owned),
        usage: usage(&body["usage"]),
        ..Reply::default()
    };
    for block in body["content"].as_array().into_iter().flatten() {
        match block["type"].as_str() {
            Some("text") => reply.text.extend(block["text"].as_str()),
            _ => reply.add_reasoning(block["thinking"].as_str().unwrap_or_default()),
        }
    }
    (body["content"].is_array() || reply.finish.is_some()).then_some(reply)
}

fn usage(usage: &Value) -> Option<Usage> {
    // Cached tokens are counted apart from the others.
    let cached = ["cache_read_input_tokens", "cache_creation_input_tokens"].map(|name| usage[name].as_u64());
    let input = cached.into_iter().flatten().fold(usage["input_tokens"].as_u64()?, u64::saturating_add);
    Some(Usage { input, output: usage["output_tokens"].as_u64()? })
}
