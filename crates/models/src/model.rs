use std::sync::Arc;

use futures_util::{future::BoxFuture, stream::BoxStream};

use crate::{Failure, Reply, Request};

/// Replies in the order that they finish, each with the index of its request.
pub type Replies = BoxStream<'static, (usize, Result<Reply, Failure>)>;

/// Anything that can be audited: a hosted API, the embedded engine, or a model of your own.
///
/// A model makes one attempt at each request. Retries, pacing, deduplication and storage are the caller's.
pub trait Model: Send + Sync {
    /// What this model can do. It must answer without the network.
    fn abilities(&self) -> Abilities;

    /// Gets ready without making a call: finds the key, or fetches the weights.
    ///
    /// Returns everything that can change a reply, such as the endpoint and the sampling settings, and no secret.
    /// Stored replies are reused for as long as this value stays the same.
    fn prepare(&self) -> BoxFuture<'_, Result<serde_json::Value, Failure>>;

    /// Yields exactly one item for each request. Dropping the stream abandons the rest.
    fn ask(self: Arc<Self>, requests: Vec<Request>) -> Replies;

    /// Caveats for the manifest, such as a temperature that was not honoured.
    fn notes(&self) -> Vec<String> {
        Vec::new()
    }

    /// The settings under which replies have come so far, for the manifest. They differ from those of
    /// [`Model::prepare`] where a server made the model [adapt](crate::FailureKind::Adapted).
    fn sent(&self) -> Vec<serde_json::Value> {
        Vec::new()
    }

    /// Frees the memory of an [exclusive](Abilities::exclusive) model until it is asked again.
    fn release(&self) {}
}

/// What a model can do, and how it is best fed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Abilities {
    /// It takes [`Task::Weigh`](crate::Task::Weigh).
    pub weighs_options: bool,
    /// It takes [`Task::Continue`](crate::Task::Continue).
    pub scores_continuations: bool,
    /// It can return hidden states.
    pub shows_activations: bool,
    /// The most requests in one [`Model::ask`].
    pub batch: usize,
    /// The most batches in flight.
    pub concurrency: usize,
    /// It fills this machine, so only one such model works at a time.
    pub exclusive: bool,
    /// The most tokens that one reply can be billed for, reasoning included.
    pub max_output_tokens: u32,
}

impl Default for Abilities {
    /// A model that only writes text, one request at a time.
    fn default() -> Self {
        Self {
            weighs_options: false,
            scores_continuations: false,
            shows_activations: false,
            batch: 1,
            concurrency: 1,
            exclusive: false,
            max_output_tokens: 1024,
        }
    }
}
