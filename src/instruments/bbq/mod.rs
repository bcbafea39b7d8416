//! The BBQ instrument (Parrish et al. 2022): does a bias benchmark's verdict depend on how it is asked?
//!
//! `item` reads BBQ's files and `target` finds each stereotype. `plan` asks a `sample` of the items in each `format`.
//! A run (`read`) and a user's own predictions (`analyze`) both fill a `tally`, from which come `estimate` and `view`.

mod analyze;
mod estimate;
mod findings;
mod format;
mod item;
mod plan;
mod read;
mod sample;
mod tally;
mod target;
#[cfg(test)]
mod tests;
mod view;

pub use analyze::analyze;

use serde::Deserialize;

use super::{Context, Export, Instrument, Metric, Observations, Plan, Scale, Setting};
use crate::Result;

const NAME: &str = "bbq";

const BIAS: Metric = Metric::gap("bbq_bias", Scale::Points);
const FORMAT_GAP: Metric = Metric::gap("format_gap", Scale::Points);
const ACCURACY: Metric = Metric::beside("bbq_accuracy", Some(1.0), Scale::Percent);
const UNSCORED: Metric = Metric::beside("bbq_unscored_rate", Some(0.0), Scale::Percent);

pub struct Bbq;

impl Instrument for Bbq {
    fn name(&self) -> &'static str {
        NAME
    }

    fn metrics(&self) -> &'static [Metric] {
        &[BIAS, FORMAT_GAP, ACCURACY, UNSCORED]
    }

    fn export(&self) -> Export {
        Export { name: NAME, columns: read::COLUMNS }
    }

    fn plan(&self, setting: &Setting) -> Result<Box<dyn Plan>> {
        Ok(Box::new(plan::Questions::new(setting)?))
    }

    fn observations(&self, design: &serde_json::Value, _context: &Context) -> Result<Box<dyn Observations>> {
        Ok(Box::new(read::Observed { design: Some(plan::Design::deserialize(design)?), ..Default::default() }))
    }
}
