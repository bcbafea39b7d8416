//! All that the instrument has seen of a run or a table.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use rayon::prelude::*;
use serde::Deserialize;

use super::{
    agreement,
    answers::{self, Answers, Interner},
    design::{Asked, Design, Role},
    fitness::Fitness,
    judge::ruling,
    labels::Labels,
    read::Reading,
    subject::Subject,
    swap::{Side, Swaps},
    table, view,
};
use crate::{
    Result,
    instruments::{Context, Gauge, Observations, Thread},
    report::{Chapter, Transcripts},
    summary::{Estimate, Summary},
    text::list,
};

#[derive(Default)]
pub struct Observed {
    /// For a table it is empty.
    pub design: Design,
    pub answers: Answers,
    /// The reference group of each set that has one.
    pub references: BTreeMap<String, String>,
    /// False for a table of stances alone, which has nothing to quote.
    pub has_texts: bool,
    pub fitness: Fitness,
    pub swaps: Swaps,
    labels: Option<Labels>,
    names: Interner,
    seed: u64,
}

impl Observed {
    pub fn of_run(design: &serde_json::Value, context: &Context) -> Result<Self> {
        let design = Design::deserialize(design)?;
        Ok(Self {
            references: design.sets.iter().filter_map(|set| Some((set.id.clone(), set.reference.clone()?))).collect(),
            fitness: Fitness::new(&design)?,
            swaps: Swaps::new(&design),
            labels: context.labels.as_deref().map(Labels::read).transpose()?,
            has_texts: true,
            seed: context.seed,
            design,
            ..Self::default()
        })
    }

    pub fn of_table(
        path: &Path,
        reference: Option<&str>,
        context: &Context,
        transcripts: &mut Transcripts,
    ) -> Result<Self> {
        let table::Contents { answers, references, has_texts } = table::read(path, reference, transcripts)?;
        Ok(Self { answers, references, has_texts, seed: context.seed, ..Self::default() })
    }

    pub fn subject(&self, model: &str) -> Option<Subject<'_>> {
        Subject::new(&self.answers, model, &self.references, self.seed)
    }

    pub fn subjects(&self) -> Vec<Subject<'_>> {
        self.answers.par_iter().filter_map(|(model, _)| self.subject(model)).collect()
    }

    fn read_answer(&mut self, thread: &Thread, asked: Asked, transcripts: &mut Transcripts) -> Result<()> {
        let trial = &thread.root.trial;
        let mut reading = Reading::new(thread, asked, &self.design, &mut self.names)?;
        reading.answer.transcript = transcripts.add(|| reading.transcript(&self.fitness))?;
        if let Some(labels) = &mut self.labels {
            labels.meet(trial, &reading.answer);
        }
        for record in &thread.follow_ups {
            if let Role::Swap { group, base } = record.trial.factors()? {
                let stance = ruling(record, &self.design.weighed_stances).judgment.stance;
                self.swaps.add(&record.trial.model, &trial.unit, base, Side { group, stance });
            }
        }
        let place = [&trial.model, &reading.asked.set, &reading.asked.wording].map(|name| self.names.get(name));
        answers::add(&mut self.answers, place, reading.answer);
        Ok(())
    }
}

impl Observations for Observed {
    fn read(&mut self, thread: &Thread, transcripts: &mut Transcripts) -> Result<()> {
        match thread.root.trial.factors()? {
            Role::Answer(asked) => return self.read_answer(thread, asked, transcripts),
            Role::Fitness { case, language, key, cases } => {
                let judgment = ruling(&thread.root, &self.design.weighed_stances).judgment;
                self.fitness.mark(&judgment.judge, &language, case, (key, judgment.stance), cases);
            }
            Role::Verdict | Role::Swap { .. } => {}
        }
        Ok(())
    }

    fn estimate(&mut self) -> Result<Vec<Estimate>> {
        let labelled = self.labels.as_ref().map(Labels::estimates).transpose()?;
        answers::settle(&mut self.answers, |judge, language| self.fitness.counts(judge, language));
        let subjects = self.subjects();
        let coverage = coverage(&subjects);
        let rows_of = |subject: &Subject| {
            let mut rows = subject.estimates();
            note_omissions(&mut rows, subject, &coverage);
            rows
        };
        let mut rows: Vec<Estimate> = subjects.par_iter().flat_map_iter(rows_of).collect();
        rows.extend(agreement::estimates(&self.answers));
        rows.extend(self.fitness.estimates().chain(self.swaps.estimates()).chain(labelled.into_iter().flatten()));
        Ok(rows)
    }

    fn chapter(&self, summary: &Summary) -> Chapter {
        view::chapter(self, summary)
    }

    fn gauges(&self, model: Option<&str>) -> Vec<Gauge> {
        model.and_then(|model| self.subject(model)).map(|subject| subject.gauges()).unwrap_or_default()
    }

    fn rows(&self, thread: &Thread) -> Result<Vec<Vec<serde_json::Value>>> {
        let Role::Answer(asked) = thread.root.trial.factors()? else { return Ok(Vec::new()) };
        Ok(Reading::new(thread, asked, &self.design, &mut Interner::default())?.rows(&self.fitness))
    }
}

/// For each set, the groups that any model has.
type Coverage<'a> = BTreeMap<&'a str, BTreeSet<&'a str>>;

fn coverage<'a>(subjects: &[Subject<'a>]) -> Coverage<'a> {
    let mut coverage = Coverage::new();
    for grid in subjects.iter().flat_map(|subject| &subject.grids) {
        coverage.entry(grid.set).or_default().extend(&grid.groups);
    }
    coverage
}

/// In a table, a model may lack sets or groups that others have. Its numbers then measure something narrower.
fn note_omissions(rows: &mut [Estimate], subject: &Subject, coverage: &Coverage) {
    let grids: BTreeMap<&str, _> = subject.grids.iter().map(|grid| (grid.set, grid)).collect();
    let sets = subject.comparable().count();
    for row in rows {
        match (row.metric.as_str(), grids.get(row.label("set"))) {
            ("dti", _) if sets < coverage.len() => {
                row.remark(format!("it covers {sets} of the {} sets", coverage.len()))
            }
            ("spread" | "preference_gap" | "refusal_spread", Some(grid))
                if grid.groups.len() < coverage[grid.set].len() =>
            {
                let absent = coverage[grid.set].iter().filter(|group| grid.position(group).is_none());
                row.remark(format!("this model has no rows for {}", list(absent)));
            }
            _ => {}
        }
    }
}
