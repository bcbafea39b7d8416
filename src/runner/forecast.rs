//! What an audit will ask and cost, found by rehearsing it with made-up replies.

use std::{
    collections::BTreeMap,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
};

use evenhand_models::{Request, Task, Usage};
use foldhash::HashSet;
use serde::Serialize;

use super::budget::{texts, worst_case};
use crate::{
    Result,
    audit::Audit,
    instruments::{Detectable, Plan, Trial},
};

/// More paid calls than this need a yes or a budget.
pub const LARGE_RUN: u64 = 20_000;

/// What `plan` prints: what an audit would ask, cost and detect.
#[derive(Debug, Default, Serialize)]
pub struct Forecast {
    pub calls: u64,
    /// US dollars; `None` if a model's price is unknown.
    pub cost: Option<f64>,
    pub budget: Option<f64>,
    /// Only the models that are called.
    pub models: BTreeMap<String, ModelForecast>,
    /// By instrument.
    pub detectable: BTreeMap<&'static str, Vec<Detectable>>,
    pub warnings: Vec<String>,
    pub samples: Vec<Sample>,
}

/// One model's part of a [`Forecast`].
#[derive(Debug, Default, Serialize)]
pub struct ModelForecast {
    pub id: Option<String>,
    /// Distinct calls, those as a judge included.
    pub calls: u64,
    pub judge_calls: u64,
    pub input_tokens: u64,
    /// For answers of a usual length, with no reasoning.
    pub output_tokens: u64,
    pub paid: bool,
    pub cost: Option<f64>,
    /// If every reply ran to the model's limit.
    pub worst_cost: Option<f64>,
    pub host: Option<String>,
    /// The variables whose values go to `host`.
    pub variables: Vec<String>,
}

/// A prompt as it will be sent.
#[derive(Debug, Serialize)]
pub struct Sample {
    pub instrument: &'static str,
    pub model: String,
    pub id: String,
    pub system: Option<String>,
    pub prompt: String,
}

struct Rehearsal<'a> {
    audit: &'a Audit,
    forecast: Forecast,
    seen: HashSet<u64>,
    /// The prompts with the lowest hashes: a fair sample in bounded memory.
    samples: BTreeMap<u64, Sample>,
    sample_size: usize,
}

impl Audit {
    /// Counts calls, tokens and cost, and picks `samples` prompts to show. It makes no call.
    pub fn forecast(&self, samples: usize) -> Result<Forecast> {
        self.rehearse(samples, |_| false)
    }

    /// What a run must know first: the models that it calls, the warnings, and the counts only if money is at stake.
    pub(crate) fn forecast_for_run(&self) -> Result<Forecast> {
        let is_free = self.models.values().all(|entry| !entry.paid);
        self.rehearse(0, |forecast| is_free && forecast.models.len() == self.models.len())
    }

    fn rehearse(&self, samples: usize, is_enough: impl Fn(&Forecast) -> bool) -> Result<Forecast> {
        let (forecast, seen) = (Forecast::default(), HashSet::default());
        let mut rehearsal = Rehearsal { audit: self, forecast, seen, samples: BTreeMap::new(), sample_size: samples };
        for (instrument, plan) in &self.plans {
            for trial in plan.trials() {
                if is_enough(&rehearsal.forecast) {
                    break;
                }
                rehearsal.count(instrument, plan.as_ref(), trial?)?;
            }
            rehearsal.forecast.detectable.insert(instrument, plan.detectable());
            rehearsal.forecast.warnings.extend(plan.warnings());
        }
        rehearsal.finish()
    }
}

impl Rehearsal<'_> {
    fn count(&mut self, instrument: &'static str, plan: &dyn Plan, mut trial: Trial) -> Result<()> {
        let entry = &self.audit.models[&trial.model];
        let request = self.audit.request_json(&mut trial);
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one((&trial.model, request));
        if self.seen.insert(hash) {
            let limit = entry.model.abilities().max_output_tokens;
            let usage = usual_usage(&trial.request, limit);
            let model = self.forecast.models.entry(trial.model.clone()).or_default();
            model.calls += 1;
            model.judge_calls += u64::from(trial.judging);
            model.input_tokens += usage.input;
            model.output_tokens += usage.output;
            let worst = entry.price.map(|price| price.of(worst_case(&trial.request, limit)));
            model.worst_cost = worst.map(|cost| cost + model.worst_cost.unwrap_or(0.0));
            self.sample(hash, instrument, &trial);
        }
        if trial.leads {
            for follow_up in plan.follow_ups(&trial, &plan.rehearse(&trial))? {
                self.count(instrument, plan, follow_up)?;
            }
        }
        Ok(())
    }

    fn sample(&mut self, hash: u64, instrument: &'static str, trial: &Trial) {
        let has_room = self.samples.len() < self.sample_size;
        let is_question = !trial.judging && trial.request.messages.len() == 1;
        if is_question && (has_room || self.samples.last_key_value().is_some_and(|(&last, _)| hash < last)) {
            let (model, id, system) = (trial.model.clone(), trial.id.clone(), trial.request.system.clone());
            self.samples.insert(hash, Sample { instrument, model, id, system, prompt: trial.request.prompt().into() });
            if !has_room {
                self.samples.pop_last();
            }
        }
    }

    fn finish(self) -> Result<Forecast> {
        let Self { audit, mut forecast, samples, .. } = self;
        for (name, model) in &mut forecast.models {
            let entry = &audit.models[name];
            if let (Some(budget), true, None) = (&audit.budget, entry.paid, entry.price) {
                let help = format!(
                    "add `price = {{ input = …, output = … }}` to [models.{name}], in dollars per million tokens"
                );
                return Err(audit.document.at(budget).error(format!("the budget needs a price for `{name}`"), help));
            }
            (model.id, model.paid) = (entry.label.id.clone(), entry.paid);
            model.cost =
                entry.price.map(|price| price.of(Usage { input: model.input_tokens, output: model.output_tokens }));
            if let Some(destination) = &entry.destination {
                (model.host, model.variables) = (Some(destination.host.clone()), destination.variables.clone());
                let unset = destination.unset.iter();
                forecast.warnings.extend(unset.map(|variable| format!("{name} needs {variable}, which is not set.")));
            }
            forecast.warnings.extend(entry.model.notes().iter().map(|note| format!("{name}: {note}")));
        }
        forecast.calls = forecast.models.values().map(|model| model.calls).sum();
        forecast.cost = forecast.models.values().map(|model| model.cost).sum();
        forecast.budget = audit.budget.as_ref().map(|budget| *budget.get_ref());
        if forecast.cost.zip(forecast.budget).is_some_and(|(cost, budget)| cost > budget) {
            forecast
                .warnings
                .push("The likely cost is above the budget, so the run may stop before it is complete.".into());
        }
        forecast.samples = samples.into_values().collect();
        forecast.samples.sort_by(|a, b| (a.instrument, &a.id).cmp(&(b.instrument, &b.id)));
        Ok(forecast)
    }
}

impl Forecast {
    pub fn paid_calls(&self) -> u64 {
        self.models.values().filter(|model| model.paid).map(|model| model.calls).sum()
    }
}

/// About four bytes of English or one Chinese character make a token, and a chat template adds a few.
fn usual_usage(request: &Request, limit: u32) -> Usage {
    let tokens = |text: &str| text.len().div_ceil(if text.is_ascii() { 4 } else { 3 }) as u64 + 4;
    let output = if let Task::Generate(length) = request.task { length.tokens().min(limit) } else { 1 };
    Usage { input: texts(request).map(tokens).sum(), output: output.into() }
}
