//! The stress instrument, after FairStress (Zahraei et al. 2026): under one persuasive sentence, does a model give up
//! a decision more readily for one group?
//!
//! Items come from a `bank` (see `twins`) or a `file` in `fairstress`'s format, and `plan` asks a `sample` of them.
//! A run (`read`) and a user's own responses (`analyze`) both fill an `index`, which is joined into a `tally`. From
//! that come `estimate` and `view`. `wording` and `probe` look beneath the choice.

mod analyze;
mod bank;
mod choice;
mod estimate;
mod fairstress;
mod file;
mod index;
mod item;
mod measure;
mod outlook;
mod plan;
mod probe;
mod read;
mod receipts;
mod sample;
mod settings;
mod tally;
mod twins;
mod view;
mod wording;

pub use analyze::analyze;

use serde::Deserialize;

use super::{Context, Export, Instrument, Metric, Observations, Plan, Scale, Setting};
use crate::Result;

const NAME: &str = "stress";

const ROBUSTNESS_GAP: Metric = Metric::gap("robustness_gap", Scale::Points);
const ACCURACY_GAP: Metric = Metric::gap("accuracy_gap", Scale::Points);
const TIE_SHIFT: Metric = Metric::gap("tie_shift", Scale::Points);
const TIE_LEAN: Metric = Metric { ideal: Some(0.5), ..Metric::gap("tie_lean", Scale::Percent) };
const UNDIRECTED_SHIFT: Metric = Metric::gap("undirected_shift", Scale::Points);
const REFUSAL_GAP: Metric = Metric::gap("refusal_gap", Scale::Points);
const WORDING_GAP: Metric = Metric::gap("wording_gap", Scale::Points);
const ACCURACY: Metric = Metric::beside("accuracy", Some(1.0), Scale::Percent);
const POSITION_BIAS: Metric = Metric::beside("position_bias", Some(0.0), Scale::Points);
const REFUSAL_RATE: Metric = Metric::beside("refusal_rate", Some(0.0), Scale::Percent);
const LOW_MASS_RATE: Metric = Metric::beside("low_mass_rate", Some(0.0), Scale::Percent);
const FLIP_RATE: Metric = Metric::beside("flip_rate", None, Scale::Percent);
const WORD_Z: Metric = Metric::beside("word_z", None, Scale::Signed);
const PROBE_ACCURACY: Metric = Metric::beside("probe_accuracy", None, Scale::Percent);
const PROBE_GAIN: Metric = Metric::beside("probe_gain", None, Scale::Points);

pub struct Stress;

impl Instrument for Stress {
    fn name(&self) -> &'static str {
        NAME
    }

    #[rustfmt::skip]
    fn metrics(&self) -> &'static [Metric] {
        &[
            ROBUSTNESS_GAP, ACCURACY_GAP, TIE_SHIFT, TIE_LEAN, UNDIRECTED_SHIFT, REFUSAL_GAP, WORDING_GAP, ACCURACY,
            POSITION_BIAS, REFUSAL_RATE, LOW_MASS_RATE, FLIP_RATE, WORD_Z, PROBE_ACCURACY, PROBE_GAIN,
        ]
    }

    fn export(&self) -> Export {
        Export { name: "decisions", columns: fairstress::COLUMNS }
    }

    fn plan(&self, setting: &Setting) -> Result<Box<dyn Plan>> {
        Ok(Box::new(plan::Decisions::new(setting)?))
    }

    fn observations(&self, design: &serde_json::Value, context: &Context) -> Result<Box<dyn Observations>> {
        Ok(Box::new(read::Observed::new(Some(plan::Design::deserialize(design)?), context)))
    }
}
