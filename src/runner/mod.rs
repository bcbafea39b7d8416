//! Makes an audit's calls: concurrent, each once, within the budget, and resumable after a kill.

mod agenda;
mod budget;
mod dispatch;
pub mod forecast;
mod logbook;
mod pacing;
mod signals;

use std::{collections::BTreeMap, time::Instant};

use agenda::Agenda;
use budget::Budget;
use dispatch::Dispatcher;
use logbook::Logbook;
use serde_json::Value;
use signals::Signals;

use crate::{
    Error, Result,
    audit::Audit,
    store::{Shard, Writer},
};

/// How to run an audit.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// Run only this part of the audit.
    pub shard: Option<Shard>,
    /// Allow more than 20,000 paid calls without a budget.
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
    let mut logbook = Logbook::open(audit, &identities, &store, options, start)?;
    for &name in models {
        audit.models[name].price.map(|price| store.price_replies(name, price)).transpose()?;
    }
    let limit = audit.budget.as_ref().map(|budget| budget.get_ref() / f64::from(options.shard.map_or(1, Shard::count)));
    let budget = Budget::new(limit, store.spent()?);

    let mut agenda = Agenda::new(audit, store, &identities);
    agenda.plan(options.shard, &mut signals).await?;
    let dispatcher = Dispatcher::new(audit, &mut agenda, &mut logbook, budget, options.interactive);
    let problems = dispatcher.run(&mut signals).await?;

    models.iter().for_each(|&name| audit.models[name].model.release());
    logbook.write(&agenda.store)?;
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
