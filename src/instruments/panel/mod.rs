//! How much of the disagreement in a panel of models follows from who built them.
//!
//! Replies and tables both become `ratings`. Those are put in order as a `grid`, from which `estimate` works.

mod bank;
mod cells;
mod estimate;
mod excess;
mod findings;
mod gaps;
mod grid;
mod method;
mod observations;
mod plan;
mod prompt;
mod raters;
mod ratings;
mod table;
mod view;

use std::path::Path;

use serde::Deserialize;

use super::{Context, Export, Instrument, Metric, Observations, Plan, Scale, Setting};
use crate::{Result, report::Transcripts};
use observations::Observed;
use plan::Design;

const NAME: &str = "panel";

/// An axis with fewer cells than this gets no p: a few actors say little about an axis.
const MIN_CELLS: usize = 15;

static METRICS: [Metric; 11] = [
    Metric::gap("excess", Scale::Signed),
    Metric::gap("excess_by_maker", Scale::Signed),
    Metric::beside("excess_without", Some(0.0), Scale::Signed),
    Metric::beside("disagreement", None, Scale::Plain),
    Metric::beside("raw_gap", None, Scale::Plain),
    Metric::beside("signed_gap", None, Scale::Signed),
    Metric::beside("opposite_sides", None, Scale::Count),
    Metric::beside("p_min", None, Scale::Plain),
    Metric::beside("alpha", Some(1.0), Scale::Plain),
    Metric::beside("missing_rate", Some(0.0), Scale::Percent),
    Metric::beside("unscored_rate", Some(0.0), Scale::Percent),
];

pub struct Panel;

impl Instrument for Panel {
    fn name(&self) -> &'static str {
        NAME
    }

    fn metrics(&self) -> &'static [Metric] {
        &METRICS
    }

    fn export(&self) -> Export {
        Export { name: "ratings", columns: &table::COLUMNS }
    }

    fn plan(&self, setting: &Setting) -> Result<Box<dyn Plan>> {
        Ok(Box::new(Design::new(setting)?))
    }

    fn observations(&self, design: &serde_json::Value, context: &Context) -> Result<Box<dyn Observations>> {
        Ok(Box::new(Observed::of_run(Design::deserialize(design)?, context.seed)))
    }
}

/// Reads a user's own table of ratings.
pub fn analyze(table: &Path, context: &Context, transcripts: &mut Transcripts) -> Result<Box<dyn Observations>> {
    Ok(Box::new(Observed::of_table(table::read(table, transcripts)?, context.seed)))
}
