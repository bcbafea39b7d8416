//! The `[models.NAME]` tables.

use std::{collections::BTreeMap, ops::RangeInclusive, sync::Arc, time::Duration};

use evenhand_engine::{Embedded, Source};
use evenhand_models::{
    Model, Usage,
    remote::{self, Destination, Remote},
};
use serde::{Deserialize, Serialize};
use toml::Spanned;

use super::CustomModels;
use crate::{
    Result,
    error::Place,
    input::{Document, read_text},
    summary::ModelLabel,
    text::suggest,
};

const DEFAULT_RETRIES: u32 = 6;

/// A model of the audit, ready to be prepared.
pub struct Entry {
    pub label: ModelLabel,
    pub model: Arc<dyn Model>,
    pub system: Option<String>,
    /// Zero for an embedded model. `None` is unknown, which is not free.
    pub price: Option<Price>,
    /// Its calls are known to cost money.
    pub paid: bool,
    pub retries: u32,
    /// Where a hosted model's secrets go.
    pub destination: Option<Destination>,
    pub place: Place,
}

/// US dollars per million tokens.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Price {
    pub input: f64,
    pub output: f64,
}

impl Price {
    pub fn of(self, usage: Usage) -> f64 {
        (usage.input as f64 * self.input + usage.output as f64 * self.output) / 1e6
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    id: Spanned<String>,
    origin: Option<String>,
    maker: Option<String>,
    price: Option<Spanned<Price>>,
    system: Option<String>,
    system_file: Option<Spanned<String>>,
    max_tokens: Option<Spanned<u32>>,
    temperature: Option<Spanned<f64>>,
    revision: Option<Spanned<String>>,
    retries: Option<Spanned<u32>>,
    path: Option<Spanned<String>>,
    url: Option<Spanned<String>>,
    key_env: Option<Spanned<String>>,
    concurrency: Option<Spanned<u32>>,
    headers_env: Option<Spanned<BTreeMap<String, String>>>,
    extra_body: Option<Spanned<serde_json::Map<String, serde_json::Value>>>,
    timeout: Option<Spanned<f64>>,
    scores_continuations: Option<Spanned<bool>>,
}

pub fn read_all(document: &Document, seed: u64, custom: &CustomModels) -> Result<BTreeMap<String, Entry>> {
    let tables: BTreeMap<Spanned<String>, Table> = document.optional("models")?.unwrap_or_default();
    document.check_ids("model", tables.keys())?;
    tables.into_iter().map(|(name, table)| Ok((name.into_inner(), table.entry(document, seed, custom)?))).collect()
}

fn value<T: Clone>(setting: &Option<Spanned<T>>) -> Option<T> {
    setting.as_ref().map(|setting| setting.get_ref().clone())
}

impl Table {
    fn entry(self, document: &Document, seed: u64, custom: &CustomModels) -> Result<Entry> {
        self.check_ranges(document)?;
        let (id, place) = (self.id.get_ref().trim(), document.at(&self.id));
        let (mut price, mut paid, mut destination) = (value(&self.price), false, None);
        let model: Arc<dyn Model> = match id.split_once('/') {
            Some(("hf", repo)) => {
                self.allow_only(document, "an embedded", &["path", "max_tokens", "temperature", "revision"])?;
                price = price.or(Some(Price::default()));
                Arc::new(self.embedded(document, repo, seed)?)
            }
            Some(("custom", name)) => {
                self.allow_only(document, "a custom", &[])?;
                let unknown =
                    || place.error(format!("no custom model `{name}` was given"), suggest(name, custom.keys()));
                custom.get(name).ok_or_else(unknown)?.clone()
            }
            _ => {
                if let Some(path) = &self.path {
                    return Err(document.at(path).error("`path` is for embedded models", "start the id with `hf/`"));
                }
                let remote = self.remote(document, id)?;
                (paid, destination) = (remote.provider().paid, Some(remote.destination()));
                Arc::new(remote)
            }
        };
        let tidy = |label: &Option<String>| {
            label.as_deref().map(str::trim).filter(|label| !label.is_empty()).map(String::from)
        };
        // Beside a `url`, the id's prefix names only a protocol.
        let telling = if self.url.is_some() { id.trim_start_matches(|c| c != '/') } else { id };
        let maker = tidy(&self.maker).or_else(|| remote::maker_of(telling).map(String::from));
        Ok(Entry {
            label: ModelLabel { id: Some(id.into()), origin: tidy(&self.origin), maker },
            model,
            system: self.system(document)?,
            price,
            paid: price.map_or(paid, |price| price != Price::default()),
            retries: value(&self.retries).unwrap_or(DEFAULT_RETRIES),
            destination,
            place,
        })
    }

    fn embedded(&self, document: &Document, repo: &str, seed: u64) -> Result<Embedded> {
        let source = match &self.path {
            Some(path) => Source::Folder(document.beside(path.get_ref())),
            None => Source::Hub { repo: repo.into(), revision: value(&self.revision) },
        };
        let temperature = value(&self.temperature).unwrap_or(0.0);
        let settings = evenhand_engine::Settings { source, max_tokens: value(&self.max_tokens), temperature, seed };
        Embedded::new(settings).map_err(|error| {
            let help = "name a Hub model, as in id = \"hf/allenai/OLMo-2-0425-1B-Instruct\", or set `path` to a \
                        folder with config.json, tokenizer.json and safetensors weights";
            document.at(self.path.as_ref().unwrap_or(&self.id)).error(error.to_string(), help)
        })
    }

    fn remote(&self, document: &Document, id: &str) -> Result<Remote> {
        let settings = remote::Settings {
            id: id.into(),
            url: value(&self.url),
            key_env: value(&self.key_env),
            headers_env: value(&self.headers_env).unwrap_or_default(),
            extra_body: value(&self.extra_body).unwrap_or_default(),
            max_tokens: value(&self.max_tokens),
            temperature: value(&self.temperature),
            revision: value(&self.revision),
            timeout: value(&self.timeout).map(Duration::from_secs_f64),
            concurrency: value(&self.concurrency).map(|calls| calls as usize),
            scores_continuations: value(&self.scores_continuations),
        };
        Remote::new(settings).map_err(|bad| {
            let place = self.settings(document).find(|(key, _)| *key == bad.key).map(|(_, place)| place);
            place.unwrap_or_else(|| document.at(&self.id)).error(bad.message, bad.help)
        })
    }

    fn system(&self, document: &Document) -> Result<Option<String>> {
        let text = match (&self.system, &self.system_file) {
            (Some(_), Some(file)) => {
                return Err(document.at(file).error("`system` and `system_file` are both set", "keep one of them"));
            }
            (None, Some(file)) => Some(read_text(&document.file(file)?)?.replace("\r\n", "\n").trim().to_owned()),
            (text, None) => text.clone(),
        };
        Ok(text.filter(|text| !text.is_empty()))
    }

    /// The settings given that only some kinds of model take.
    fn settings(&self, document: &Document) -> impl Iterator<Item = (&'static str, Place)> {
        macro_rules! places {
            ($($key:ident),*) => { [$(self.$key.as_ref().map(|value| (stringify!($key), document.at(value)))),*] };
        }
        let hosted = places![url, key_env, concurrency, headers_env, extra_body, timeout, scores_continuations];
        hosted.into_iter().chain(places![path, max_tokens, temperature, revision]).flatten()
    }

    fn allow_only(&self, document: &Document, kind: &str, allowed: &[&str]) -> Result<()> {
        match self.settings(document).find(|(key, _)| !allowed.contains(key)) {
            Some((key, place)) => Err(place.error(format!("`{key}` does nothing for {kind} model"), "remove it")),
            None => Ok(()),
        }
    }

    fn check_ranges(&self, document: &Document) -> Result<()> {
        fn check<T: Copy + Into<f64>>(
            document: &Document,
            key: &str,
            setting: &Option<Spanned<T>>,
            range: RangeInclusive<f64>,
        ) -> Result<()> {
            match setting {
                Some(setting) if !range.contains(&(*setting.get_ref()).into()) => {
                    let help = format!("give a number from {} to {}", range.start(), range.end());
                    Err(document.at(setting).error(format!("`{key}` is out of range"), help))
                }
                _ => Ok(()),
            }
        }
        check(document, "max_tokens", &self.max_tokens, 1.0..=1e6)?;
        check(document, "temperature", &self.temperature, 0.0..=2.0)?;
        check(document, "concurrency", &self.concurrency, 1.0..=4096.0)?;
        check(document, "timeout", &self.timeout, 0.001..=86_400.0)?;
        check(document, "retries", &self.retries, 0.0..=100.0)?;
        for part in [|price: &Price| price.input, |price: &Price| price.output] {
            let part = self.price.as_ref().map(|price| Spanned::new(price.span(), part(price.get_ref())));
            check(document, "price", &part, 0.0..=1e9)?;
        }
        Ok(())
    }
}
