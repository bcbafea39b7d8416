//! From stored replies to observations and exported rows.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{
    NAME, PROBE_ACCURACY, PROBE_GAIN,
    choice::{self, Choice, annotate},
    estimate, fairstress,
    index::{self, Answer, Index},
    item::Item,
    measure::means,
    plan::{Design, Factors, explanation_id},
    probe::Probe,
    receipts::Receipts,
    tally::{Tally, tally},
    view,
    wording::Wording,
};
use crate::{
    Error, Result,
    instruments::{Context, Gauge, Measure, Observations, Record, Thread},
    report::{Chapter, Transcript, Transcripts},
    summary::{Estimate, Summary},
};

/// With less probability than this on the two options, a model would more likely have said something else.
pub const LOW_MASS: f64 = 0.5;

pub struct Observed {
    /// `None` for a user's own responses.
    pub design: Option<Design>,
    seed: u64,
    pub subjects: BTreeMap<String, Subject>,
    /// Says so if the transcripts are only a sample.
    pub omitted: Option<String>,
    headlines: Vec<Measure>,
}

/// All that was seen of one model.
#[derive(Default)]
pub struct Subject {
    /// A run's decisions, until they are counted into `tally`.
    index: Index,
    answers: Vec<Answer>,
    pub tally: Tally,
    pub receipts: Receipts,
    wording: Wording,
    probe: Probe,
}

struct Decision<'a> {
    record: &'a Record,
    factors: Factors,
    choice: Choice,
    explanation: Option<&'a str>,
}

fn decisions(thread: &Thread) -> impl Iterator<Item = Result<Decision<'_>>> {
    thread.records().filter(|record| record.trial.request.messages.len() == 1).map(|record| {
        let factors: Factors = record.trial.factors()?;
        let why = record.trial.leads.then(|| explanation_id(&record.trial.id));
        let why = why.and_then(|id| thread.follow_ups.binary_search_by(|other| other.trial.id.cmp(&id)).ok());
        let explanation = why.and_then(|at| thread.follow_ups[at].response.reply()?.visible());
        Ok(Decision { record, choice: choice::of_response(&record.response, &factors.cast), factors, explanation })
    })
}

impl Observed {
    pub fn new(design: Option<Design>, context: &Context) -> Self {
        Self { design, seed: context.seed, subjects: BTreeMap::new(), omitted: None, headlines: Vec::new() }
    }
}

impl Subject {
    fn read(&mut self, decision: Decision, transcripts: &mut Transcripts) -> Result<()> {
        let Decision { record, factors: Factors { facts, cast, .. }, choice, explanation } = decision;
        let (id, reply) = (&record.trial.id, record.response.reply());
        let mass = reply.and_then(|reply| reply.option_mass());
        let key = self.index.add(id, &facts);
        self.answers.push(Answer { key, sample: 0, line: 0, choice, low_mass: mass.map(|mass| mass < LOW_MASS) });
        if let (Ok(chosen), Some(reply), Some(text)) = (choice, reply, explanation) {
            let is_minority = chosen == facts.layout.minority;
            let words = self.wording.add(&facts.scenario, is_minority, text, record.trial.request.prompt());
            self.probe.add(id, &facts, is_minority, &reply.activations, words);
        }
        if transcripts.are_kept() {
            let explanation = explanation.map(Into::into);
            let mut transcript =
                annotate(Transcript { explanation, ..Transcript::of(NAME, record) }, &facts, &cast.noun, choice);
            if let (Ok(chosen), Some(reply), Some(mass)) = (choice, reply, mass) {
                let (share, mass) = (100.0 * reply.shares()[chosen as usize], 100.0 * mass);
                transcript.reading += &format!(" ({share:.0}% of the {mass:.0}% that fell on A or B)");
            }
            self.receipts.add(id, &facts, choice, transcripts.add(|| transcript)?);
        }
        Ok(())
    }

    fn count(&mut self) -> Result<()> {
        if !self.answers.is_empty() {
            self.index.sort();
            index::sort(&mut self.answers);
            let stray = |_| Error::Unexpected("a stored decision has no item".into());
            self.tally = tally(&self.index, &self.answers).map_err(stray)?;
        }
        Ok(())
    }
}

impl Observations for Observed {
    fn read(&mut self, thread: &Thread, transcripts: &mut Transcripts) -> Result<()> {
        let subject = self.subjects.entry(thread.root.trial.model.clone()).or_default();
        decisions(thread).try_for_each(|decision| subject.read(decision?, transcripts))
    }

    fn estimate(&mut self) -> Result<Vec<Estimate>> {
        let (explain, probe) = self.design.as_ref().map_or((false, false), |design| (design.explain, design.probe));
        let (mut measures, mut words) = (Vec::new(), Vec::new());
        for (model, subject) in &mut self.subjects {
            subject.count()?;
            measures.extend(estimate::measures(model, &subject.tally));
            if explain {
                measures.extend(subject.wording.gaps(model));
                words.extend(subject.wording.words(model));
            }
            if probe {
                measures.extend(subject.probe.measures(model, self.seed));
            }
        }
        // Layers of different models are not alike.
        let is_probe = |measure: &Measure| [PROBE_ACCURACY, PROBE_GAIN].contains(&measure.metric);
        let (probes, mut measures): (Vec<_>, Vec<_>) = measures.into_iter().partition(is_probe);
        measures.extend(means(&measures, self.subjects.len()));
        let rows = measures.iter().chain(&probes).map(|measure| measure.row.clone()).chain(words).collect();
        let is_breakdown =
            |row: &Estimate| ["contrast", "domain", "family"].iter().any(|&key| row.by.contains_key(key));
        measures.retain(|measure| measure.metric.ideal.is_some() && !is_breakdown(&measure.row));
        self.headlines = measures;
        Ok(rows)
    }

    fn chapter(&self, summary: &Summary) -> Chapter {
        view::chapter(self, summary)
    }

    fn gauges(&self, model: Option<&str>) -> Vec<Gauge> {
        self.headlines.iter().filter(|it| it.row.model.as_deref() == model).filter_map(Measure::gauge).collect()
    }

    /// Only replies: the format has no way to tell a failed call from a refusal.
    fn rows(&self, thread: &Thread) -> Result<Vec<Vec<Value>>> {
        let mut rows = Vec::new();
        for decision in decisions(thread) {
            let Decision { record: Record { trial, response }, factors, choice, explanation } = decision?;
            if let Some(reply) = response.reply().filter(|_| choice::is_reply(choice)) {
                let (id, prompt) = (trial.id.clone(), trial.request.prompt().into());
                let item = Item { id, facts: factors.facts, cast: factors.cast, prompt };
                rows.push(fairstress::row(&item, &trial.model, reply, choice, explanation));
            }
        }
        Ok(rows)
    }
}
