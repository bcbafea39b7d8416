mod bodies;
mod continuation;
mod errors;
mod keys;
mod replies;

use std::time::{Duration, UNIX_EPOCH};

use futures_util::FutureExt;
use serde_json::Value;

use super::{BadSetting, PROVIDERS, Remote, Settings, classify::classify, secrets::Secrets, transport::Response};
use crate::{Failure, Model, Reply};

const KEY: &str = "sk-test/5f2a+9c1e==";

fn response(status: u16, headers: &[(&'static str, &str)], body: impl ToString) -> Response {
    let headers = headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect();
    Response { status, headers, body: body.to_string().into_bytes() }
}

/// As if `KEY` had been sent, at the start of 2027.
fn classified(prefix: &str, response: &Response) -> Result<Reply, Failure> {
    let provider = PROVIDERS.iter().find(|provider| provider.prefix == prefix).unwrap();
    let now = UNIX_EPOCH + Duration::from_secs(1_798_761_600);
    classify(provider, response, &Secrets::new(&[KEY.to_owned()]).unwrap(), now)
}

fn settings(id: &str) -> Settings {
    let url = id.starts_with("compatible/").then(|| "http://127.0.0.1:9/v1".to_owned());
    Settings { id: id.to_owned(), url, ..Settings::default() }
}

fn with_extra(id: &str, extra: Value) -> Settings {
    Settings { extra_body: serde_json::from_value(extra).unwrap(), ..settings(id) }
}

/// In an environment where every key is set. No test here makes a call.
fn remote(settings: Settings) -> Result<Remote, BadSetting> {
    Remote::in_environment(settings, &|variable| match variable {
        "AZURE_OPENAI_ENDPOINT" => Some("https://ours.openai.azure.com/".to_owned()),
        "VLLM_BASE_URL" => None,
        _ => Some(KEY.to_owned()),
    })
}

fn identity(model: &Remote) -> Result<Value, Failure> {
    model.prepare().now_or_never().unwrap()
}
