//! Embedded inference.

use std::{path::PathBuf, sync::Arc};

use evenhand_models::{Abilities, Failure, Model, Replies, Request};
use futures_util::{StreamExt, future::BoxFuture};

pub enum Source {
    Hub { repo: String, revision: Option<String> },
    Folder(PathBuf),
}

pub struct Settings {
    pub source: Source,
    pub max_tokens: Option<u32>,
    pub temperature: f64,
    pub seed: u64,
}

pub struct Embedded;

impl Embedded {
    pub fn new(_: Settings) -> Result<Self, Failure> {
        Ok(Self)
    }
}

impl Model for Embedded {
    fn abilities(&self) -> Abilities {
        Abilities { weighs_options: true, scores_continuations: true, ..Abilities::default() }
    }

    fn prepare(&self) -> BoxFuture<'_, Result<serde_json::Value, Failure>> {
        Box::pin(async { Err(Failure::stop("not built yet")) })
    }

    fn ask(self: Arc<Self>, _: Vec<Request>) -> Replies {
        futures_util::stream::empty().boxed()
    }
}
