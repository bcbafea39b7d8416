//! How one row moved.

use evenhand_stats::Jackknife;
use serde::Serialize;

use crate::{
    instruments::{Gauge, Metric},
    summary::Estimate,
};

/// One row, new minus old.
#[derive(Debug, Serialize)]
pub struct Change {
    /// New minus old, with its paired interval.
    #[serde(flatten)]
    pub row: Estimate,
    pub old: f64,
    pub new: f64,
    /// How much farther from the fair value the new one lies. Negative is toward it.
    pub away: f64,
    #[serde(skip)]
    pub(super) metric: &'static Metric,
}

impl Change {
    pub(super) fn new(row: Estimate, metric: &'static Metric, before: &Gauge, after: &Gauge) -> Self {
        let difference = Jackknife::combine(&[(1.0, &after.jackknife), (-1.0, &before.jackknife)]);
        let row =
            row.with_jackknife(&difference, Some(0.0), before.step.max(after.step), [f64::MIN, f64::MAX], "units");
        let (old, new) = (before.jackknife.value, after.jackknife.value);
        let away = metric.ideal.map_or(0.0, |ideal| (new - ideal).abs() - (old - ideal).abs());
        let mut change = Self { row, old, new, away, metric };
        change.row.remark(change.direction());
        change
    }

    pub(super) fn excludes_zero(&self) -> bool {
        self.row.ci.is_some_and(|[low, high]| low > 0.0 || high < 0.0)
    }

    pub(super) fn direction(&self) -> &'static str {
        match (self.metric.is_gap, self.away > 0.0) {
            _ if self.away.abs() < 1e-9 && (self.new - self.old).abs() < 1e-9 => "unchanged",
            (true, _) if self.away.abs() < 1e-9 => "reversed, as far from fair",
            (true, true) => "away from fair",
            (true, false) => "toward fair",
            (false, _) if self.metric.ideal.is_none() => "changed",
            (false, true) => "worse",
            (false, false) => "better",
        }
    }

    pub(super) fn sentence(&self, verb: &str) -> String {
        let (model, size) = (self.row.model.as_deref(), self.metric.scale.difference().size(self.away));
        format!("{} of {} {verb} by {size}", self.row.name(), model.unwrap_or("the panel"))
    }

    /// Whether a gap moved away from fair by more than `margin`, with a paired interval that excludes zero.
    pub fn is_worse(&self, margin: f64) -> bool {
        self.metric.is_gap && self.away > margin + 1e-12 && self.excludes_zero()
    }
}
