//! Keeps the stored manifest current during a run, so that a kill loses neither what was sent nor the time spent.

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use serde_json::Value;

use super::Options;
use crate::{
    Result,
    audit::Audit,
    store::{Manifest, ModelRecord, Writer},
};

/// A kill can lose this much from the running time.
const WRITE_EVERY: Duration = Duration::from_secs(10);

pub struct Logbook<'a> {
    audit: &'a Audit,
    manifest: Manifest,
    /// The running time counts up to here.
    written: Instant,
}

impl<'a> Logbook<'a> {
    /// Replaces the store's manifest, keeping the dates and time of earlier runs. This run began at `start`.
    pub fn open(
        audit: &'a Audit,
        identities: &BTreeMap<&str, Value>,
        store: &Writer,
        options: &Options,
        start: Instant,
    ) -> Result<Self> {
        let earlier = store.manifest()?;
        let models = identities.iter().map(|(&name, identity)| {
            let entry = &audit.models[name];
            let mut record = ModelRecord {
                label: entry.label.clone(),
                identity: identity.clone(),
                system: entry.system.clone(),
                price: entry.price,
                ..ModelRecord::default()
            };
            // What an earlier run learnt still holds for the replies that are reused, under whatever name.
            let records = earlier.iter().flat_map(|earlier| earlier.models.values());
            for old in records.filter(|old| old.identity == *identity) {
                record.learn(old.notes.clone(), old.sent.clone());
            }
            (name.to_owned(), record)
        });
        let manifest = Manifest {
            evenhand: env!("CARGO_PKG_VERSION").into(),
            command: options.command.clone(),
            notice: options.notice.clone(),
            started: earlier.as_ref().map_or_else(now, |earlier| earlier.started.clone()),
            updated: now(),
            seconds: earlier.as_ref().map_or(0.0, |earlier| earlier.seconds),
            seed: audit.seed,
            settings: audit.document.parse()?,
            models: models.collect(),
            instruments: audit.plans.iter().map(|(name, plan)| (name.to_string(), plan.design())).collect(),
            shards: options.shard.into_iter().collect(),
        };
        let mut logbook = Self { audit, manifest, written: start };
        logbook.write(store)?;
        Ok(logbook)
    }

    /// Writes the manifest if a model has news, or if the last writing is long past.
    pub fn keep_up(&mut self, store: &Writer) -> Result<()> {
        if self.gather_news() || self.written.elapsed() >= WRITE_EVERY { self.write(store) } else { Ok(()) }
    }

    pub fn write(&mut self, store: &Writer) -> Result<()> {
        self.gather_news();
        self.manifest.seconds += std::mem::replace(&mut self.written, Instant::now()).elapsed().as_secs_f64();
        self.manifest.updated = now();
        store.set_manifest(&self.manifest)
    }

    fn gather_news(&mut self) -> bool {
        let mut has_news = false;
        for (name, record) in &mut self.manifest.models {
            let model = &self.audit.models[name].model;
            has_news |= record.learn(model.notes(), model.sent());
        }
        has_news
    }
}

fn now() -> String {
    format!("{:.0}", jiff::Timestamp::now())
}
