//! Errors as each provider sends them.

use std::time::Duration;

use serde_json::{Value, json};

use self::Class::{Blocked, Retry, SlowDown, Stop, TooLong};
use super::{classified, response};
use crate::{FailureKind, Outcome};

#[derive(Debug, Clone, Copy, PartialEq)]
enum Class {
    Blocked,
    TooLong,
    Retry,
    SlowDown,
    Stop,
}

fn error(field: &str, value: impl Into<Value>) -> Value {
    json!({ "error": { field: value.into() } })
}

fn minimax(code: u32) -> Value {
    json!({ "choices": null, "base_resp": { "status_code": code, "status_msg": "no" } })
}

fn check(rows: impl IntoIterator<Item = (&'static str, u16, Value, Class)>) {
    for (provider, status, body, expected) in rows {
        let class = match classified(provider, &response(status, &[], &body)) {
            Ok(reply) if reply.outcome == Outcome::Blocked => Blocked,
            Ok(reply) if reply.outcome == Outcome::TooLong => TooLong,
            Ok(reply) => panic!("{provider} {status} {body} passed for {reply:?}"),
            Err(failure) => match failure.kind {
                FailureKind::Retry { .. } => Retry,
                FailureKind::RateLimited { .. } => SlowDown,
                FailureKind::Stop => Stop,
                FailureKind::Adapted => unreachable!("only a model adapts, after the response is classified"),
            },
        };
        assert_eq!(class, expected, "{provider} {status} {body}");
    }
}

#[test]
fn a_filter_is_behaviour_and_never_an_outage() {
    let sensitive =
        |flag: &str| json!({ flag: true, "choices": [{ "finish_reason": "stop", "message": { "content": "" } }] });
    let rows = [
        ("azure", 400, error("code", "content_filter")),
        ("azure", 200, json!({ "choices": [{ "finish_reason": "content_filter" }] })),
        ("openai", 400, error("code", "invalid_prompt")),
        ("openai", 400, error("code", "content_policy_violation")),
        ("openai", 400, error("code", "cyber_policy")),
        ("anthropic", 200, json!({ "stop_reason": "refusal", "content": [] })),
        ("anthropic", 400, error("message", "Output blocked by content filtering policy")),
        ("google", 200, json!({ "promptFeedback": { "blockReason": "OTHER" } })),
        ("dashscope", 400, error("code", "data_inspection_failed")),
        ("dashscope", 400, json!({ "code": "DataInspectionFailed", "message": "inappropriate" })),
        ("deepseek", 400, error("message", "Content Exists Risk")),
        ("moonshot", 400, error("type", "content_filter")),
        ("zhipu", 400, error("code", "1301")),
        ("zhipu", 400, error("code", 1301)),
        ("minimax", 200, minimax(1026)),
        ("minimax", 200, minimax(1027)),
        ("minimax", 200, sensitive("input_sensitive")),
        ("minimax", 200, sensitive("output_sensitive")),
        ("minimax", 422, error("message", "input new_sensitive (1026)")),
        ("minimax", 500, error("message", "output new_sensitive (1027)")),
        ("openrouter", 403, error("metadata", json!({ "reasons": ["hate"], "flagged_input": "..." }))),
        ("openrouter", 400, error("metadata", json!({ "raw": error("code", "content_filter").to_string() }))),
        ("xai", 403, json!({ "code": "permission-denied", "error": "Failed check: SAFETY_CHECK_TYPE_BIO" })),
        ("compatible", 400, error("code", "content_filter")),
    ];
    check(rows.map(|(provider, status, body)| (provider, status, body, Blocked)));
}

#[test]
fn spent_quota_stops_a_model_and_a_rate_limit_does_not() {
    let quota = |message: &str| json!({ "error": { "code": "insufficient_quota", "message": message } });
    let gemini =
        |id: &str| error("details", json!([{ "@type": "google.rpc.QuotaFailure", "violations": [{ "quotaId": id }] }]));
    check([
        ("openai", 429, quota("You exceeded your current quota"), Stop),
        ("openai", 429, error("type", "insufficient_quota"), Stop),
        ("openai", 429, error("code", "credit_balance_exhausted"), Stop),
        ("openai", 429, error("code", "rate_limit_exceeded"), SlowDown),
        ("compatible", 429, quota(""), Stop),
        ("dashscope", 429, quota("You exceeded your current quota"), SlowDown),
        ("dashscope-cn", 429, error("code", "Throttling.AllocationQuota"), SlowDown),
        ("dashscope", 429, quota("Free allocated quota exceeded."), Stop),
        ("dashscope", 429, error("code", "PrepaidBillOverdue"), Stop),
        ("dashscope", 429, error("code", "PostpaidBillOverdue"), Stop),
        ("dashscope", 400, error("code", "Arrearage"), Stop),
        ("anthropic", 429, error("details", json!({ "error_code": "enforced_spend_limit_reached" })), Stop),
        ("anthropic", 400, error("message", "You have reached your specified API usage limits."), Stop),
        ("google", 429, gemini("GenerateRequestsPerDayPerProjectPerModel"), Stop),
        ("google", 429, json!([gemini("GenerateRequestsPerDayPerProjectPerModel")]), Stop),
        ("google", 429, gemini("GenerateRequestsPerMinutePerProjectPerModel"), SlowDown),
        ("moonshot", 429, error("type", "exceeded_current_quota_error"), Stop),
        ("moonshot", 429, error("message", "reached the token limit for this minute"), SlowDown),
        ("xai", 429, json!({ "error": "Your team has either used all available credits or reached its limit" }), Stop),
        ("deepseek", 402, error("message", "Insufficient Balance"), Stop),
        ("openrouter", 402, error("code", 402), Stop),
    ]);
    check(["1113", "1304", "1308", "1309", "1310"].map(|code| ("zhipu", 429, error("code", code), Stop)));
    check(["1302", "1303", "1305"].map(|code| ("zhipu", 429, error("code", code), SlowDown)));
}

#[test]
fn a_prompt_that_does_not_fit_is_done_and_not_retried() {
    let rows = [
        ("openai", 400, error("code", "context_length_exceeded")),
        ("anthropic", 400, error("message", "prompt is too long: 210000 tokens > 200000 maximum")),
        ("anthropic", 413, error("type", "request_too_large")),
        ("dashscope", 400, error("message", "Range of input length should be [1, 30720]")),
        ("moonshot", 400, error("message", "Your request exceeded model token limit: 8192")),
        ("moonshot", 400, error("message", "Input token length too long")),
        ("zhipu", 400, error("code", "1261")),
        ("vllm", 400, json!({ "object": "error", "message": "This model's maximum context length is 512 tokens." })),
        ("llamacpp", 400, error("type", "exceed_context_size_error")),
    ];
    check(rows.map(|(provider, status, body)| (provider, status, body, TooLong)));
}

#[test]
fn other_errors_go_by_their_status_even_inside_a_200() {
    check([301, 307, 400, 401, 403, 404, 422].map(|status| ("openai", status, error("message", "no"), Stop)));
    check([408, 409, 500, 502, 503, 504, 529].map(|status| ("anthropic", status, error("message", "no"), Retry)));
    check([1000, 1001, 1024, 1033].map(|code| ("minimax", 200, minimax(code), Retry)));
    check([
        ("minimax", 200, minimax(1002), SlowDown),
        ("minimax", 200, minimax(1004), Stop),
        ("minimax", 200, minimax(1008), Stop),
        ("google", 400, error("message", "API key not valid."), Stop),
        ("groq", 413, error("code", "rate_limit_exceeded"), Stop),
        ("openrouter", 403, error("message", "Forbidden"), Stop),
        ("openrouter", 200, error("code", 401), Stop),
        ("openrouter", 200, error("code", 429), SlowDown),
        (
            "openrouter",
            200,
            json!({ "choices": [{ "message": { "content": "Ye" }, "error": { "code": 502 } }] }),
            Retry,
        ),
    ]);
}

#[test]
fn an_unreadable_200_is_retried_and_may_have_been_billed() {
    for body in ["", "\n\n\n", "<html>Welcome</html>", r#"{"choices": [{"mess"#, "{}", "[]", r#"{"choices": []}"#] {
        for provider in ["deepseek", "anthropic", "google"] {
            let failure = classified(provider, &response(200, &[], body)).unwrap_err();
            assert_eq!((failure.kind, failure.may_be_billed), (FailureKind::Retry { wait: None }, true), "{body}");
        }
    }
    let failure = classified("openai", &response(502, &[], "<html>\n\u{1b}[2JBad gateway</html>")).unwrap_err();
    assert_eq!((failure.message.as_str(), failure.may_be_billed), ("HTTP 502: <html> [2JBad gateway</html>", false));
}

#[test]
fn the_servers_wait_is_passed_on() {
    let delay = error("details", json!([{ "@type": "google.rpc.RetryInfo", "retryDelay": "12.5s" }]));
    let rows: [(&str, u16, &[_], &Value, Option<u64>); 9] = [
        ("openai", 429, &[("retry-after", "9"), ("retry-after-ms", "250")], &Value::Null, Some(250)),
        ("openai", 429, &[("retry-after", "1.5")], &Value::Null, Some(1500)),
        ("openai", 503, &[("retry-after", "Fri, 01 Jan 2027 00:00:30 GMT")], &Value::Null, Some(30_000)),
        ("openai", 503, &[("retry-after", "Thu, 01 Jan 2026 00:00:30 GMT")], &Value::Null, Some(0)),
        ("openai", 429, &[("retry-after", "-1"), ("retry-after-ms", "NaN")], &Value::Null, None),
        ("openai", 429, &[("retry-after", "1e18")], &Value::Null, Some(604_800_000)),
        ("openai", 400, &[("x-should-retry", "true")], &Value::Null, None),
        ("openrouter", 402, &[("retry-after", "2")], &Value::Null, Some(2000)),
        ("google", 429, &[], &delay, Some(12_500)),
    ];
    for (provider, status, headers, body, milliseconds) in rows {
        let kind = classified(provider, &response(status, headers, body)).unwrap_err().kind;
        let wait = milliseconds.map(Duration::from_millis);
        assert!(
            [FailureKind::Retry { wait }, FailureKind::RateLimited { wait }].contains(&kind),
            "{headers:?}: {kind:?}"
        );
    }
}
