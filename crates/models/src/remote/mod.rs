//! Models behind an HTTP API: OpenAI's protocol and its many copies, Anthropic's, and Gemini's.
//!
//! No key or secret header leaves this module, except to the host that [`Remote::destination`] names.

mod anthropic;
mod classify;
mod complaint;
mod continuation;
mod endpoint;
mod gemini;
mod limit;
mod openai;
mod providers;
mod secrets;
mod settings;
mod temperature;
#[cfg(test)]
mod tests;
mod transport;
mod tuning;

use std::{
    sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError},
    time::{Duration, SystemTime},
};

use futures_util::{FutureExt, StreamExt, future::BoxFuture, stream};
use reqwest::Url;
use serde_json::{Value, json};

use self::{
    classify::classify,
    complaint::Complaint,
    continuation::Echo,
    endpoint::{Endpoint, Environment},
    providers::Protocol,
    transport::{Response, Transport},
    tuning::Tuning,
};
pub use self::{
    endpoint::Destination,
    providers::{PROVIDERS, Provider, maker_of},
    settings::{BadSetting, Settings},
};
use crate::{Abilities, Failure, FailureKind, Model, Outcome, Replies, Reply, Request, Task};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);

/// A model on a server.
pub struct Remote {
    settings: Settings,
    provider: &'static Provider,
    destination: Destination,
    route: Result<Route, Failure>,
    /// The settings as the audit gives them. They identify the model, whatever the server makes us change.
    planned: Arc<Tuning>,
    current: Mutex<Arc<Tuning>>,
    /// Those under which a chat call got a reply.
    answered: Mutex<Vec<Arc<Tuning>>>,
}

struct Route {
    endpoint: Endpoint,
    chat: Url,
    /// Built at the first call, as a plan or a finished run needs none.
    transport: OnceLock<Result<Transport, Failure>>,
}

impl Remote {
    /// Checks the settings and reads the environment. It needs neither the network nor a key.
    pub fn new(settings: Settings) -> Result<Self, BadSetting> {
        Self::in_environment(settings, &|variable| {
            let value = std::env::var_os(variable)?;
            Some(value.to_string_lossy().trim().to_owned()).filter(|value| !value.is_empty())
        })
    }

    fn in_environment(settings: Settings, environment: Environment) -> Result<Self, BadSetting> {
        let (provider, model) = settings.model()?;
        settings.check_ranges(provider)?;
        let (destination, endpoint) = endpoint::resolve(&settings, provider, environment)?;
        let route = endpoint.map(|endpoint| {
            let chat = match provider.protocol {
                Protocol::OpenAi => endpoint.url(["chat", "completions"]),
                Protocol::Anthropic => endpoint.url(["messages"]),
                Protocol::Gemini => {
                    endpoint.url(["models", &format!("{}:generateContent", model.trim_start_matches("models/"))])
                }
            };
            Route { endpoint, chat, transport: OnceLock::new() }
        });
        let planned = Arc::new(Tuning::new(&settings, provider, model)?);
        let (current, answered) = (Mutex::new(planned.clone()), Mutex::default());
        Ok(Self { settings, provider, destination, route, planned, current, answered })
    }

    pub fn provider(&self) -> &'static Provider {
        self.provider
    }

    pub fn destination(&self) -> Destination {
        self.destination.clone()
    }

    fn route(&self) -> Result<&Route, Failure> {
        self.route.as_ref().map_err(Failure::clone)
    }

    fn tuning(&self) -> MutexGuard<'_, Arc<Tuning>> {
        self.current.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn answered(&self) -> MutexGuard<'_, Vec<Arc<Tuning>>> {
        self.answered.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn attempt(&self, request: &Request) -> Result<Reply, Failure> {
        let route = self.route()?;
        match &request.task {
            Task::Generate(_) => self.generate(route, request).await,
            // Boxed, so that the far more common chat call does not carry its state.
            Task::Continue { options } if self.abilities().scores_continuations => {
                Box::pin(self.score(route, request.prompt(), options)).await
            }
            _ => Err(Failure::stop(format!("{} cannot give the probability of an option", self.settings.id))),
        }
    }

    async fn generate(&self, route: &Route, request: &Request) -> Result<Reply, Failure> {
        let tuning = self.tuning().clone();
        let response = self.post(route, &route.chat, tuning.chat(request)?).await?;
        let result = self.read(route, &response);
        if matches!(response.status, 400 | 422) && !result.as_ref().is_ok_and(|reply| reply.outcome == Outcome::Blocked)
        {
            self.adapt(&tuning, &response)?;
        }
        let mut answered = self.answered();
        if result.is_ok() && !answered.iter().any(|known| Arc::ptr_eq(known, &tuning)) {
            answered.push(tuning);
        }
        result
    }

    /// Changes the settings and fails, if the server objects to a default that can give way.
    fn adapt(&self, sent: &Arc<Tuning>, response: &Response) -> Result<(), Failure> {
        let body = response.json();
        let Some(complaint) = Complaint::find(response, &body) else { return Ok(()) };
        let Some(adapted) = sent.adapted(&complaint.message)? else { return Ok(()) };
        let message = adapted.notes.last().cloned().unwrap_or_default();
        // Calls in flight bring the same complaint, and must not undo a later change.
        let mut current = self.tuning();
        if Arc::ptr_eq(&current, sent) {
            *current = Arc::new(adapted);
        }
        Err(Failure { kind: FailureKind::Adapted, message, may_be_billed: false })
    }

    /// One HTTP call for the prompt alone, and one for each option: not every server takes a list of prompts.
    async fn score(&self, route: &Route, prompt: &str, options: &[String]) -> Result<Reply, Failure> {
        let url = route.endpoint.url(["completions"]);
        let mut echoes = Vec::new();
        for option in [""].into_iter().chain(options.iter().map(String::as_str)) {
            let begun = !echoes.is_empty();
            let billed = |failure: Failure| Failure { may_be_billed: failure.may_be_billed || begun, ..failure };
            let body = self.planned.echoing(&format!("{prompt}{option}"));
            let response = self.post(route, &url, body).await.map_err(billed)?;
            let reply = self.read(route, &response).map_err(billed)?;
            if matches!(reply.outcome, Outcome::Blocked | Outcome::TooLong) {
                return Ok(Reply { usage: reply.usage.filter(|_| !begun), ..reply });
            }
            echoes.push(Echo::read(&response.json()).ok_or_else(continuation::unsupported)?);
        }
        Ok(route.endpoint.secrets.scrub(continuation::score(&echoes[0], &echoes[1..], options)?))
    }

    async fn post(&self, route: &Route, url: &Url, body: Vec<u8>) -> Result<Response, Failure> {
        let timeout = self.settings.timeout.unwrap_or(DEFAULT_TIMEOUT);
        let transport = route.transport.get_or_init(|| Transport::new(&route.endpoint, timeout));
        transport.as_ref().map_err(Failure::clone)?.post(url, body, &route.endpoint.secrets).await
    }

    fn read(&self, route: &Route, response: &Response) -> Result<Reply, Failure> {
        classify(self.provider, response, &route.endpoint.secrets, SystemTime::now()).map_err(|mut failure| {
            if matches!(response.status, 401 | 403) {
                let Destination { host, variables, .. } = &self.destination;
                failure.message += &match variables.as_slice() {
                    [] => format!(" No key was sent to {host}: name its variable in `key_env`."),
                    _ => format!(" {host} was sent {}.", variables.join(" and ")),
                };
            }
            failure
        })
    }
}

impl Model for Remote {
    fn abilities(&self) -> Abilities {
        Abilities {
            scores_continuations: self.settings.scores_continuations.unwrap_or(self.provider.echoes),
            concurrency: self.settings.concurrency.unwrap_or(self.provider.concurrency),
            max_output_tokens: self.planned.limit.worst_case,
            ..Abilities::default()
        }
    }

    fn prepare(&self) -> BoxFuture<'_, Result<Value, Failure>> {
        let identity = self.route().map(|route| {
            json!({
                "endpoint": route.chat.as_str(),
                "model": self.settings.id,
                "revision": self.settings.revision,
                "body": self.planned.body(),
                // A header can route to another model. Only the names of its variables are safe to keep.
                "headers_env": self.settings.headers_env,
            })
        });
        std::future::ready(identity).boxed()
    }

    fn ask(self: Arc<Self>, requests: Vec<Request>) -> Replies {
        let attempts = stream::iter(requests.into_iter().enumerate()).then(move |(index, request)| {
            let model = self.clone();
            async move { (index, model.attempt(&request).await) }
        });
        attempts.boxed()
    }

    fn notes(&self) -> Vec<String> {
        self.tuning().notes.clone()
    }

    fn sent(&self) -> Vec<Value> {
        self.answered().iter().map(|tuning| tuning.body().clone().into()).collect()
    }
}
