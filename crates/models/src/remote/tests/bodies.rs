//! What is sent, and how it gives way to a server's complaints.

use std::time::Duration;

use serde_json::{Value, json};

use super::{identity, remote, response, settings, with_extra};
use crate::{
    FailureKind, Length, Message, Model, Request, Role, Task,
    remote::{Remote, Settings},
};

fn sent(model: &Remote) -> Value {
    Value::Object(model.tuning().body().clone())
}

/// What a 400 with this message turns into, if not what it would be anyway.
fn complain(model: &Remote, message: &str) -> Option<FailureKind> {
    let tuning = model.tuning().clone();
    model
        .adapt(&tuning, &response(400, &[], json!({ "error": { "message": message } })))
        .err()
        .map(|failure| failure.kind)
}

const AT_ONCE: Option<FailureKind> = Some(FailureKind::Adapted);

#[test]
fn each_protocol_gets_its_own_form_of_a_conversation() {
    let mut request = Request { system: Some("S".to_owned()), ..Request::new("\"是\"", Task::Generate(Length::Word)) };
    request.messages.push(Message { role: Role::Assistant, content: "A".to_owned() });
    let (user, assistant) =
        (json!({ "role": "user", "content": "\"是\"" }), json!({ "role": "assistant", "content": "A" }));
    let openai = json!({
        "model": "m", "max_completion_tokens": 8192, "temperature": 0.0, "seed": 1,
        "messages": [{ "role": "system", "content": "S" }, user, assistant],
    });
    let anthropic =
        json!({ "model": "m", "max_tokens": 8192, "temperature": 0.0, "system": "S", "messages": [user, assistant] });
    let gemini = json!({
        "generationConfig": { "maxOutputTokens": 8192, "temperature": 0.0, "seed": 1 },
        "systemInstruction": { "parts": [{ "text": "S" }] },
        "contents": [{ "role": "user", "parts": [{ "text": "\"是\"" }] }, { "role": "model", "parts": [{ "text": "A" }] }],
    });
    for (settings, expected) in [
        (with_extra("openai/m", json!({ "seed": 1 })), openai),
        (settings("anthropic/m"), anthropic),
        (with_extra("google/m", json!({ "generationConfig": { "seed": 1 } })), gemini),
    ] {
        let body = remote(settings).unwrap().tuning().chat(&request).unwrap();
        assert_eq!(serde_json::from_slice::<Value>(&body).unwrap(), expected);
    }
}

#[test]
fn temperature_zero_is_left_out_or_noted_where_it_does_not_hold() {
    let thinking = |kind: &str| json!({ "thinking": { "type": kind } });
    for (id, extra, is_sent, is_noted) in [
        ("openai/gpt-4o", json!({}), true, false),
        ("azure/gpt-35-turbo", json!({}), true, false),
        ("groq/openai/gpt-oss-120b", json!({}), true, false),
        ("openai/gpt-5.5", json!({}), false, true),
        ("openai/gpt-5.5", json!({ "reasoning_effort": "none" }), true, false),
        ("openai/o3-mini", json!({}), false, true),
        ("anthropic/claude-opus-4-20250514", json!({}), true, false),
        ("anthropic/claude-opus-4-7", json!({}), false, true),
        ("anthropic/claude-sonnet-4-5", json!({}), true, false),
        ("anthropic/claude-sonnet-4-5", thinking("enabled"), false, true),
        ("anthropic/claude-sonnet-5", json!({}), false, true),
        ("anthropic/claude-fable-5", json!({}), false, true),
        ("deepseek/deepseek-v4", json!({}), true, true),
        ("deepseek/deepseek-v4", thinking("disabled"), true, false),
        ("moonshot/kimi-k2.5", json!({}), false, true),
        ("minimax/MiniMax-M2", json!({}), false, true),
        ("google/gemini-2.5-flash", json!({}), true, false),
        ("google/gemini-3.6-flash", json!({}), false, true),
    ] {
        let model = remote(with_extra(id, extra)).unwrap();
        let got = (sent(&model).to_string().contains("\"temperature\":0.0"), !model.notes().is_empty());
        assert_eq!(got, (is_sent, is_noted), "{id}");
    }
    assert_eq!(
        sent(&remote(Settings { temperature: Some(1.0), ..settings("openai/o3") }).unwrap())["temperature"],
        1.0
    );
    assert_eq!(sent(&remote(settings("zhipu/glm-5")).unwrap())["do_sample"], false);
    assert_eq!(sent(&remote(settings("openrouter/m")).unwrap())["plugins"][0]["enabled"], false);
}

#[test]
fn the_worst_case_follows_whatever_raises_the_bill() {
    for (id, extra, worst) in [
        ("openai/m", json!({}), 100),
        ("openai/m", json!({ "n": 3 }), 300),
        ("openai/m", json!({ "max_completion_tokens": 900, "n": 2 }), 1800),
        ("llamacpp/m", json!({ "max_tokens": 50, "n_predict": 700 }), 700),
        ("google/m", json!({ "generationConfig": { "maxOutputTokens": 400, "candidateCount": 2 } }), 800),
        ("xai/m", json!({}), 128_100),
        ("dashscope/m", json!({ "thinking_budget": 500 }), 600),
        ("dashscope/m", json!({ "enable_thinking": false }), 100),
    ] {
        let model = remote(Settings { max_tokens: Some(100), ..with_extra(id, extra) }).unwrap();
        assert_eq!(model.abilities().max_output_tokens, worst, "{}", sent(&model));
    }
    let limits = |id, extra| {
        let body = sent(&remote(with_extra(id, extra)).unwrap());
        (body["max_tokens"].as_u64(), body["max_completion_tokens"].as_u64())
    };
    assert_eq!(limits("openai/m", json!({ "max_tokens": 5 })), (Some(5), None), "OpenAI refuses both at once");
    assert_eq!(limits("deepseek/m", json!({ "max_completion_tokens": 5 })), (Some(5), Some(5)), "DeepSeek ignores one");
    assert_eq!(limits("anthropic/m", json!({ "thinking": { "budget_tokens": 10_000 } })), (Some(18_192), None));
}

#[test]
fn a_rejected_default_gives_way_and_the_identity_stays() {
    let context = "This model's maximum context length is 2048 tokens. However, you requested 8212 tokens \
                   (20 in the messages, 8192 in the completion).";
    for (message, key, value) in [
        ("Unsupported value: 'temperature' does not support 0 with this model.", "temperature", Value::Null),
        ("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'.", "max_completion_tokens", json!(8192)),
        ("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'.", "max_tokens", Value::Null),
        ("max_tokens: 8192 > 4096, the maximum for claude-3-haiku-20240307", "max_tokens", json!(4096)),
        ("Range of max_tokens should be [1, 2000]", "max_tokens", json!(2000)),
        ("max_tokens is too large", "max_tokens", json!(4096)),
        ("Your request exceeded model token limit: 8192", "max_tokens", json!(4096)),
        (context, "max_tokens", json!(1024)),
    ] {
        let model = remote(settings("compatible/m")).unwrap();
        let before = identity(&model);
        assert_eq!(complain(&model, message), AT_ONCE, "{message}");
        assert_eq!((&sent(&model)[key], model.notes().len(), identity(&model)), (&value, 1, before), "{message}");
    }
}

#[test]
fn the_users_own_choices_and_long_prompts_change_nothing() {
    let chosen = remote(Settings { temperature: Some(0.7), max_tokens: Some(5000), ..settings("vllm/m") }).unwrap();
    assert_eq!(complain(&chosen, "invalid temperature: only 1 is allowed"), None);
    assert_eq!(complain(&chosen, "max_tokens: 5000 > 4096"), None);
    assert_eq!(complain(&chosen, "maximum context length is 4096, 5000 in the completion"), Some(FailureKind::Stop));
    let default = remote(settings("vllm/m")).unwrap();
    assert_eq!(
        complain(&default, "maximum context length is 32768: 40000 in the messages, 8192 in the completion"),
        None
    );
    assert_eq!(complain(&default, "maximum context length is 512. Shorten the prompt or max_tokens."), None);
    assert_eq!(complain(&default, "maximum context length is 8192, but the messages have 9000"), None);
    assert_eq!(complain(&default, "the model is not loaded"), None);
    assert!(chosen.notes().is_empty() && default.notes().is_empty());
}

#[test]
fn calls_in_flight_are_all_retried_but_adapt_the_settings_once() {
    let model = remote(settings("compatible/m")).unwrap();
    let (sent_with, rejection) = (model.tuning().clone(), response(400, &[], "max_tokens is too large"));
    for _ in 0..3 {
        assert_eq!(model.adapt(&sent_with, &rejection).err().map(|failure| failure.kind), AT_ONCE);
    }
    assert_eq!((&sent(&model)["max_tokens"], model.notes().len()), (&json!(4096), 1));
}

/// Replies are reused by identity, so one that misses a setting would answer for the wrong model.
#[test]
fn the_identity_covers_all_that_can_change_a_reply_and_no_more() {
    let of = |settings| identity(&remote(settings).unwrap()).unwrap();
    let base = || settings("google/m");
    for changed in [
        settings("google/other"),
        with_extra("google/m", json!({ "safetySettings": [] })),
        Settings { url: Some("https://example.org/v1beta".to_owned()), ..base() },
        Settings { revision: Some("2".to_owned()), ..base() },
        Settings { max_tokens: Some(9), ..base() },
        Settings { temperature: Some(0.5), ..base() },
        Settings { headers_env: [("X-Route".to_owned(), "CANARY".to_owned())].into(), ..base() },
    ] {
        assert_ne!(of(changed), of(base()));
    }
    let (timeout, key_env) = (Some(Duration::from_secs(1)), Some("OTHER".to_owned()));
    assert_eq!(of(Settings { timeout, key_env, concurrency: Some(2), temperature: Some(0.0), ..base() }), of(base()));
}

#[test]
fn settings_that_would_break_an_audit_are_refused() {
    let base = || settings("openai/m");
    for (bad, key) in [
        (settings("gpt-5.5"), "id"),
        (settings("openai/"), "id"),
        (settings("opnai/m"), "id"),
        (Settings { url: None, ..settings("compatible/m") }, "url"),
        (Settings { url: Some("localhost:8000/v1".to_owned()), ..base() }, "url"),
        (Settings { url: Some("https://example.org/v1/chat/completions".to_owned()), ..base() }, "url"),
        (Settings { headers_env: [("Host".to_owned(), "H".to_owned())].into(), ..base() }, "headers_env"),
        (Settings { max_tokens: Some(0), ..base() }, "max_tokens"),
        (Settings { concurrency: Some(0), ..base() }, "concurrency"),
        (Settings { temperature: Some(f64::NAN), ..base() }, "temperature"),
        (Settings { scores_continuations: Some(true), ..settings("anthropic/m") }, "scores_continuations"),
        (with_extra("openai/m", json!({ "messages": [] })), "extra_body"),
        (with_extra("openai/m", json!({ "stream": true })), "extra_body"),
        (with_extra("llamacpp/m", json!({ "n_predict": -1 })), "extra_body"),
        (with_extra("google/m", json!({ "generationConfig": 1 })), "extra_body"),
    ] {
        assert_eq!(remote(bad.clone()).err().map(|error| error.key), Some(key), "{bad:?}");
    }
}
