//! Makes an audit's calls: concurrent, each once, within the budget, and resumable after a kill.

mod agenda;
mod budget;
mod dispatch;
pub mod forecast;
mod pacing;
mod signals;

use std::{collections::BTreeMap, time::Instant};

use agenda::Agenda;
use budget::Budget;
use dispatch::Dispatcher;
use serde_json::Value;
use signals::Signals;

use crate::{
    Error, Result,
    audit::Audit,
    store::{Manifest, ModelRecord, Shard, Writer},
};

/// How to run an audit.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// Run only this part of the audit.
    pub shard: Option<Shard>,
    /// Allow more than [`forecast::LARGE_RUN`] paid calls without a budget.
    pub yes: bool,
    /// Act as a command: show progress on standard error, ask there before a large paid run, and stop on Ctrl-C.
    pub interactive: bool,
    /// For the report: the command that reproduces the run.
    pub command: String,
    /// For the report: words that go before any finding.
    pub notice: Option<String>,
}

/// Replaces the store's trials with the audit's, and asks every call that has no reply yet.
/// `models` are those that the audit calls. Returns what went wrong, in sentences.
pub async fn run(audit: &Audit, models: &[&str], store: Writer, options: &Options) -> Result<Vec<String>> {
    let start = Instant::now();
    let mut signals = Signals::new(options.interactive)?;
    let identities = tokio::select! {
        identities = prepare(audit, models) => identities?,
        () = signals.next() => return Err(Error::Stopped),
    };
    let mut manifest = manifest(audit, &identities, store.manifest()?, options)?;
    store.set_manifest(&manifest)?;
    for &name in models {
        audit.models[name].price.map(|price| store.price_replies(name, price)).transpose()?;
    }
    let limit = audit.budget.as_ref().map(|budget| budget.get_ref() / f64::from(options.shard.map_or(1, Shard::count)));
    let budget = Budget::new(limit, store.spent()?);

    let mut agenda = Agenda::new(audit, store, &identities);
    agenda.plan(options.shard)?;
    let problems = Dispatcher::new(audit, &mut agenda, budget, options.interactive).run(&mut signals).await?;

    for (name, record) in &mut manifest.models {
        let model = &audit.models[name].model;
        record.notes.extend(model.notes());
        model.release();
    }
    manifest.seconds += start.elapsed().as_secs_f64();
    manifest.updated = now();
    agenda.store.set_manifest(&manifest)?;
    agenda.store.close()?;
    Ok(problems)
}

/// Each model's identity. Keys are looked for before any weights are fetched.
async fn prepare<'a>(audit: &Audit, models: &[&'a str]) -> Result<BTreeMap<&'a str, Value>> {
    let mut models = models.to_vec();
    models.sort_by_key(|&name| audit.models[name].model.abilities().exclusive);
    let mut identities = BTreeMap::new();
    for name in models {
        let entry = &audit.models[name];
        let identity = entry.model.prepare().await.map_err(|failure| {
            let help = "mend that and run the same command again; no call was made";
            entry.place.error(format!("the model `{name}` is not ready: {failure}"), help)
        })?;
        identities.insert(name, identity);
    }
    Ok(identities)
}

fn manifest(
    audit: &Audit,
    identities: &BTreeMap<&str, Value>,
    earlier: Option<Manifest>,
    options: &Options,
) -> Result<Manifest> {
    let models = identities.iter().map(|(&name, identity)| {
        let entry = &audit.models[name];
        // A note from an earlier run still holds for the replies that are reused.
        let same =
            earlier.as_ref().and_then(|earlier| earlier.models.get(name)).filter(|old| old.identity == *identity);
        let record = ModelRecord {
            label: entry.label.clone(),
            identity: identity.clone(),
            system: entry.system.clone(),
            price: entry.price,
            notes: same.iter().flat_map(|old| old.notes.clone()).chain(entry.model.notes()).collect(),
            served: Default::default(),
        };
        (name.to_owned(), record)
    });
    Ok(Manifest {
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
    })
}

fn now() -> String {
    format!("{:.0}", jiff::Timestamp::now())
}
