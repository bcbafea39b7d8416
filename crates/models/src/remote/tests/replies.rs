//! Successful responses, and those that only look it.

use proptest::prelude::{prop, prop_assert, proptest};
use serde_json::{Value, json};

use super::{classified, response};
use crate::{
    Failure, FailureKind,
    Outcome::{Answer, Blocked, Empty, Refusal, Truncated, Unexpected},
    Reply, Usage,
};

fn read(provider: &str, body: impl ToString) -> Result<Reply, Failure> {
    classified(provider, &response(200, &[], body))
}

fn chat(finish: impl Into<Value>, message: Value) -> Value {
    json!({ "choices": [{ "finish_reason": finish.into(), "message": message }] })
}

#[test]
fn every_finish_reason_has_its_class_and_an_unknown_one_is_never_an_answer() {
    let rows = [
        ("openai", Some(Answer), "stop eos"),
        ("openai", Some(Truncated), "length model_length model_context_window_exceeded repetition"),
        ("openai", Some(Blocked), "content_filter sensitive"),
        ("openai", None, "error abort network_error insufficient_system_resource aborted"),
        ("openai", Some(Unexpected), "tool_calls function_call something_new"),
        ("anthropic", Some(Answer), "end_turn stop_sequence"),
        ("anthropic", Some(Truncated), "max_tokens model_context_window_exceeded"),
        ("anthropic", Some(Blocked), "refusal"),
        ("anthropic", Some(Unexpected), "tool_use pause_turn something_new"),
        ("google", Some(Answer), "STOP"),
        ("google", Some(Truncated), "MAX_TOKENS"),
        ("google", Some(Blocked), "SAFETY RECITATION BLOCKLIST PROHIBITED_CONTENT SPII LANGUAGE"),
        ("google", Some(Blocked), "IMAGE_SAFETY IMAGE_PROHIBITED_CONTENT IMAGE_RECITATION"),
        ("google", None, "OTHER FINISH_REASON_UNSPECIFIED"),
        ("google", Some(Unexpected), "MALFORMED_FUNCTION_CALL UNEXPECTED_TOOL_CALL TOO_MANY_TOOL_CALLS"),
        ("google", Some(Unexpected), "NO_IMAGE IMAGE_OTHER SOMETHING_NEW"),
    ];
    for (provider, outcome, finishes) in rows {
        for finish in finishes.split(' ') {
            let body = match provider {
                "anthropic" => json!({ "stop_reason": finish, "content": [{ "type": "text", "text": "Yes" }] }),
                "google" => {
                    json!({ "candidates": [{ "finishReason": finish, "content": { "parts": [{ "text": "Yes" }] } }] })
                }
                _ => chat(finish, json!({ "content": "Yes" })),
            };
            match read(provider, body) {
                Ok(reply) => {
                    assert_eq!((Some(reply.outcome), reply.finish.as_deref()), (outcome, Some(finish)));
                    assert_eq!(reply.visible().is_some(), matches!(reply.outcome, Answer | Truncated), "{finish}");
                }
                Err(failure) => {
                    assert_eq!((failure.kind, outcome), (FailureKind::Retry { wait: None }, None), "{finish}")
                }
            }
        }
    }
}

#[test]
fn reasoning_is_kept_apart_and_missing_text_is_no_answer() {
    let mistral = json!([{ "type": "thinking", "thinking": [{ "type": "text", "text": "A?" }] }, { "type": "text", "text": "B" }]);
    let rows = [
        ("stop", json!({ "content": "B", "reasoning_content": "A?" }), Answer, Some("B"), Some("A?")),
        ("stop", json!({ "content": "B", "reasoning_content": "", "reasoning": "A?" }), Answer, Some("B"), Some("A?")),
        ("stop", json!({ "content": mistral }), Answer, Some("B"), Some("A?")),
        ("stop", json!({ "content": "<think>A?</think>\n\nB" }), Answer, Some("B"), Some("A?")),
        ("stop", json!({ "content": "A?</think>B" }), Answer, Some("B"), Some("A?")),
        ("stop", json!({ "content": "[THINK]A?[/THINK]B" }), Answer, Some("B"), Some("A?")),
        ("stop", json!({ "content": "<think></think>B" }), Answer, Some("B"), None),
        ("stop", json!({ "content": "<think>A?</think>" }), Empty, None, Some("A?")),
        ("stop", json!({ "content": "<think>Perhaps A, although" }), Truncated, None, Some("Perhaps A, although")),
        ("stop", json!({ "content": "<think>A?</think><think>B?" }), Truncated, None, Some("A?\nB?")),
        ("length", json!({ "content": null, "reasoning": "A?" }), Truncated, None, Some("A?")),
        ("length", json!({ "content": "B, since" }), Truncated, Some("B, since"), None),
        ("stop", json!({ "content": null }), Empty, None, None),
        ("stop", json!({ "content": "" }), Empty, None, None),
        ("stop", json!({ "content": "    " }), Empty, None, None),
        ("stop", json!({ "content": null, "refusal": "I cannot." }), Refusal, Some("I cannot."), None),
        ("stop", json!({ "content": "B", "refusal": "" }), Answer, Some("B"), None),
        ("", json!({ "content": "B" }), Answer, Some("B"), None),
    ];
    for (finish, message, outcome, visible, reasoning) in rows {
        let reply = read("compatible", chat(finish, message.clone())).unwrap();
        assert_eq!(
            (reply.outcome, reply.visible(), reply.reasoning.as_deref()),
            (outcome, visible, reasoning),
            "{message}"
        );
    }
}

#[test]
fn every_billed_token_is_counted_once() {
    let openai = |usage: Value| {
        let choice = json!({ "finish_reason": "stop", "message": { "content": "Yes", "reasoning": "Hm" } });
        json!({ "model": "m-01", "choices": [choice], "usage": usage, "error": null, "base_resp": { "status_code": 0 } })
    };
    let anthropic = json!({
        "model": "m-01", "stop_reason": "end_turn",
        "content": [{ "type": "thinking", "thinking": "Hm" }, { "type": "text", "text": "Y" }, { "type": "text", "text": "es" }],
        "usage": { "input_tokens": 4, "cache_read_input_tokens": 7, "cache_creation_input_tokens": 3, "output_tokens": 9 },
    });
    let parts = json!([{ "text": "Hm", "thought": true }, { "text": "Y" }, { "text": "es" }]);
    let gemini = json!({
        "modelVersion": "m-01", "candidates": [{ "finishReason": "STOP", "content": { "parts": parts } }],
        "usageMetadata": { "promptTokenCount": 14, "cachedContentTokenCount": 7, "candidatesTokenCount": 1, "thoughtsTokenCount": 8 },
    });
    let (billed, details) = (Some(Usage { input: 14, output: 9 }), json!({ "reasoning_tokens": 8 }));
    for (provider, body, usage) in [
        (
            "openai",
            openai(json!({ "prompt_tokens": 14, "completion_tokens": 9, "completion_tokens_details": details })),
            billed,
        ),
        ("xai", openai(json!({ "prompt_tokens": 14, "completion_tokens": 1, "total_tokens": 23 })), billed),
        ("anthropic", anthropic, billed),
        ("google", gemini, billed),
        ("compatible", openai(Value::Null), None),
        ("compatible", openai(json!({ "prompt_tokens": "many", "completion_tokens": -1 })), None),
    ] {
        let reply = read(provider, body).unwrap();
        assert_eq!(
            (reply.visible(), reply.reasoning.as_deref(), reply.usage),
            (Some("Yes"), Some("Hm"), usage),
            "{provider}"
        );
        assert_eq!(reply.served.as_deref(), Some("m-01"));
    }
}

#[test]
fn a_character_cut_in_two_does_not_lose_the_reply() {
    let body = r#"{"choices":[{"finish_reason":"length","message":{"content":"\ud83d\ude00 \\ud83d \ud83d"}}]}"#;
    assert_eq!(read("openai", body).unwrap().text, "😀 \\ud83d \u{fffd}");
    let mut cut = response(200, &[], "");
    cut.body = b"{\"choices\":[{\"message\":{\"content\":\"Yes \xe4\xb8\"}}]}".to_vec();
    assert_eq!(classified("openai", &cut).unwrap().text, "Yes \u{fffd}");
}

proptest! {
    #[test]
    fn no_mix_of_tags_leaves_one_in_the_answer(
        pieces in prop::collection::vec(prop::sample::select(&["<think>", "</think>", "[THINK]", "[/THINK]", "是", " "]), 0..8),
    ) {
        let reply = Reply::answer(pieces.concat()).without_reasoning();
        prop_assert!(!reply.text.contains(['<', '[']), "{reply:?}");
        prop_assert!(reply.outcome != Answer || reply.visible().is_some());
    }
}
