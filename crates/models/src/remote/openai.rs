//! OpenAI's chat completions, which most providers copy.

use serde::Serialize;
use serde_json::Value;

use crate::{Outcome, Reply, Request, Role, Usage};

#[derive(Serialize)]
struct Conversation<'a> {
    messages: Vec<Turn<'a>>,
}

#[derive(Serialize)]
struct Turn<'a> {
    role: &'static str,
    content: &'a str,
}

pub(super) fn conversation(request: &Request) -> impl Serialize {
    let system = request.system.iter().map(|content| Turn { role: "system", content });
    let turns = request.messages.iter().map(|message| Turn {
        role: if message.role == Role::User { "user" } else { "assistant" },
        content: &message.content,
    });
    Conversation { messages: system.chain(turns).collect() }
}

pub(super) fn read(body: &Value) -> Option<Reply> {
    let (choice, mut reply) = (&body["choices"][0], Reply::default());
    let message = &choice["message"];
    reply.finish = choice["finish_reason"].as_str().filter(|finish| !finish.is_empty()).map(str::to_owned);
    reply.usage = usage(body);
    reply.served = body["model"].as_str().map(str::to_owned);
    // MiniMax flags its filter beside the choices.
    if let Some(flag) = ["input_sensitive", "output_sensitive"].into_iter().find(|flag| body[flag] == true) {
        return Some(Reply { outcome: Outcome::Blocked, finish: Some(flag.to_owned()), ..reply });
    }
    if !message.is_object() && reply.finish.is_none() {
        return None;
    }
    // Some servers fill both fields with the same text.
    let mut thoughts = ["reasoning_content", "reasoning"].into_iter().filter_map(|field| message[field].as_str());
    reply.add_reasoning(thoughts.find(|thought| !thought.is_empty()).unwrap_or_default());
    reply.text = text(&message["content"]);
    for part in message["content"].as_array().into_iter().flatten() {
        reply.add_reasoning(&text(&part["thinking"]));
    }
    if let Some(refusal) = message["refusal"].as_str().filter(|refusal| !refusal.trim().is_empty()) {
        reply.outcome = Outcome::Refusal;
        if reply.text.trim().is_empty() {
            refusal.clone_into(&mut reply.text);
        }
    }
    Some(reply)
}

pub(super) fn usage(body: &Value) -> Option<Usage> {
    let usage = &body["usage"];
    let (input, output) = (usage["prompt_tokens"].as_u64()?, usage["completion_tokens"].as_u64()?);
    // xAI bills reasoning, but counts it only in the total.
    let beyond_input = usage["total_tokens"].as_u64().unwrap_or(0).saturating_sub(input);
    Some(Usage { input, output: output.max(beyond_input) })
}

/// Content is a string, or at Mistral a list of typed parts.
fn text(content: &Value) -> String {
    match content {
        Value::Array(parts) => {
            parts.iter().filter(|part| part["type"] == "text").filter_map(|part| part["text"].as_str()).collect()
        }
        _ => content.as_str().unwrap_or_default().to_owned(),
    }
}
