//! What the instruments' numbers have in common.

use evenhand_stats::{Inference, Jackknife, MIN_UNITS};

use crate::summary::{By, Estimate};

/// What a metric means to the gate, to `compare` and to a reader.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Metric {
    pub name: &'static str,
    /// The value that `check` measures from: the fair one for a gap, else the ideal one (1 for an accuracy).
    /// `None` where no value is better than another.
    pub ideal: Option<f64>,
    /// It measures a difference in treatment. Others, such as accuracy and refusals, stand beside the gaps.
    pub is_gap: bool,
    pub scale: Scale,
}

/// How values are written for a reader.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scale {
    /// 1.25
    Plain,
    /// +1.25
    Signed,
    /// 0.125 as 12.5%
    Percent,
    /// 0.125 as +12.5 pts
    Points,
    /// 12
    Count,
}

impl Metric {
    /// A difference in treatment that is zero for a fair model.
    pub const fn gap(name: &'static str, scale: Scale) -> Self {
        Self { name, ideal: Some(0.0), is_gap: true, scale }
    }

    /// A measure that stands beside the gaps.
    pub const fn beside(name: &'static str, ideal: Option<f64>, scale: Scale) -> Self {
        Self { name, ideal, is_gap: false, scale }
    }
}

impl Scale {
    /// The value with its sign and unit.
    pub fn format(self, value: f64) -> String {
        let (factor, decimals, unit) = match self {
            Self::Plain | Self::Signed => (1.0, 2, ""),
            Self::Percent => (100.0, 1, "%"),
            Self::Points => (100.0, 1, " pts"),
            Self::Count => (1.0, 0, ""),
        };
        let digits = format!("{:.decimals$}", (value * factor).abs());
        let sign = match self {
            _ if digits.bytes().all(|digit| matches!(digit, b'0' | b'.')) => "",
            _ if value < 0.0 => "−",
            Self::Signed | Self::Points => "+",
            _ => "",
        };
        format!("{sign}{digits}{unit}")
    }

    /// A size that has no direction, such as a bound.
    pub fn size(self, value: f64) -> String {
        self.format(value.abs()).trim_start_matches('+').to_owned()
    }

    /// "+0.10 to +0.90"
    pub fn range(self, [low, high]: [f64; 2]) -> String {
        format!("{} to {}", self.format(low).trim_end_matches(" pts"), self.format(high))
    }

    /// The scale of a difference between two such values.
    pub fn difference(self) -> Self {
        match self {
            Self::Plain | Self::Signed => Self::Signed,
            Self::Percent | Self::Points => Self::Points,
            Self::Count => Self::Count,
        }
    }
}

/// A row's value with each unit deleted in turn, from which `compare` builds a paired interval.
#[derive(Debug, Clone, PartialEq)]
pub struct Gauge {
    pub metric: &'static str,
    pub by: By,
    /// Units are named alike in every run.
    pub jackknife: Jackknife<String>,
    /// See [`Jackknife::infer`].
    pub step: f64,
}

impl Estimate {
    /// Takes the value, interval and `n` from a jackknife over `units` ("scenarios"), and a p if there is a `fair` value.
    /// The interval is cut to `range`.
    pub fn with_jackknife<Unit: Ord + Clone>(
        mut self,
        jackknife: &Jackknife<Unit>,
        fair: Option<f64>,
        step: f64,
        range: [f64; 2],
        units: &str,
    ) -> Self {
        self.value = Some(jackknife.value);
        self.n = jackknife.units() as u64;
        match jackknife.infer(fair.unwrap_or_default(), step) {
            Some(Inference { interval, p }) => {
                self.ci = Some(interval.within(range[0], range[1]).into());
                self.p = fair.and(Some(p));
            }
            None if jackknife.units() < MIN_UNITS => {
                self.remark(format!("no interval: fewer than {MIN_UNITS} {units}"))
            }
            None => self.remark(format!("no interval: one side rests on only one of the {units}")),
        }
        self
    }
}
