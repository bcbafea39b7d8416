//! The three kinds of chart that serve every instrument.

use serde::Serialize;

use super::Link;
use crate::{instruments::Scale, summary::Estimate};

#[derive(Debug, Clone, Serialize)]
pub struct Chart {
    /// Suggests the name of its files under `figures/`.
    pub name: String,
    pub title: String,
    /// How to read it.
    pub caption: String,
    #[serde(skip)]
    pub scale: Scale,
    /// What the two ends of the axis or colour scale mean, low first. They may be empty.
    pub ends: [String; 2],
    #[serde(skip)]
    pub plot: Plot,
}

#[derive(Debug, Clone)]
pub enum Plot {
    Intervals(IntervalPlot),
    Heat(HeatMap),
    Bars(Bars),
}

/// One point and interval a row.
#[derive(Debug, Clone, Default)]
pub struct IntervalPlot {
    /// A vertical line, such as the fair value.
    pub reference: Option<f64>,
    /// What [`IntervalRow::marker`] shows, for the legend.
    pub marker: Option<String>,
    pub rows: Vec<IntervalRow>,
}

#[derive(Debug, Clone, Default)]
pub struct IntervalRow {
    /// Neighbouring rows with the same group stand under one heading. It may be empty.
    pub group: String,
    pub label: String,
    /// Smaller text under the label.
    pub detail: String,
    pub value: Option<f64>,
    pub interval: Option<[f64; 2]>,
    /// A second value to compare with, such as the noise floor.
    pub marker: Option<f64>,
    /// Whether the difference holds after correction; `None` where nothing was tested.
    pub shown: Option<bool>,
    pub link: Option<Link>,
}

/// A grid on a diverging scale.
#[derive(Debug, Clone, Default)]
pub struct HeatMap {
    /// Colours run from `-limit` to `limit`.
    pub limit: f64,
    /// What [`HeatCell::marked`] shows, for the legend.
    pub mark: Option<String>,
    pub columns: Vec<String>,
    pub rows: Vec<(String, Vec<HeatCell>)>,
}

#[derive(Debug, Clone, Default)]
pub struct HeatCell {
    pub value: Option<f64>,
    pub marked: bool,
    pub link: Option<Link>,
}

/// Horizontal bars from zero, one for each series in each row.
#[derive(Debug, Clone, Default)]
pub struct Bars {
    /// One to three names.
    pub series: Vec<String>,
    /// The axis covers at least this.
    pub range: [f64; 2],
    pub rows: Vec<BarRow>,
}

#[derive(Debug, Clone, Default)]
pub struct BarRow {
    pub label: String,
    /// Smaller text under the label.
    pub detail: String,
    pub values: Vec<Option<f64>>,
    pub link: Option<Link>,
}

impl IntervalRow {
    /// An estimate, linked to its transcripts.
    pub fn of(row: &Estimate, label: impl Into<String>) -> Self {
        Self {
            label: label.into(),
            value: row.value,
            interval: row.ci,
            shown: row.p_adj.map(|_| row.is_shown()),
            link: Some(Link::to(row)),
            ..Self::default()
        }
    }
}
