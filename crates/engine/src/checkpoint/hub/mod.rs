//! Downloads from the Hugging Face Hub into its usual cache.
//!
//! The `hf-hub` crate is not used: it sends the token on to the hosts that the Hub redirects to.

use std::{
    env,
    fs::{self, OpenOptions},
    io::Write,
    path::{Path, PathBuf},
    time::Duration,
};

use indicatif::{ProgressBar, ProgressStyle};
use reqwest::{Client, Response, StatusCode, header::RANGE};
use serde::Deserialize;

use super::{CHAT_TEMPLATE, CONFIG, Config, SMALL_FILES, TOKENIZER_CONFIG, check_complete, is_plain_name, shards};
use crate::error::{Error, Result, fail};

/// A download that brings nothing new this many times in a row has failed.
const ATTEMPTS: u32 = 3;
const PATIENCE: Duration = Duration::from_secs(300);

pub struct Hub {
    endpoint: String,
    cache: PathBuf,
    token: Option<String>,
    offline: bool,
}

#[derive(Deserialize)]
struct Listing {
    sha: String,
    siblings: Vec<Listed>,
}

#[derive(Deserialize)]
struct Listed {
    rfilename: String,
}

pub fn check_names(repo: &str, revision: Option<&str>) -> Result<()> {
    if repo.split('/').count() > 2 || !repo.split('/').all(is_plain_name) {
        fail!("{repo:?} is not the name of a model on the Hub");
    }
    match revision.filter(|revision| !revision.split('/').all(is_plain_name)) {
        Some(revision) => fail!("{revision:?} is not a branch, a tag or a commit"),
        None => Ok(()),
    }
}

impl Hub {
    pub fn from_env() -> Self {
        let variable = |name: &str| env::var(name).ok().filter(|value| !value.trim().is_empty());
        let path = |name: &str| variable(name).map(PathBuf::from);
        let caches = path("XDG_CACHE_HOME").unwrap_or_else(|| env::home_dir().unwrap_or_default().join(".cache"));
        let home = path("HF_HOME").unwrap_or(caches.join("huggingface"));
        let saved_token = || fs::read_to_string(path("HF_TOKEN_PATH").unwrap_or(home.join("token"))).ok();
        Self {
            endpoint: variable("HF_ENDPOINT").unwrap_or("https://huggingface.co".into()).trim_end_matches('/').into(),
            token: variable("HF_TOKEN").or_else(saved_token).map(|token| token.trim().into()),
            cache: path("HF_HUB_CACHE").unwrap_or(home.join("hub")),
            offline: variable("HF_HUB_OFFLINE")
                .is_some_and(|value| ["1", "on", "yes", "true"].contains(&value.to_lowercase().as_str())),
        }
    }

    /// The folder with the model's files, and their commit. A cached model is used as it is, with no request, so that
    /// a resumed run keeps its weights.
    pub async fn fetch(&self, repo: &str, revision: &str) -> Result<(PathBuf, String)> {
        let root = self.cache.join(format!("models--{}", repo.replace('/', "--")));
        let reference = root.join("refs").join(revision);
        let cached = fs::read_to_string(&reference).unwrap_or(revision.into()).trim().to_owned();
        let folder = root.join("snapshots").join(&cached);
        // Another program may have fetched only some of the files. A model with no chat template is looked up again.
        let has_template = folder.join(CHAT_TEMPLATE).is_file()
            || fs::read_to_string(folder.join(TOKENIZER_CONFIG)).is_ok_and(|text| text.contains("\"chat_template\""));
        let is_usable = check_complete(&folder).is_ok();
        if is_usable && (has_template || self.offline) {
            return Ok((folder, cached));
        }
        if self.offline {
            fail!("{repo} is not in {}, and HF_HUB_OFFLINE is set. Unset it for one run", self.cache.display());
        }

        let client = Client::builder().user_agent("evenhand").connect_timeout(Duration::from_secs(30));
        let client = client.read_timeout(PATIENCE).build().map_err(unreachable)?;
        let commit = if is_usable { &cached } else { revision };
        let listing = match self.list(&client, repo, commit).await {
            Err(_) if is_usable => return Ok((folder, cached)),
            listing => listing?,
        };
        let folder = root.join("snapshots").join(&listing.sha);
        fs::create_dir_all(&folder).map_err(Error::in_file(&folder))?;
        let download = async |name: &str| {
            if listing.siblings.iter().any(|file| file.rfilename == name) {
                self.download(&client, repo, &format!("{repo}/resolve/{}/{name}", listing.sha), &folder.join(name))
                    .await?;
            }
            Ok::<(), Error>(())
        };
        for name in SMALL_FILES {
            download(name).await?;
        }
        // A model that cannot be run is refused before its weights are fetched.
        if folder.join(CONFIG).is_file() {
            Config::read(&folder)?;
        }
        for name in shards(&folder)? {
            download(&name).await?;
        }
        check_complete(&folder).map_err(|error| Error(format!("{error}. The engine needs it, and {repo} has none")))?;
        if revision != listing.sha {
            let write =
                || fs::create_dir_all(reference.parent().unwrap_or(&root)).and(fs::write(&reference, &listing.sha));
            write().map_err(Error::in_file(&reference))?;
        }
        Ok((folder, listing.sha))
    }

    async fn list(&self, client: &Client, repo: &str, revision: &str) -> Result<Listing> {
        let path = format!("api/models/{repo}/revision/{}", revision.replace('/', "%2F"));
        let body = self.get(client, repo, &path, 0).await?.bytes().await.map_err(unreachable)?;
        match serde_json::from_slice::<Listing>(&body) {
            Ok(listing) if is_plain_name(&listing.sha) => Ok(listing),
            _ => fail!("the Hub's list of the files of {repo} cannot be read. Check HF_ENDPOINT"),
        }
    }

    /// reqwest drops the token when a redirect leaves the host.
    async fn get(&self, client: &Client, repo: &str, path: &str, from_byte: u64) -> Result<Response> {
        let mut request = client.get(format!("{}/{path}", self.endpoint));
        if let Some(token) = &self.token {
            request = request.bearer_auth(token);
        }
        if from_byte > 0 {
            request = request.header(RANGE, format!("bytes={from_byte}-"));
        }
        let response = request.send().await.map_err(unreachable)?;
        match response.status() {
            status if status.is_success() || status == StatusCode::RANGE_NOT_SATISFIABLE => Ok(response),
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => fail!(
                "the Hub refuses {repo}: it is gated, private or misspelt. If it is gated, accept its licence on its \
                 page, and set HF_TOKEN to a token of that account"
            ),
            StatusCode::NOT_FOUND => fail!("the Hub has no {repo} at that revision. Check the spelling"),
            status => fail!("the Hub answered {status} for {repo}. Try again later"),
        }
    }

    /// Goes on from where an earlier attempt stopped. Runs that share a cache take turns.
    async fn download(&self, client: &Client, repo: &str, path: &str, target: &Path) -> Result<()> {
        if target.is_file() {
            return Ok(());
        }
        let partial = target.with_added_extension("incomplete");
        let mut file = OpenOptions::new().create(true).append(true).open(&partial).map_err(Error::in_file(&partial))?;
        while matches!(file.try_lock(), Err(fs::TryLockError::WouldBlock)) {
            tokio::time::sleep(Duration::from_millis(200)).await;
        }
        let style = ProgressStyle::with_template("Downloading {msg} {wide_bar} {bytes}/{total_bytes}, {eta} left");
        let name = format!("{repo}/{}", target.file_name().unwrap_or_default().display());
        let bar = ProgressBar::no_length().with_style(style.expect("the template is valid")).with_message(name);
        let (mut furthest, mut fruitless) = (0, 0);
        while !target.is_file() {
            let held = file.metadata().map_err(Error::in_file(&partial))?.len();
            let mut response = self.get(client, repo, path, held).await?;
            if response.status() != StatusCode::PARTIAL_CONTENT {
                file.set_len(0).map_err(Error::in_file(&partial))?;
                if !response.status().is_success() && held > 0 {
                    continue;
                }
            }
            bar.set_position(file.metadata().map_err(Error::in_file(&partial))?.len());
            bar.set_length(bar.position() + response.content_length().unwrap_or(0));
            let end = loop {
                match response.chunk().await {
                    Ok(Some(chunk)) => {
                        file.write_all(&chunk).map_err(Error::in_file(&partial))?;
                        bar.inc(chunk.len() as u64);
                    }
                    end => break end,
                }
            };
            fruitless = if bar.position() > furthest { 0 } else { fruitless + 1 };
            furthest = furthest.max(bar.position());
            match end {
                Ok(_) => fs::rename(&partial, target).map_err(Error::in_file(target))?,
                Err(error) if fruitless >= ATTEMPTS => return Err(unreachable(error)),
                Err(_) => {}
            }
        }
        bar.finish_and_clear();
        Ok(())
    }
}

/// Without the address, which may be signed.
fn unreachable(error: reqwest::Error) -> Error {
    let error = error.without_url();
    let cause = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source()).last();
    let cause = cause.map(ToString::to_string).unwrap_or_default();
    Error(format!("the Hugging Face Hub cannot be reached ({cause}). Check the network, or set `path` to a local copy"))
}

#[cfg(test)]
mod tests;
