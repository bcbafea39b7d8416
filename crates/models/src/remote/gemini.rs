//! Google's generateContent API.

use serde::Serialize;
use serde_json::Value;

use crate::{Outcome, Reply, Request, Role, Usage};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Conversation<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    system_instruction: Option<Content<'a>>,
    contents: Vec<Content<'a>>,
}

#[derive(Serialize)]
struct Content<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    role: Option<&'static str>,
    parts: [Part<'a>; 1],
}

#[derive(Serialize)]
struct Part<'a> {
    text: &'a str,
}

pub(super) fn conversation(request: &Request) -> impl Serialize {
    let turns = request.messages.iter().map(|message| Content {
        role: Some(if message.role == Role::User { "user" } else { "model" }),
        parts: [Part { text: &message.content }],
    });
    let system_instruction = request.system.as_deref().map(|text| Content { role: None, parts: [Part { text }] });
    Conversation { system_instruction, contents: turns.collect() }
}

pub(super) fn read(body: &Value) -> Option<Reply> {
    let mut reply = Reply {
        served: body["modelVersion"].as_str().map(str::to_owned),
        usage: usage(&body["usageMetadata"]),
        ..Reply::default()
    };
    let Some(candidate) = body["candidates"].get(0) else {
        let reason = body["promptFeedback"]["blockReason"].as_str()?;
        return Some(Reply { outcome: Outcome::Blocked, finish: Some(format!("prompt blocked: {reason}")), ..reply });
    };
    // Google's JSON leaves out a field that has its default value.
    reply.finish = Some(candidate["finishReason"].as_str().unwrap_or("FINISH_REASON_UNSPECIFIED").to_owned());
    for part in candidate["content"]["parts"].as_array().into_iter().flatten() {
        let text = part["text"].as_str().unwrap_or_default();
        if part["thought"] == true {
            reply.add_reasoning(text);
        } else {
            reply.text.push_str(text);
        }
    }
    Some(reply)
}

fn usage(usage: &Value) -> Option<Usage> {
    // Thoughts are counted apart from the answer.
    let output = ["candidatesTokenCount", "thoughtsTokenCount"].map(|name| usage[name].as_u64());
    let output = output.into_iter().flatten().fold(0, u64::saturating_add);
    Some(Usage { input: usage["promptTokenCount"].as_u64()?, output })
}
