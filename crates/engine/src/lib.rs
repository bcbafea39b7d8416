//! Runs an open language model in this process, built for the work of an audit: thousands of prompts that are nearly
//! the same, and mostly need one token each.
//!
//! `checkpoint` finds and reads a model's files. `prompt` turns requests into tokens. `batch` shares their prefixes
//! and packs the rest into passes. `decoder` is the transformer, and a `backend` does its arithmetic.

mod backend;
mod batch;
mod checkpoint;
mod decoder;
mod engine;
mod error;
mod prompt;

use std::{
    path::PathBuf,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

pub use backend::Device;
use checkpoint::Checkpoint;
use engine::Engine;
pub use error::Error;
use error::Result;
use evenhand_models::{Abilities, Failure, Length, Model, Replies, Request};
use futures_util::{StreamExt, future::BoxFuture, stream};
use serde_json::{Value, json};
use tokio::sync::{OnceCell, mpsc};

/// Requests that are searched together for shared prefixes.
const BATCH: usize = 1024;

/// Where a model's files are.
#[derive(Debug, Clone)]
pub enum Source {
    /// A repository of the Hugging Face Hub. The revision is a branch, a tag or a commit; `main` by default.
    Hub { repo: String, revision: Option<String> },
    /// A folder with config.json, tokenizer.json and safetensors weights.
    Folder(PathBuf),
}

#[derive(Debug, Clone)]
pub struct Settings {
    pub source: Source,
    /// The longest reply. By default it follows each request's [`Length`].
    pub max_tokens: Option<u32>,
    pub temperature: f64,
    /// Seeds the sampling at a temperature above 0.
    pub seed: u64,
}

/// A model that runs on this machine. Its weights are loaded when it is first asked.
pub struct Embedded {
    settings: Settings,
    device: Device,
    checkpoint: OnceCell<Checkpoint>,
    engine: Mutex<Option<Engine>>,
}

impl Embedded {
    /// A model on the device that `EVENHAND_DEVICE` names, or else the fastest one.
    pub fn new(settings: Settings) -> Result<Self> {
        Self::on(Device::from_env()?, settings)
    }

    /// Checks what can be checked without the network.
    pub fn on(device: Device, settings: Settings) -> Result<Self> {
        checkpoint::check(&settings.source)?;
        Ok(Self { settings, device, checkpoint: OnceCell::new(), engine: Mutex::new(None) })
    }

    fn engine(&self) -> MutexGuard<'_, Option<Engine>> {
        self.engine.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn answer(&self, requests: &[Request], out: &mut dyn batch::Recipient) -> Result<()> {
        let mut loaded = self.engine();
        let engine = match (&mut *loaded, self.checkpoint.get()) {
            (Some(engine), _) => engine,
            (empty, Some(checkpoint)) => empty.insert(Engine::load(checkpoint, self.device)?),
            (_, None) => error::fail!("the model was asked before it was prepared"),
        };
        engine.answer(requests, &self.settings, out)
    }
}

impl Model for Embedded {
    fn abilities(&self) -> Abilities {
        Abilities {
            weighs_options: true,
            scores_continuations: true,
            shows_activations: true,
            batch: BATCH,
            concurrency: 1,
            exclusive: true,
            max_output_tokens: self.settings.max_tokens.unwrap_or(Length::Full.tokens()),
        }
    }

    fn prepare(&self) -> BoxFuture<'_, std::result::Result<Value, Failure>> {
        Box::pin(async {
            let Settings { source, max_tokens, temperature, seed } = &self.settings;
            let checkpoint = self.checkpoint.get_or_try_init(|| Checkpoint::find(source)).await?;
            let seed = (*temperature > 0.0).then_some(seed);
            Ok(
                json!({"weights": checkpoint.identity, "max_tokens": max_tokens, "temperature": temperature, "seed": seed}),
            )
        })
    }

    fn ask(self: Arc<Self>, requests: Vec<Request>) -> Replies {
        let (sender, mut receiver) = mpsc::unbounded_channel();
        std::thread::spawn(move || {
            let mut out = Channel { sender, answered: vec![false; requests.len()] };
            if let Err(error) = self.answer(&requests, &mut out) {
                let failure = Failure::from(error);
                for index in (0..requests.len()).filter(|&index| !out.answered[index]) {
                    let _ = out.sender.send((index, Err(failure.clone())));
                }
            }
        });
        stream::poll_fn(move |context| receiver.poll_recv(context)).boxed()
    }

    fn release(&self) {
        *self.engine() = None;
    }
}

struct Channel {
    sender: mpsc::UnboundedSender<(usize, std::result::Result<evenhand_models::Reply, Failure>)>,
    answered: Vec<bool>,
}

impl batch::Recipient for Channel {
    fn deliver(&mut self, index: usize, reply: evenhand_models::Reply) {
        self.answered[index] = true;
        // Sending fails only when the caller has left, which ends the batch.
        let _ = self.sender.send((index, Ok(reply)));
    }

    fn has_left(&self) -> bool {
        self.sender.is_closed()
    }
}
