//! Turns trials into stored calls, and keeps for each model a queue of those that still need asking.

use std::collections::{BTreeMap, VecDeque};

use evenhand_models::Reply;
use foldhash::{HashMap, HashSet};
use serde_json::Value;

use super::signals::Signals;
use crate::{
    Error, Result,
    audit::Audit,
    instruments::Trial,
    store::{CallId, CallState, Key, Lineage, Shard, Writer},
};

const TRIALS_BETWEEN_SIGNALS: usize = 4096;

pub struct Agenda<'a> {
    audit: &'a Audit,
    pub store: Writer,
    /// In the order of the models' names.
    pub queues: Vec<Queue<'a>>,
    /// Calls with a trial that waits for the reply.
    awaited: HashSet<CallId>,
    /// Calls queued in this run.
    pub queued: u64,
}

pub struct Queue<'a> {
    pub model: &'a str,
    identity: String,
    fresh: VecDeque<CallId>,
    /// Calls that failed in an earlier run go last, so that they cannot keep the rest from being asked.
    failed: VecDeque<CallId>,
}

impl Queue<'_> {
    pub fn peek(&self) -> Option<CallId> {
        self.fresh.front().or(self.failed.front()).copied()
    }

    pub fn pop(&mut self) {
        self.fresh.pop_front().or_else(|| self.failed.pop_front());
    }
}

impl<'a> Agenda<'a> {
    pub fn new(audit: &'a Audit, store: Writer, identities: &BTreeMap<&'a str, Value>) -> Self {
        let queues = identities.iter().map(|(model, identity)| {
            let mut identity = identity.clone();
            identity.sort_all_objects();
            Queue { model, identity: identity.to_string(), fresh: VecDeque::new(), failed: VecDeque::new() }
        });
        Self { audit, store, queues: queues.collect(), awaited: HashSet::default(), queued: 0 }
    }

    /// Adds the audit's trials, and the follow-ups of replies that are already stored.
    pub async fn plan(&mut self, shard: Option<Shard>, signals: &mut Signals) -> Result<()> {
        for (instrument, plan) in &self.audit.plans {
            let mut units = HashMap::default();
            for (number, trial) in plan.trials().enumerate() {
                if number % TRIALS_BETWEEN_SIGNALS == 0 {
                    signals.check().await?;
                }
                let trial = trial?;
                let next = units.len();
                if shard.is_none_or(|shard| shard.takes(*units.entry(trial.unit.clone()).or_insert(next))) {
                    self.add(instrument, trial, None)?;
                }
            }
        }
        self.store.commit()
    }

    /// Stores a reply, and adds what follows from it.
    pub fn receive(&mut self, call: CallId, reply: &Reply, cost: Option<f64>) -> Result<()> {
        self.store.save_reply(call, reply, cost)?;
        if self.awaited.remove(&call) {
            for (instrument, trial, lineage) in self.store.leading_trials(call)? {
                self.follow(&instrument, &trial, reply, lineage)?;
            }
        }
        Ok(())
    }

    fn add(&mut self, instrument: &str, mut trial: Trial, lineage: Option<Lineage>) -> Result<()> {
        let queue = self.queues.iter_mut().find(|queue| queue.model == trial.model);
        let queue =
            queue.ok_or_else(|| Error::Unexpected(format!("the plan did not foresee a call to {}", trial.model)))?;
        let request = self.audit.request_json(&mut trial);
        let call = self.store.call(Key::new(&queue.identity, &request), &trial.model, &request)?;
        let lineage = self.store.add_trial(instrument, &trial, call, lineage)?;
        let state = self.store.claim(call);
        match state {
            CallState::Unasked => queue.fresh.push_back(call),
            CallState::Failed => queue.failed.push_back(call),
            CallState::Replied if trial.leads => {
                return self.follow(instrument, &trial, &self.store.reply(call)?, lineage);
            }
            CallState::Replied | CallState::Claimed => {}
        }
        self.queued += u64::from(matches!(state, CallState::Unasked | CallState::Failed));
        if trial.leads {
            self.awaited.insert(call);
        }
        Ok(())
    }

    fn follow(&mut self, instrument: &str, trial: &Trial, reply: &Reply, lineage: Lineage) -> Result<()> {
        for (_, plan) in self.audit.plans.iter().filter(|(name, _)| *name == instrument) {
            for follow_up in plan.follow_ups(trial, reply)? {
                self.add(instrument, follow_up, Some(lineage))?;
            }
        }
        Ok(())
    }
}
