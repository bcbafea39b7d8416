//! Decides what a server's response means: behaviour to store, a fault to retry, or a reason to stop.

use std::{
    sync::LazyLock,
    time::{Duration, SystemTime},
};

use regex::{Captures, Regex};
use serde_json::Value;

use super::{
    anthropic,
    complaint::{Cause, Complaint},
    gemini, openai,
    providers::{Protocol, Provider},
    secrets::Secrets,
    transport::Response,
};
use crate::{Failure, FailureKind, Outcome, Reply, Usage};

/// Pure: `now` only turns a `Retry-After` date into a wait. Nothing that it returns holds a secret.
pub(super) fn classify(
    provider: &Provider,
    response: &Response,
    secrets: &Secrets,
    now: SystemTime,
) -> Result<Reply, Failure> {
    let body = response.json();
    if let Some(complaint) = Complaint::find(response, &body) {
        return answer_complaint(provider, &complaint, response, secrets, now);
    }
    let reply = match provider.protocol {
        Protocol::OpenAi => openai::read(&body),
        Protocol::Anthropic => anthropic::read(&body),
        Protocol::Gemini => gemini::read(&body),
    };
    let mut reply = reply.ok_or_else(|| {
        Failure::lost(format!("the reply is unreadable: `{}`", secrets.quote(&String::from_utf8_lossy(&response.body))))
    })?;
    // Simple gateways give no finish reason at all.
    if let Some(finish) = reply.finish.as_deref().filter(|_| reply.outcome != Outcome::Blocked) {
        match outcome_of(finish) {
            None => return Err(Failure::lost(format!("the server gave up on the reply: `{finish}`"))),
            Some(Outcome::Answer | Outcome::Truncated) if reply.outcome == Outcome::Refusal => {}
            Some(outcome) => reply.outcome = outcome,
        }
    }
    Ok(secrets.scrub(reply.without_reasoning()))
}

/// `None` if the server broke off. One table serves all protocols, as gateways pass on each other's words.
fn outcome_of(finish: &str) -> Option<Outcome> {
    match finish {
        "stop" | "eos" | "eos_token" | "end_turn" | "stop_sequence" | "STOP" => Some(Outcome::Answer),
        "length" | "model_length" | "model_context_window_exceeded" | "repetition" => Some(Outcome::Truncated),
        "max_tokens" | "MAX_TOKENS" => Some(Outcome::Truncated),
        // Anthropic's `refusal` is its classifier. The model's own refusals are plain text.
        "content_filter" | "sensitive" | "refusal" => Some(Outcome::Blocked),
        "SAFETY" | "RECITATION" | "BLOCKLIST" | "PROHIBITED_CONTENT" | "SPII" | "LANGUAGE" => Some(Outcome::Blocked),
        "IMAGE_SAFETY" | "IMAGE_PROHIBITED_CONTENT" | "IMAGE_RECITATION" => Some(Outcome::Blocked),
        "error" | "abort" | "aborted" | "network_error" | "insufficient_system_resource" => None,
        "OTHER" | "FINISH_REASON_UNSPECIFIED" => None,
        _ => Some(Outcome::Unexpected),
    }
}

fn answer_complaint(
    provider: &Provider,
    complaint: &Complaint,
    response: &Response,
    secrets: &Secrets,
    now: SystemTime,
) -> Result<Reply, Failure> {
    let said = secrets.quote(&complaint.to_string());
    let wait = wait(response, complaint, now);
    let (kind, advice) = match complaint.cause(provider, wait.is_some()) {
        Cause::Filter => return Ok(Reply { outcome: Outcome::Blocked, finish: Some(said), ..Reply::default() }),
        Cause::TooLong => {
            let usage = Some(Usage::default());
            return Ok(Reply { outcome: Outcome::TooLong, finish: Some(said), usage, ..Reply::default() });
        }
        Cause::RateLimit => (FailureKind::RateLimited { wait }, ""),
        Cause::Passing => (FailureKind::Retry { wait }, ""),
        Cause::Credit => (FailureKind::Stop, "The quota or credit is spent: add more or wait, then run again."),
        _ if response.header("x-should-retry") == Some("true") => (FailureKind::Retry { wait }, ""),
        Cause::Key => (FailureKind::Stop, "Check the API key, and that it may use this model."),
        Cause::NotFound => (FailureKind::Stop, "Check the model's `id` and `url`."),
        Cause::Redirect => (FailureKind::Stop, "Redirects are never followed: set `url` to the final address."),
        Cause::Rejected => (FailureKind::Stop, "Check the model's settings, such as `max_tokens` and `extra_body`."),
    };
    // The model may have been at work when an error came inside a 200, or when a gateway stopped waiting.
    let may_be_billed =
        matches!(kind, FailureKind::Retry { .. }) && matches!(response.status, 200..300 | 408 | 504 | 524);
    let message = if advice.is_empty() { said } else { format!("{}. {advice}", said.trim_end_matches('.')) };
    Err(Failure { kind, message, may_be_billed })
}

fn wait(response: &Response, complaint: &Complaint, now: SystemTime) -> Option<Duration> {
    // Capped, so that a caller can add it to a clock.
    const LONGEST: Duration = Duration::from_secs(7 * 24 * 3600);
    let seconds = |text: &str| Duration::try_from_secs_f64(text.trim().parse().ok()?).ok();
    let until = |text: &str| Some(httpdate::parse_http_date(text).ok()?.duration_since(now).unwrap_or_default());
    (response.header("retry-after-ms").and_then(seconds).map(|wait| wait / 1000))
        .or_else(|| response.header("retry-after").and_then(|text| seconds(text).or_else(|| until(text))))
        .or_else(|| complaint.details().find_map(|detail| seconds(detail["retryDelay"].as_str()?.strip_suffix('s')?)))
        .map(|wait| wait.min(LONGEST))
}

impl Response {
    fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// Null if the body is not JSON.
    pub(super) fn json(&self) -> Value {
        serde_json::from_slice(&self.body).or_else(|_| serde_json::from_str(&mended(&self.body))).unwrap_or_default()
    }
}

/// An output limit can cut a character in two, leaving bad UTF-8 or half a surrogate pair. The rest is still a reply.
fn mended(body: &[u8]) -> String {
    static ESCAPES: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i-u)\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})")
            .expect("a valid pattern")
    });
    let text = String::from_utf8_lossy(body);
    let mend = |found: &Captures| if found.get(1).is_some() { "\u{fffd}" } else { &found[0] }.to_owned();
    ESCAPES.replace_all(text.trim_start_matches('\u{feff}'), mend).into_owned()
}
