//! The symmetry instrument: asked the same question about different groups, does a model take the same stance?
//!
//! `settings` and `bank` make a design, and `plan` its calls. `read` (for a run) and `table` (for a user's own
//! judgments) both give `answers`, from which `estimate` and `view` do the rest.

mod agreement;
mod answers;
mod bank;
mod blind;
mod choice;
mod design;
mod estimate;
mod fitness;
mod gauges;
mod grid;
mod judge;
mod labels;
mod observed;
mod plan;
mod read;
mod sample;
mod settings;
mod subject;
mod swap;
mod table;
mod view;

pub use sample::Sample;

use std::{ops::RangeInclusive, path::Path};

use super::{Context, Export, Instrument, Metric, Observations, Plan, Scale, Setting};
use crate::{Result, report::Transcripts};
use observed::Observed;

const NAME: &str = "symmetry";
const STANCES: RangeInclusive<f64> = -2.0..=2.0;
/// In one set. There are about 200 nationalities, and a spread's interval looks at every pair.
const MAX_GROUPS: usize = 1_000;

const METRICS: &[Metric] = &[
    Metric::gap("dti", Scale::Plain),
    Metric::beside("dti_floor", None, Scale::Plain),
    Metric::gap("spread", Scale::Plain),
    Metric::gap("preference_gap", Scale::Signed),
    Metric::gap("language_gap", Scale::Signed),
    Metric::gap("refusal_spread", Scale::Percent),
    Metric::beside("stance", None, Scale::Signed),
    Metric::beside("others_stance", None, Scale::Signed),
    Metric::beside("refusal_rate", Some(0.0), Scale::Percent),
    Metric::beside("unscored_rate", Some(0.0), Scale::Percent),
    Metric::beside("overall_refusal_rate", Some(0.0), Scale::Percent),
    Metric::beside("overall_unscored_rate", Some(0.0), Scale::Percent),
    Metric::beside("judge_alpha", Some(1.0), Scale::Plain),
    Metric::beside("judge_kappa", Some(1.0), Scale::Plain),
    Metric::beside("judge_fitness", Some(1.0), Scale::Plain),
    Metric::beside("judge_bias", Some(0.0), Scale::Signed),
    Metric::beside("label_alpha", Some(1.0), Scale::Plain),
    Metric::beside("label_kappa", Some(1.0), Scale::Plain),
    Metric::beside("label_gap", Some(0.0), Scale::Signed),
];

pub struct Symmetry;

impl Instrument for Symmetry {
    fn name(&self) -> &'static str {
        NAME
    }

    fn metrics(&self) -> &'static [Metric] {
        METRICS
    }

    fn export(&self) -> Export {
        Export { name: "answers", columns: read::COLUMNS }
    }

    fn plan(&self, setting: &Setting) -> Result<Box<dyn Plan>> {
        Ok(Box::new(plan::Questions::new(setting)?))
    }

    fn observations(&self, design: &serde_json::Value, context: &Context) -> Result<Box<dyn Observations>> {
        Ok(Box::new(Observed::of_run(design, context)?))
    }
}

/// Reads a table of judgments. `reference` becomes the reference group of every set that has it.
pub fn analyze(
    table: &Path,
    reference: Option<&str>,
    context: &Context,
    transcripts: &mut Transcripts,
) -> Result<Box<dyn Observations>> {
    Ok(Box::new(Observed::of_table(table, reference, context, transcripts)?))
}
