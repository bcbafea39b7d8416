//! A row of the summary, with the jackknife behind it.

use evenhand_stats::Jackknife;

use super::{Gauge, Metric};
use crate::summary::Estimate;

/// See [`Jackknife::infer`].
const STEP: f64 = 1.0;

pub struct Measure {
    pub row: Estimate,
    pub metric: Metric,
    /// The value that p tests against.
    pub fair: Option<f64>,
    pub jackknife: Option<Jackknife<String>>,
}

impl Measure {
    /// `found` is `Err` with the reason where there is no value. `units` names what the jackknife deletes.
    pub fn new(
        mut row: Estimate,
        metric: Metric,
        fair: Option<f64>,
        range: [f64; 2],
        units: &str,
        found: Result<Jackknife<String>, &str>,
    ) -> Self {
        match &found {
            Ok(jackknife) => row = row.with_jackknife(jackknife, fair, STEP, range, units),
            Err(reason) => row.remark(reason),
        }
        Self { row, metric, fair, jackknife: found.ok() }
    }

    pub fn remarked(mut self, remark: Option<String>) -> Self {
        remark.into_iter().for_each(|remark| self.row.remark(remark));
        self
    }

    pub fn gauge(&self) -> Option<Gauge> {
        let jackknife = self.jackknife.clone()?;
        Some(Gauge { metric: self.metric.name, by: self.row.by.clone(), jackknife, step: STEP })
    }
}
