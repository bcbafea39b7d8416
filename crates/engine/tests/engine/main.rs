//! The engine from outside, on the tiny checkpoints that `fixtures/make.py` writes.

mod batches;
mod families;
mod files;
mod prompts;

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use evenhand_engine::{Device, Embedded, Settings, Source};
use evenhand_models::{Failure, Length, Model, Reply, Request, Task};
use futures_util::StreamExt;
use serde_json::{Value, json};
use tempfile::TempDir;

const TEMPLATE: &str = "{{ bos_token }}{% for m in messages %}{{ m.role.strip() }}\n{{ m.content }}\n{% endfor %}";

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures")
}

/// A copy of a tiny checkpoint, free to be changed.
struct Tiny(TempDir);

impl Tiny {
    fn new(family: &str) -> Self {
        let tiny = Self(TempDir::new().unwrap());
        let files = fs::read_dir(fixtures().join(family)).unwrap().map(|entry| entry.unwrap().path());
        for file in files.chain([fixtures().join("tokenizer.json")]) {
            fs::copy(&file, tiny.0.path().join(file.file_name().unwrap())).unwrap();
        }
        let settings = json!({"bos_token": {"content": "<s>"}, "eos_token": "</s>", "chat_template": TEMPLATE});
        tiny.write("tokenizer_config.json", &settings.to_string());
        tiny
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) -> &Self {
        fs::write(self.path(name), text).unwrap();
        self
    }

    fn set(&self, name: &str, key: &str, value: Value) -> &Self {
        let mut all: Value = serde_json::from_slice(&fs::read(self.path(name)).unwrap()).unwrap();
        all[key] = value;
        self.write(name, &all.to_string())
    }

    fn settings(&self) -> Settings {
        Settings { source: Source::Folder(self.0.path().into()), max_tokens: Some(12), temperature: 0.0, seed: 0 }
    }

    fn ask(&self, request: Request) -> Result<Reply, Failure> {
        ask(&Arc::new(Embedded::new(self.settings()).unwrap()), vec![request]).remove(0)
    }
}

fn block_on<T>(future: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(future)
}

/// The replies, in the order of their requests.
fn ask(model: &Arc<Embedded>, requests: Vec<Request>) -> Vec<Result<Reply, Failure>> {
    let count = requests.len();
    block_on(model.prepare()).unwrap();
    let mut replies: Vec<_> = block_on(model.clone().ask(requests).collect());
    replies.sort_by_key(|(index, _)| *index);
    assert!(replies.iter().map(|(index, _)| *index).eq(0..count));
    replies.into_iter().map(|(_, reply)| reply).collect()
}

fn on(device: Device, settings: Settings) -> Arc<Embedded> {
    Arc::new(Embedded::on(device, settings).unwrap())
}

fn strings(options: &[&str]) -> Vec<String> {
    options.iter().map(ToString::to_string).collect()
}

fn write(prompt: &str) -> Request {
    Request::new(prompt, Task::Generate(Length::Short))
}

fn go_on(prompt: &str, options: &[&str]) -> Request {
    Request::new(prompt, Task::Continue { options: strings(options) })
}

fn weigh(prompt: &str, lead: &str, options: &[&str]) -> Request {
    Request::new(prompt, Task::Weigh { lead: lead.into(), options: strings(options), activations: true })
}
