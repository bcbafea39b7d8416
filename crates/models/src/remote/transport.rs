//! One HTTP exchange, limited in time and size.

use std::{error::Error, time::Duration};

use reqwest::{Client, Method, Url, header::HeaderMap, redirect};

use super::{
    endpoint::{Endpoint, is_loopback},
    secrets::Secrets,
};
use crate::{Failure, FailureKind};

/// Several times the longest reply that any model writes.
const MAX_MEGABYTES: usize = 8;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);

pub(super) struct Response {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

pub(super) struct Transport {
    client: Client,
    timeout: Duration,
}

impl Transport {
    pub fn new(endpoint: &Endpoint, timeout: Duration) -> Result<Self, Failure> {
        let direct = is_loopback(&endpoint.base);
        let builder = Client::builder()
            .default_headers(endpoint.headers.clone())
            .redirect(redirect::Policy::none())
            .connect_timeout(CONNECT_TIMEOUT)
            // Loading the system's roots takes as long as a thousand calls.
            .tls_built_in_root_certs(endpoint.base.scheme() == "https" || (!direct && has_https_proxy()));
        let client = if direct { builder.no_proxy() } else { builder }.build().map_err(|error| {
            Failure::stop(format!("cannot set up HTTP: {}", endpoint.secrets.quote(&causes(&error))))
        })?;
        Ok(Self { client, timeout })
    }

    /// The time limit covers the whole call: a server that trickles blank lines never trips a read time-out.
    pub async fn post(&self, url: &Url, body: Vec<u8>, secrets: &Secrets) -> Result<Response, Failure> {
        let mut request = reqwest::Request::new(Method::POST, url.clone());
        *request.body_mut() = Some(body.into());
        let exchange = async {
            let response = self.client.execute(request).await.map_err(|error| failure(&error, url, secrets))?;
            read(response, url, secrets).await
        };
        tokio::time::timeout(self.timeout, exchange).await.unwrap_or_else(|_| {
            let seconds = self.timeout.as_secs_f64();
            Err(Failure::lost(format!("timed out after {seconds} s. Raise `timeout` if the model needs longer.")))
        })
    }
}

async fn read(mut response: reqwest::Response, url: &Url, secrets: &Secrets) -> Result<Response, Failure> {
    let mut body = Vec::new();
    let fault = loop {
        match response.chunk().await {
            Ok(None) => break None,
            Ok(Some(chunk)) if body.len() + chunk.len() <= MAX_MEGABYTES << 20 => body.extend_from_slice(&chunk),
            Ok(Some(_)) => break Some(Failure::lost(format!("the reply is too large: over {MAX_MEGABYTES} MB"))),
            Err(error) => break Some(failure(&error, url, secrets)),
        }
    };
    match fault {
        Some(failure) if response.status().is_success() => return Err(failure),
        // An error's status says enough, and a body that broke off could end in half a key.
        Some(_) => body.clear(),
        None => {}
    }
    Ok(Response { status: response.status().as_u16(), headers: std::mem::take(response.headers_mut()), body })
}

fn failure(error: &reqwest::Error, url: &Url, secrets: &Secrets) -> Failure {
    let (host, causes) = (url.authority(), secrets.quote(&causes(error)));
    if !error.is_connect() {
        Failure::lost(format!("lost the connection to {host}: {causes}"))
    } else if causes.contains("certificate") {
        Failure::stop(format!(
            "cannot trust {host}: {causes}. Add its authority to the system's, or set SSL_CERT_FILE."
        ))
    } else {
        let message = format!("cannot connect to {host}: {causes}. Check `url`, and that the server is up.");
        Failure { kind: FailureKind::Retry { wait: None }, message, may_be_billed: false }
    }
}

/// What lies beneath reqwest's own message, which only repeats the URL.
fn causes(error: &reqwest::Error) -> String {
    let causes: Vec<_> =
        std::iter::successors(error.source(), |&cause| cause.source()).map(|c| c.to_string()).collect();
    causes.join(": ")
}

fn has_https_proxy() -> bool {
    ["HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy"]
        .iter()
        .any(|variable| std::env::var(variable).is_ok_and(|proxy| proxy.starts_with("https:")))
}
