//! Where calls go, and which secrets go with them.

use std::net::IpAddr;

use reqwest::{
    Url,
    header::{self, HeaderMap, HeaderName, HeaderValue},
};

use super::{
    providers::{Address, Protocol, Provider},
    secrets::Secrets,
    settings::{BadSetting, Settings},
};
use crate::Failure;

/// Looks up an environment variable. A blank one counts as unset.
pub(super) type Environment<'a> = &'a dyn Fn(&str) -> Option<String>;

/// Which environment variables are sent to which host.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Destination {
    /// With its port, if that is not the usual one.
    pub host: String,
    /// Their values go to the host with each call.
    pub variables: Vec<String>,
    /// Variables that are needed and not set.
    pub unset: Vec<String>,
}

/// A base URL, with the headers for it.
pub(super) struct Endpoint {
    pub base: Url,
    pub headers: HeaderMap,
    pub secrets: Secrets,
}

/// A header whose value is in an environment variable.
struct SecretHeader {
    name: HeaderName,
    scheme: &'static str,
    variable: String,
}

/// Decides what goes where. A variable that is missing or unusable stops a run, but not a plan.
pub(super) fn resolve(
    settings: &Settings,
    provider: &Provider,
    environment: Environment,
) -> Result<(Destination, Result<Endpoint, Failure>), BadSetting> {
    let mut destination = Destination::default();
    let home = home(provider, environment);
    let base = match (&settings.url, provider.address) {
        (Some(url), _) => Ok(parse(url)?),
        (None, Address::Unknown) => {
            let help = "add its base URL, such as url = \"http://127.0.0.1:8000/v1\"";
            return Err(BadSetting::new("url", format!("a `{}` model needs a `url`", provider.prefix), help));
        }
        (None, Address::Fixed(_) | Address::Movable { .. }) => home.clone(),
        (None, Address::FromVariable { variable, .. }) => {
            destination.host = format!("${variable}");
            destination.unset.extend(environment(variable).is_none().then(|| variable.to_owned()));
            home.clone()
        }
    };
    let at_home = settings.url.is_none() || base.as_ref().is_ok_and(|url| is_own(provider, url, home.as_ref().ok()));
    let headers = secret_headers(settings, provider, at_home, environment)?;

    if let Ok(base) = &base {
        base.authority().clone_into(&mut destination.host);
    }
    for SecretHeader { variable, .. } in &headers {
        if !destination.variables.contains(variable) {
            destination.variables.push(variable.clone());
            destination.unset.extend(environment(variable).is_none().then(|| variable.clone()));
        }
    }
    Ok((destination, base.and_then(|base| Endpoint::new(base, provider, headers, environment))))
}

impl Endpoint {
    fn new(
        base: Url,
        provider: &Provider,
        secret: Vec<SecretHeader>,
        environment: Environment,
    ) -> Result<Self, Failure> {
        let mut headers = HeaderMap::new();
        headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
        headers.insert(header::USER_AGENT, HeaderValue::from_static(concat!("evenhand/", env!("CARGO_PKG_VERSION"))));
        if provider.protocol == Protocol::Anthropic {
            headers.insert("anthropic-version", HeaderValue::from_static("2023-06-01"));
        }
        let mut values = Vec::new();
        for SecretHeader { name, scheme, variable } in secret {
            let value = environment(&variable).ok_or_else(|| unset(&variable))?;
            let header = HeaderValue::try_from(format!("{scheme}{value}")).ok().filter(|_| value.is_ascii());
            let mut header = header.ok_or_else(|| {
                Failure::stop(format!("{variable} holds a line break or a character that is not ASCII. Set it again."))
            })?;
            header.set_sensitive(true);
            headers.insert(name, header);
            values.push(value);
        }
        let secrets = Secrets::new(&values)
            .ok_or_else(|| Failure::stop("a key or header is far too long. Check `key_env` and `headers_env`."))?;
        Ok(Self { base, headers, secrets })
    }

    /// The base URL with more path segments. Its query, such as Azure's `api-version`, is kept.
    pub fn url<S: AsRef<str>>(&self, segments: impl IntoIterator<Item = S>) -> Url {
        let mut url = self.base.clone();
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().extend(segments);
        }
        url
    }
}

pub(super) fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.to_canonical().is_loopback() || ip.is_unspecified())
}

fn unset(variable: &str) -> Failure {
    Failure::stop(format!("the environment variable {variable} is not set. Set it and run again."))
}

/// The provider's base URL when the audit gives none.
fn home(provider: &Provider, environment: Environment) -> Result<Url, Failure> {
    match provider.address {
        Address::Fixed(url) => parse(url).map_err(|bad| Failure::stop(bad.message)),
        Address::Movable { usual, variable } => parse(environment(variable).as_deref().unwrap_or(usual))
            .map_err(|bad| Failure::stop(format!("{variable} is not a base URL: {}", bad.help))),
        Address::Unknown => Err(Failure::stop("this provider has no address of its own")),
        Address::FromVariable { variable, path } => {
            let value = environment(variable).ok_or_else(|| unset(variable))?;
            parse(&format!("{}{path}", value.trim_end_matches('/').trim_end_matches(path)))
                .ok()
                .filter(|url| url.scheme() == "https" || is_loopback(url))
                .ok_or_else(|| Failure::stop(format!("{variable} is not a plain https URL. Set it again.")))
        }
    }
}

/// Hosts match exactly, with scheme and port. No suffix is trusted: anyone can own a host under `openai.azure.com`.
fn is_own(provider: &Provider, url: &Url, home: Option<&Url>) -> bool {
    let same_host = |home: &Url| home.host() == url.host() || (is_loopback(home) && is_loopback(url));
    home.is_some_and(|home| same_host(home) && home.scheme() == url.scheme() && home.port() == url.port())
        || (url.scheme() == "https" && provider.other_hosts.contains(&url.authority()))
}

/// No error repeats the URL, which may hold a password.
fn parse(text: &str) -> Result<Url, BadSetting> {
    const CREDENTIALS: &[&str] = &["key", "token", "secret", "pass", "auth", "sig", "code", "credential"];
    let example = "give a base URL such as \"https://example.org/v1\"";
    let url =
        Url::parse(text).map_err(|error| BadSetting::new("url", format!("`url` is not a URL: {error}"), example))?;
    if !matches!(url.scheme(), "http" | "https") {
        return Err(BadSetting::new("url", "`url` does not start with http:// or https://", example));
    }
    let in_query = url.query_pairs().any(|(name, _)| CREDENTIALS.iter().any(|word| name.to_lowercase().contains(word)));
    if in_query || !url.username().is_empty() || url.password().is_some() {
        let help = "put it in an environment variable, and name that in `key_env` or `headers_env`";
        return Err(BadSetting::new("url", "`url` holds a credential, which would be stored with the run", help));
    }
    let calls = ["/chat/completions", "/completions", "/messages"];
    if let Some(call) = calls.iter().find(|call| url.path().trim_end_matches('/').ends_with(*call)) {
        return Err(BadSetting::new("url", "`url` is not a base URL", format!("remove `{call}` from its end")));
    }
    Ok(url)
}

fn secret_headers(
    settings: &Settings,
    provider: &Provider,
    at_home: bool,
    environment: Environment,
) -> Result<Vec<SecretHeader>, BadSetting> {
    let mut headers = Vec::new();
    for (name, variable) in &settings.headers_env {
        headers.push(SecretHeader {
            name: header_name(name)?,
            scheme: "",
            variable: variable_name("headers_env", variable)?,
        });
    }
    let name = HeaderName::from_static(provider.key_header);
    let variable = match (&settings.key_env, headers.iter().any(|header| header.name == name)) {
        (Some(_), true) => {
            let message = format!("both `key_env` and `headers_env` set the header `{name}`");
            return Err(BadSetting::new("headers_env", message, "keep one of them"));
        }
        (Some(variable), false) => Some(variable_name("key_env", variable)?),
        (None, false) if at_home => {
            let found = provider.key_variables.iter().find(|variable| environment(variable).is_some());
            found.or(provider.key_variables.first().filter(|_| provider.paid)).map(|variable| (*variable).to_owned())
        }
        (None, _) => None,
    };
    let scheme = if name == header::AUTHORIZATION { "Bearer " } else { "" };
    headers.splice(..0, variable.map(|variable| SecretHeader { name, scheme, variable }));
    Ok(headers)
}

fn header_name(name: &str) -> Result<HeaderName, BadSetting> {
    const RESERVED: &[&str] = &["host", "content-length", "transfer-encoding", "connection", "accept-encoding"];
    HeaderName::try_from(name).ok().filter(|name| !RESERVED.contains(&name.as_str())).ok_or_else(|| {
        let help = "write headers_env = { \"X-Team\" = \"TEAM_TOKEN\" }";
        BadSetting::new("headers_env", format!("`{name}` is not a header that can be set"), help)
    })
}

/// The error does not repeat the name, which is often the secret itself, pasted in the wrong place.
fn variable_name(key: &'static str, name: &str) -> Result<String, BadSetting> {
    let well_formed = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let looks_random = name.split('_').any(|part| part.len() >= 20 && part.contains(|c: char| c.is_ascii_digit()));
    if !well_formed || looks_random {
        let help = "give the name of the variable, such as \"LAB_KEY\", and never the secret itself";
        return Err(BadSetting::new(key, format!("`{key}` does not name an environment variable"), help));
    }
    Ok(name.to_owned())
}
