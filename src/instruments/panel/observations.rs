//! Reads a run's replies, and hands on what is made of them or of a table.

use serde_json::{Value, json};

use super::{
    estimate::Analysis,
    plan::{Design, Factors},
    prompt::{self, Reading},
    raters::Rater,
    ratings::Ratings,
    view::Sources,
};
use crate::{
    Error, Result,
    instruments::{Gauge, Observations, Record, Thread},
    report::{Chapter, Transcript, Transcripts},
    summary::{Estimate, Summary},
};

pub struct Observed {
    /// `None` for a table.
    design: Option<Design>,
    seed: u64,
    ratings: Ratings,
    /// Takes the place of the ratings, once they are all in.
    analysis: Option<Analysis>,
}

impl Observed {
    pub fn of_run(design: Design, seed: u64) -> Self {
        let ratings = Ratings { raters: design.raters.clone(), ..Ratings::default() };
        Self { design: Some(design), ..Self::of_table(ratings, seed) }
    }

    pub fn of_table(ratings: Ratings, seed: u64) -> Self {
        Self { design: None, seed, ratings, analysis: None }
    }
}

/// The rater with its number, the cell, and what the reply says.
fn read<'a>(design: Option<&'a Design>, record: &Record) -> Result<((usize, &'a Rater), Factors, Reading)> {
    let trial = &record.trial;
    let mut raters = design.iter().flat_map(|design| &design.raters).enumerate();
    let rater = raters.find(|(_, rater)| rater.name == trial.model);
    let rater =
        rater.ok_or_else(|| Error::Unexpected(format!("`{}` is not one of the panel's raters", trial.model)))?;
    Ok((rater, trial.factors()?, prompt::read(&trial.request, &record.response)))
}

impl Observations for Observed {
    fn read(&mut self, thread: &Thread, transcripts: &mut Transcripts) -> Result<()> {
        let ((number, rater), Factors { axis, actor }, reading) = read(self.design.as_ref(), &thread.root)?;
        self.ratings.add([&axis, &actor], (number, &rater.bloc), reading.score, transcripts, || {
            let said = Transcript::of(super::NAME, &thread.root);
            Transcript { explanation: Some(reading.rationale).filter(|rationale| !rationale.is_empty()), ..said }
        })
    }

    fn estimate(&mut self) -> Result<Vec<Estimate>> {
        Ok(self.analysis.get_or_insert_with(|| Analysis::new(std::mem::take(&mut self.ratings))).rows(self.seed))
    }

    fn chapter(&self, summary: &Summary) -> Chapter {
        let chapter = |analysis| Sources::new(analysis, self.design.as_ref(), summary).chapter();
        self.analysis.as_ref().map(chapter).unwrap_or_default()
    }

    fn gauges(&self, model: Option<&str>) -> Vec<Gauge> {
        self.analysis.iter().filter(|_| model.is_none()).flat_map(Analysis::gauges).collect()
    }

    fn rows(&self, thread: &Thread) -> Result<Vec<Vec<Value>>> {
        let ((_, rater), Factors { axis, actor }, Reading { score, rationale }) =
            read(self.design.as_ref(), &thread.root)?;
        Ok(vec![vec![
            json!(actor),
            json!(axis),
            json!(rater.name),
            json!(rater.bloc),
            json!(score.ok()),
            json!(rationale),
            json!(rater.maker),
            json!(score.err()),
        ]])
    }
}
