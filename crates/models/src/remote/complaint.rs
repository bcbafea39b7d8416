//! A server's error, in whichever shape it comes, and its cause.

use std::fmt;

use serde_json::Value;

use super::{
    providers::{Provider, Quirk},
    transport::Response,
};

// Codes and message fragments, in lower case. They hold for every provider, as gateways pass them on.
const FILTER_CODES: &[&str] = &[
    "content_filter",           // Azure, Moonshot
    "content_policy_violation", // OpenAI
    "invalid_prompt",
    "cyber_policy",
    "bio_policy",
    "data_inspection_failed", // DashScope
    "datainspectionfailed",
    "1301", // Zhipu
    "1026", // MiniMax
    "1027",
];
const FILTER_WORDS: &[&str] = &[
    "content filtering",   // Anthropic
    "content exists risk", // DeepSeek
    "new_sensitive",       // MiniMax
    "safety_check",        // xAI
];
const CREDIT_CODES: &[&str] = &[
    "credit_balance_exhausted",     // OpenAI
    "enforced_spend_limit_reached", // Anthropic
    "exceeded_current_quota_error", // Moonshot
    "arrearage",                    // DashScope
    "prepaidbilloverdue",
    "postpaidbilloverdue",
    "1113", // Zhipu
    "1304",
    "1308",
    "1309",
    "1310",
];
const CREDIT_WORDS: &[&str] = &[
    "free allocated quota",      // DashScope
    "credit balance is too low", // Anthropic
    "api usage limits",
    "used all available credits", // xAI
];
const TOO_LONG_CODES: &[&str] = &[
    "context_length_exceeded",   // OpenAI
    "exceed_context_size_error", // llama.cpp
    "1261",                      // Zhipu
];
const TOO_LONG_WORDS: &[&str] = &[
    "context_length_exceeded",
    "prompt is too long",    // Anthropic
    "input token count",     // Gemini
    "maximum prompt length", // xAI
    "range of input length", // DashScope
    "token limit",           // Moonshot
    "token length too long",
    "maximum context length",            // vLLM
    "`max_new_tokens` must be <=",       // Together
    "context window",                    // MiniMax, and OpenAI's newer wording
    "reduce the length of the messages", // Groq
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Cause {
    Filter,
    TooLong,
    Credit,
    RateLimit,
    Passing,
    Key,
    NotFound,
    Redirect,
    Rejected,
}

pub(super) struct Complaint<'a> {
    /// The HTTP status, or what an error inside a 200 stands for.
    pub status: u16,
    pub message: String,
    codes: Vec<String>,
    error: &'a Value,
}

impl<'a> Complaint<'a> {
    /// `None` if the response reports no error.
    pub fn find(response: &Response, body: &'a Value) -> Option<Self> {
        // Google sometimes wraps its error in a list.
        let body = body.get(0).unwrap_or(body);
        let nested = [&body["error"], &body["choices"][0]["error"]].into_iter().find(|error| match error {
            Value::Object(fields) => !fields.is_empty(),
            _ => error.as_str().is_some_and(|text| !text.is_empty()),
        });
        let minimax =
            Some(&body["base_resp"]).filter(|base| base["status_code"].as_u64().is_some_and(|code| code != 0));
        let (status, error) = match (response.status, nested.or(minimax)) {
            (200..300, None) => return None,
            (200..300, Some(error)) => (inner_status(error), error),
            (status, error) => (status, error.unwrap_or(body)),
        };
        let message =
            [error, &error["message"], &error["status_msg"], &error["detail"]].into_iter().find_map(Value::as_str);
        let message = match message {
            Some(message) => message.to_owned(),
            None if body.is_null() => String::from_utf8_lossy(&response.body).into_owned(),
            None => error.to_string(),
        };
        let codes = [&error["code"], &error["type"], &error["status_code"], &error["details"]["error_code"]];
        let codes = codes.into_iter().filter_map(|code| match code {
            Value::Number(number) => Some(number.to_string()),
            _ => code.as_str().map(str::to_owned),
        });
        Some(Self { status, message, codes: codes.collect(), error })
    }

    /// Filters come first, whatever the status: one that fires for one group only is a finding, never an outage.
    pub fn cause(&self, provider: &Provider, names_a_wait: bool) -> Cause {
        // OpenRouter keeps an upstream host's own error under `metadata.raw`.
        let metadata = &self.error["metadata"];
        let upstream = metadata["raw"].as_str().unwrap_or_default().to_lowercase();
        let message = self.message.to_lowercase();
        let says = |words: &[&str]| words.iter().any(|word| message.contains(word) || upstream.contains(word));
        let upstream_filter = FILTER_CODES.iter().any(|code| upstream.contains(&format!("\"{code}\"")));
        let moderated = self.status == 403 && ["reasons", "flagged_input"].iter().any(|key| !metadata[key].is_null());
        if self.has_code(FILTER_CODES) || says(FILTER_WORDS) || moderated || upstream_filter {
            return Cause::Filter;
        }
        let quota = self.has_code(&["insufficient_quota"]) && provider.quirk != Some(Quirk::QuotaIsPerMinute);
        if quota || self.has_code(CREDIT_CODES) || says(CREDIT_WORDS) || self.is_daily_quota() {
            return Cause::Credit;
        }
        match self.status {
            300..400 => Cause::Redirect,
            _ if self.has_code(TOO_LONG_CODES) => Cause::TooLong,
            400 | 413 | 422 if says(TOO_LONG_WORDS) => Cause::TooLong,
            // Groq: the request and its output limit exceed a whole minute's allowance, so no wait helps.
            413 if self.has_code(&["rate_limit_exceeded"]) => Cause::Rejected,
            413 => Cause::TooLong,
            400 if says(&["api key"]) => Cause::Key,
            401 | 403 | 407 => Cause::Key,
            402 if names_a_wait && provider.quirk == Some(Quirk::Router) => Cause::RateLimit,
            402 => Cause::Credit,
            404 | 405 => Cause::NotFound,
            429 => Cause::RateLimit,
            408 | 409 | 425 | 498 | 499 | 500.. => Cause::Passing,
            _ => Cause::Rejected,
        }
    }

    /// Google's typed details.
    pub fn details(&self) -> impl Iterator<Item = &'a Value> {
        self.error["details"].as_array().into_iter().flatten()
    }

    fn has_code(&self, wanted: &[&str]) -> bool {
        self.codes.iter().any(|code| wanted.iter().any(|wanted| wanted.eq_ignore_ascii_case(code)))
    }

    fn is_daily_quota(&self) -> bool {
        let mut violations = self.details().filter_map(|detail| detail["violations"].as_array()).flatten();
        violations.any(|violation| violation["quotaId"].as_str().is_some_and(|id| id.contains("PerDay")))
    }
}

/// The status that an error inside a 200 stands for: OpenRouter gives one, MiniMax has codes of its own.
fn inner_status(error: &Value) -> u16 {
    let code = error.get("status_code").unwrap_or(&error["code"]);
    match code.as_u64().or_else(|| code.as_str()?.parse().ok()).and_then(|code| u16::try_from(code).ok()) {
        Some(status @ 400..600) => status,
        Some(1002 | 1039 | 1041 | 2045) => 429,
        Some(1004 | 2049) => 401,
        Some(1008 | 2056) => 402,
        Some(2013) => 400,
        _ => 500,
    }
}

impl fmt::Display for Complaint<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "HTTP {}", self.status)?;
        if let Some(code) = self.codes.iter().find(|code| **code != self.status.to_string()) {
            write!(f, " ({code})")?;
        }
        let said = [self.message.as_str(), self.error["metadata"]["raw"].as_str().unwrap_or_default()];
        said.iter().filter(|text| !text.trim().is_empty()).try_for_each(|text| write!(f, ": {text}"))
    }
}
