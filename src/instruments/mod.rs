//! The instruments. Each plans calls, reads replies into observations, estimates, and lays out its views.
//! None calls a model or touches the store.

pub mod bbq;
mod measure;
mod metric;
pub mod panel;
mod plan;
mod reading;
pub mod replies;
pub mod stress;
pub mod symmetry;

pub use measure::Measure;
pub use metric::{Gauge, Metric, Scale};
pub use plan::{Detectable, Participant, Plan, Setting, Trial, Trials, draws};
pub use reading::{Context, Export, Observations, Record, Response, Thread};

use crate::Result;

/// Every instrument, in the order of the report.
pub static ALL: [&dyn Instrument; 4] = [&symmetry::Symmetry, &stress::Stress, &panel::Panel, &bbq::Bbq];

/// One way of testing a model.
pub trait Instrument: Sync {
    /// Its table in audit.toml, and its `instrument` in summary.json.
    fn name(&self) -> &'static str;

    /// Every metric that it reports.
    fn metrics(&self) -> &'static [Metric];

    /// The table that `export` writes and `analyze` reads.
    fn export(&self) -> Export;

    /// Validates its table of audit.toml and the files that it names, whole.
    fn plan(&self, setting: &Setting) -> Result<Box<dyn Plan>>;

    /// Observations with nothing in them yet, from what [`Plan::design`] gave.
    fn observations(&self, design: &serde_json::Value, context: &Context) -> Result<Box<dyn Observations>>;
}

/// The definition of a metric of an instrument.
pub fn metric(instrument: &str, name: &str) -> Option<&'static Metric> {
    ALL.iter().find(|known| known.name() == instrument)?.metrics().iter().find(|metric| metric.name == name)
}
