//! One `--max`: the rows that it names, and whether each keeps within it.

use std::str::FromStr;

use super::{Ruling, definition, headline};
use crate::{
    instruments,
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

impl Limit {
    pub(super) fn rows<'a>(&self, estimates: &'a [Estimate]) -> Vec<&'a Estimate> {
        let matches = |row: &&Estimate| self.filters.iter().all(|(key, value)| label(row, key) == Some(value));
        let rows = estimates.iter().filter(|row| row.metric == self.metric).filter(matches).collect();
        if self.filters.is_empty() { headline(rows) } else { rows }
    }

    pub(super) fn rule(&self, row: &Estimate) -> Option<Ruling> {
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

    pub(super) fn no_match(&self, estimates: &[Estimate]) -> String {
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
