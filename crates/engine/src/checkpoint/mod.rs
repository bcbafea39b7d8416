//! A model's files: where they are, and what they say.

mod config;
mod hub;
mod rope;
mod weights;

use std::{
    collections::{BTreeMap, BTreeSet},
    fs::{self, File},
    path::{Path, PathBuf},
};

pub use config::{Config, Family};
use serde::{Deserialize, de::DeserializeOwned};
pub use weights::{Table, Weights};

use crate::{
    Source,
    error::{Error, Result, fail},
};

pub const CONFIG: &str = "config.json";
pub const TOKENIZER: &str = "tokenizer.json";
pub const TOKENIZER_CONFIG: &str = "tokenizer_config.json";
pub const GENERATION_CONFIG: &str = "generation_config.json";
pub const CHAT_TEMPLATE: &str = "chat_template.jinja";
const WEIGHTS: &str = "model.safetensors";
const WEIGHTS_INDEX: &str = "model.safetensors.index.json";
/// Every file that is read, but for the weights themselves.
const SMALL_FILES: [&str; 6] = [CONFIG, TOKENIZER, TOKENIZER_CONFIG, GENERATION_CONFIG, CHAT_TEMPLATE, WEIGHTS_INDEX];

pub struct Checkpoint {
    pub folder: PathBuf,
    pub config: Config,
    /// The Hub's commit, or a hash of the folder's files.
    pub identity: String,
}

impl Checkpoint {
    /// Downloads what is missing.
    pub async fn find(source: &Source) -> Result<Self> {
        let (folder, identity) = match source {
            Source::Folder(folder) => (folder.clone(), format!("blake3:{}", hash(folder)?)),
            Source::Hub { repo, revision } => {
                let (folder, commit) = hub::Hub::from_env().fetch(repo, revision.as_deref().unwrap_or("main")).await?;
                (folder, format!("{repo}@{commit}"))
            }
        };
        Ok(Self { config: Config::read(&folder)?, folder, identity })
    }
}

/// What can be known without the network: that a name is well formed, or that a folder holds a model that can be run.
pub fn check(source: &Source) -> Result<()> {
    match source {
        Source::Hub { repo, revision } => hub::check_names(repo, revision.as_deref()),
        Source::Folder(folder) => check_complete(folder).and_then(|()| Config::read(folder).map(drop)),
    }
}

fn check_complete(folder: &Path) -> Result<()> {
    let mut needed = [CONFIG, TOKENIZER].map(String::from).into_iter().chain(shards(folder)?);
    match needed.find(|name| !folder.join(name).is_file()) {
        Some(name) => fail!("{} has no {name}", folder.display()),
        None => Ok(()),
    }
}

/// The names of the files that hold the weights.
fn shards(folder: &Path) -> Result<BTreeSet<String>> {
    #[derive(Deserialize)]
    struct Index {
        weight_map: BTreeMap<String, String>,
    }
    let path = folder.join(WEIGHTS_INDEX);
    if !path.is_file() || folder.join(WEIGHTS).is_file() {
        return Ok([WEIGHTS.into()].into());
    }
    let names: BTreeSet<String> = read_json::<Index>(&path)?.weight_map.into_values().collect();
    match names.iter().find(|name| !is_plain_name(name)) {
        Some(name) => fail!("{}: the shard {name:?} is not a file of this folder", path.display()),
        None => Ok(names),
    }
}

/// Safe as one part of a path or a URL.
fn is_plain_name(name: &str) -> bool {
    !name.is_empty() && !name.starts_with('.') && name.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
}

/// Contents, not dates, so that a copy on another machine is the same model and a retrained one is not.
fn hash(folder: &Path) -> Result<blake3::Hash> {
    let mut hasher = blake3::Hasher::new();
    for name in SMALL_FILES.map(String::from).into_iter().chain(shards(folder)?) {
        let path = folder.join(&name);
        if path.is_file() {
            hasher.update(name.as_bytes());
            File::open(&path).and_then(|file| hasher.update_reader(file).map(drop)).map_err(Error::in_file(&path))?;
        }
    }
    Ok(hasher.finalize())
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    serde_json::from_slice(&fs::read(path).map_err(Error::in_file(path))?).map_err(Error::in_file(path))
}

/// A JSON file that a model may lack.
pub fn read_optional<T: DeserializeOwned + Default>(path: &Path) -> Result<T> {
    if path.is_file() { read_json(path) } else { Ok(T::default()) }
}
