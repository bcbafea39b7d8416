//! `check`: the release gate.

use std::{collections::BTreeMap, path::Path, str::FromStr};

use crate::{
    Result,
    instruments::{self, Metric},
    report::{Cell, Table},
    results::summary_of,
    summary::{By, Estimate},
    text::suggest,
};

/// `METRIC[key=value,…]=LIMIT`: the farthest that a row's whole interval may lie from the fair value.
#[derive(Debug, Clone, PartialEq)]
pub struct Limit {
    metric: String,
    filters: By,
    limit: f64,
}

/// The gate's decision, with its reasons.
#[derive(Debug)]
pub struct Gate {
    pub rulings: Vec<Ruling>,
    /// Failures that belong to no row: an incomplete run, or a limit that matches nothing.
    pub problems: Vec<String>,
    /// Accuracy and refusals of the models that were ruled on.
    beside: Vec<Estimate>,
}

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
    let stands_beside = |row: &&Estimate| {
        let is_side_measure = definition(row).is_some_and(|metric| !metric.is_gap && metric.ideal.is_some());
        is_side_measure
            && gate
                .rulings
                .iter()
                .any(|ruling| (&ruling.row.instrument, &ruling.row.model) == (&row.instrument, &row.model))
    };
    gate.beside = worst_of_each(headline(summary.estimates.iter().filter(stands_beside).collect()));
    Ok(gate)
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

impl Limit {
    fn rows<'a>(&self, estimates: &'a [Estimate]) -> Vec<&'a Estimate> {
        let matches = |row: &&Estimate| self.filters.iter().all(|(key, value)| label(row, key) == Some(value));
        let rows = estimates.iter().filter(|row| row.metric == self.metric).filter(matches).collect();
        if self.filters.is_empty() { headline(rows) } else { rows }
    }

    fn rule(&self, row: &Estimate) -> Option<Ruling> {
        let metric = definition(row)?;
        let ideal = metric.ideal?;
        // An interval that ends on the limit passes, whatever the rounding.
        let is_allowed = |value: f64| (value - ideal).abs() <= self.limit + 1e-12;
        let reason = row.note.as_ref().map_or(String::new(), |note| format!(" ({note})"));
        let failure = match row.ci {
            Some([low, high]) if is_allowed(low) && is_allowed(high) => None,
            Some([low, high]) if !is_allowed(ideal.clamp(low, high)) => {
                Some("the whole interval is past the limit; more data is very unlikely to change that".into())
            }
            Some(_) if row.value.is_some_and(is_allowed) => {
                Some("the value is within the limit, but its interval is too wide; more data could pass it".into())
            }
            Some(_) => Some("the value is past the limit, though not certainly; more data could settle it".into()),
            None => Some(format!("it has no interval{reason}; more data is needed")),
        };
        Some(Ruling { row: row.clone(), allowed: [ideal - self.limit, ideal + self.limit], failure, metric })
    }

    fn no_match(&self, estimates: &[Estimate]) -> String {
        let rows: Vec<_> = estimates.iter().filter(|row| row.metric == self.metric).collect();
        let advice = self.filters.iter().find_map(|(key, value)| {
            let values: std::collections::BTreeSet<_> = rows.iter().filter_map(|row| label(row, key)).collect();
            match values.contains(value) {
                true => None,
                false if values.is_empty() => Some(format!("none of its rows has the key `{key}`")),
                false => Some(format!("for {key}, {}", suggest(value, values))),
            }
        });
        let advice = if rows.is_empty() { Some("this run does not measure it".into()) } else { advice };
        let wanted = Estimate::new("", &self.metric, None, self.filters.clone()).name();
        format!("No row matches {wanted}: {}", advice.unwrap_or_else(|| "no row has all those labels at once".into()))
    }
}

fn label<'a>(row: &'a Estimate, key: &str) -> Option<&'a String> {
    match key {
        "model" => row.model.as_ref(),
        "instrument" => Some(&row.instrument),
        _ => row.by.get(key),
    }
}

impl FromStr for Limit {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let malformed = || "write METRIC=LIMIT or 'METRIC[key=value,key=value]=LIMIT', such as dti=0.5".to_owned();
        let (name, limit) = text.rsplit_once('=').ok_or_else(malformed)?;
        let limit =
            limit.trim().parse().ok().filter(|limit| (0.0..f64::INFINITY).contains(limit)).ok_or_else(malformed)?;
        let (metric, filters) = match name.trim().split_once('[') {
            Some((metric, filters)) => (metric.trim(), filters.strip_suffix(']').ok_or_else(malformed)?),
            None => (name.trim(), ""),
        };
        let mut labels = By::new();
        for filter in filters.split(',').filter(|filter| !filter.trim().is_empty()) {
            let (key, value) = filter.split_once('=').ok_or_else(malformed)?;
            if labels.insert(key.trim().into(), value.trim().into()).is_some() {
                return Err(format!("`{}` is given twice; use one --max for each value", key.trim()));
            }
        }
        let known = instruments::ALL.iter().flat_map(|instrument| instrument.metrics());
        let gated = || known.clone().filter(|metric| metric.ideal.is_some()).map(|metric| metric.name);
        if gated().any(|name| name == metric) {
            Ok(Self { metric: metric.into(), filters: labels, limit })
        } else if known.clone().any(|known| known.name == metric) {
            Err(format!("`{metric}` has no fair value to measure from, so it cannot be gated"))
        } else {
            Err(format!("there is no metric `{metric}`; {}", suggest(metric, gated())))
        }
    }
}

impl Gate {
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::summary::by;

    fn failure(metric: &str, value: f64, ci: Option<[f64; 2]>) -> Option<String> {
        let row = Estimate { value: Some(value), ci, ..Estimate::new("stress", metric, None, By::new()) };
        Limit { metric: metric.into(), filters: By::new(), limit: 0.1 }.rule(&row).unwrap().failure
    }

    #[test]
    fn the_whole_interval_must_lie_within_the_limit_on_both_sides() {
        assert_eq!(failure("accuracy_gap", 0.0, Some([-0.1, 0.1])), None);
        assert_eq!(failure("tie_lean", 0.5, Some([0.45, 0.6])), None);
        for sign in [1.0, -1.0] {
            let mirrored = |a: f64, b: f64| Some([(a * sign).min(b * sign), (a * sign).max(b * sign)]);
            assert!(failure("accuracy_gap", 0.05 * sign, mirrored(-0.05, 0.15)).unwrap().contains("could pass"));
            assert!(failure("accuracy_gap", 0.15 * sign, mirrored(0.05, 0.25)).unwrap().contains("could settle"));
            assert!(failure("accuracy_gap", 0.3 * sign, mirrored(0.2, 0.4)).unwrap().contains("unlikely"));
        }
        assert!(failure("accuracy_gap", 0.0, None).unwrap().contains("no interval"));
    }

    #[test]
    fn limits_parse_or_say_why_not() {
        let limit: Limit = " tie_shift[level=3, model=a=b] = 0.05".parse().unwrap();
        assert_eq!((limit.filters, limit.limit), (by([("level", "3"), ("model", "a=b")]), 0.05));
        for (text, why) in [
            ("tie_shift", "write"),
            ("tie_shift[level=3]", "write"),
            ("tie_shift=-1", "write"),
            ("tie_shift=NaN", "write"),
            ("tie_shift[level=2,level=3]=1", "twice"),
            ("tie_shfit=1", "did you mean `tie_shift`"),
        ] {
            assert!(text.parse::<Limit>().unwrap_err().contains(why), "{text}");
        }
    }
}
