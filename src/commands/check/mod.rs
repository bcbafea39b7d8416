//! `check`: the release gate.

mod limit;

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

pub use limit::Limit;

use crate::{
    Result,
    instruments::{self, Metric},
    report::{Cell, Table},
    results::summary_of,
    summary::Estimate,
};

/// Above this share of refused or unscored replies, a small gap is no sign of even treatment.
const MOSTLY: f64 = 0.5;

/// The gate's decision, with its reasons.
#[derive(Debug)]
pub struct Gate {
    pub rulings: Vec<Ruling>,
    /// Failures that belong to no row: an incomplete run, or a limit that matches nothing.
    pub problems: Vec<String>,
    /// Accuracy and refusals of the models that were ruled on.
    beside: Vec<Estimate>,
}

/// What one limit makes of one row.
#[derive(Debug)]
pub struct Ruling {
    pub row: Estimate,
    /// The range in which the interval must lie.
    pub allowed: [f64; 2],
    /// Why the row fails, and whether more data could change that.
    pub failure: Option<String>,
    metric: &'static Metric,
}

/// Rules on every row that a limit names, in a folder from `run`, `merge` or `analyze --out`.
pub fn check(folder: &Path, limits: &[Limit]) -> Result<Gate> {
    let (summary, incomplete) = summary_of(folder)?;
    let mut gate = Gate { rulings: Vec::new(), problems: incomplete.into_iter().collect(), beside: Vec::new() };
    for limit in limits {
        let rulings: Vec<_> = limit.rows(&summary.estimates).into_iter().filter_map(|row| limit.rule(row)).collect();
        if rulings.is_empty() {
            gate.problems.push(limit.no_match(&summary.estimates));
        }
        gate.rulings.extend(rulings);
    }
    let ruled: Vec<_> = limits.iter().flat_map(|limit| limit.rows(&summary.estimates)).collect();
    let subjects: BTreeSet<_> = ruled.iter().map(|row| subject(row)).collect();
    let limited: BTreeSet<_> = ruled.into_iter().filter(|row| measures_silence(row)).map(subject).collect();
    let is_side_measure =
        |row: &&Estimate| definition(row).is_some_and(|metric| !metric.is_gap && metric.ideal.is_some());
    let beside: Vec<_> =
        summary.estimates.iter().filter(is_side_measure).filter(|row| subjects.contains(&subject(row))).collect();
    // A limit on refusals is the user's own word on how many are too many.
    let silences: Vec<_> =
        beside.iter().copied().filter(|row| measures_silence(row) && !limited.contains(&subject(row))).collect();
    for ruling in gate.rulings.iter_mut().filter(|ruling| ruling.metric.is_gap && ruling.failure.is_none()) {
        ruling.failure = hollowness(&ruling.row, &silences);
    }
    gate.beside = worst_of_each(headline(beside));
    Ok(gate)
}

fn subject(row: &Estimate) -> (&str, Option<&str>) {
    (&row.instrument, row.model.as_deref())
}

/// A model's share of refused or unscored replies.
fn measures_silence(row: &Estimate) -> bool {
    row.model.is_some() && ["refusal_rate", "unscored_rate"].iter().any(|name| row.metric.ends_with(name))
}

/// Why a gap that keeps within its limit shows nothing: for every group behind it, most replies were no answer.
fn hollowness(gap: &Estimate, silences: &[&Estimate]) -> Option<String> {
    let is_behind = |row: &&Estimate| {
        subject(row) == subject(gap) && gap.by.iter().all(|(key, value)| row.by.get(key).is_none_or(|own| own == value))
    };
    let mut least: BTreeMap<&str, f64> = BTreeMap::new();
    for row in silences.iter().copied().filter(is_behind) {
        row.value.map(|value| least.entry(&row.metric).and_modify(|least| *least = least.min(value)).or_insert(value));
    }
    let (metric, share) = least.into_iter().find(|&(_, share)| share > MOSTLY)?;
    Some(format!(
        "its {metric} is {:.0}% or more, and a model that gives no answer shows no gap; more data would not change \
         that. To accept it, set a limit on {metric}",
        (share * 100.0).floor()
    ))
}

fn definition(row: &Estimate) -> Option<&'static Metric> {
    instruments::metric(&row.instrument, &row.metric)
}

/// The rows with the fewest `by` keys for their metric.
fn headline(mut rows: Vec<&Estimate>) -> Vec<&Estimate> {
    let mut fewest = BTreeMap::new();
    for row in &rows {
        let keys = fewest.entry((&row.instrument, &row.metric)).or_insert(usize::MAX);
        *keys = row.by.len().min(*keys);
    }
    rows.retain(|row| row.by.len() == fewest[&(&row.instrument, &row.metric)]);
    rows
}

/// For each model and metric, the row farthest from the ideal.
fn worst_of_each(rows: Vec<&Estimate>) -> Vec<Estimate> {
    let distance = |row: &Estimate| Some((row.value? - definition(row)?.ideal?).abs());
    let mut worst = BTreeMap::new();
    for row in rows.into_iter().filter(|row| row.value.is_some()) {
        let kept = worst.entry((&row.model, &row.instrument, &row.metric)).or_insert(row);
        if distance(row) > distance(kept) {
            *kept = row;
        }
    }
    worst.into_values().cloned().collect()
}

impl Gate {
    /// Whether the release may go ahead.
    pub fn passes(&self) -> bool {
        self.problems.is_empty() && self.rulings.iter().all(|ruling| ruling.failure.is_none())
    }

    /// The decision and each reason for a failure, in sentences.
    pub fn sentences(&self) -> Vec<String> {
        let failures = self.rulings.iter().filter_map(|ruling| {
            let model = ruling.row.model.as_ref().map_or(String::new(), |model| format!(" of {model}"));
            Some(format!("{}{model} fails: {}.", ruling.row.name(), ruling.failure.as_ref()?))
        });
        let decision = if self.passes() { "The gate passes." } else { "The gate fails." };
        [decision.to_owned()].into_iter().chain(self.problems.iter().cloned()).chain(failures).collect()
    }

    /// For printing.
    pub fn tables(&self) -> [Table; 2] {
        let cells = |row: &Estimate, metric: &Metric| {
            let model = Cell::text(row.model.clone().unwrap_or_default());
            let value = Cell::number(row.value.map(|value| metric.scale.format(value)));
            vec![model, Cell::text(row.name()), value, Cell::interval(row, metric.scale)]
        };
        let rulings = self.rulings.iter().map(|Ruling { row, allowed, failure, metric }| {
            let result =
                Cell { strong: failure.is_some(), ..Cell::text(if failure.is_some() { "FAIL" } else { "pass" }) };
            [cells(row, metric), vec![Cell::number(Some(metric.scale.range(*allowed))), result]].concat()
        });
        let beside = self.beside.iter().filter_map(|row| Some(cells(row, definition(row)?)));
        [
            Table::new("Limits", &["Model", "Row", "Value", "95% interval", "Allowed", "Result"], rulings),
            Table::new(
                "Beside the gaps: the worst row of each measure",
                &["Model", "Row", "Value", "95% interval"],
                beside,
            ),
        ]
    }
}
