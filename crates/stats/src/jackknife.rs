use std::ops::{AddAssign, Sub};

use crate::{Inference, t_inference};

/// Hits out of trials.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Rate {
    pub hits: u32,
    pub trials: u32,
}

impl Rate {
    pub fn count(&mut self, hit: bool) {
        *self += Self { hits: hit.into(), trials: 1 };
    }

    /// `None` with no trials.
    pub fn value(self) -> Option<f64> {
        (self.trials > 0).then(|| f64::from(self.hits) / f64::from(self.trials))
    }
}

impl AddAssign for Rate {
    fn add_assign(&mut self, other: Self) {
        self.hits += other.hits;
        self.trials += other.trials;
    }
}

impl Sub for Rate {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { hits: self.hits - other.hits, trials: self.trials - other.trials }
    }
}

/// A statistic on all units, and again with each unit deleted.
#[derive(Debug, Clone, PartialEq)]
pub struct Jackknife<Unit> {
    pub value: f64,
    /// Sorted by unit. `None` where the deletion leaves the statistic undefined.
    pub deleted: Vec<(Unit, Option<f64>)>,
}

impl<Unit: Ord + Clone> Jackknife<Unit> {
    /// For a statistic of `N` pooled rates. A unit with no trials is no unit.
    pub fn of_rates<const N: usize>(
        units: impl IntoIterator<Item = (Unit, [Rate; N])>,
        statistic: impl Fn([Rate; N]) -> Option<f64>,
    ) -> Option<Self> {
        let mut units: Vec<_> =
            units.into_iter().filter(|(_, rates)| rates.iter().any(|rate| rate.trials > 0)).collect();
        units.sort_by(|a, b| a.0.cmp(&b.0));
        let mut total = [Rate::default(); N];
        for (_, rates) in &units {
            total.iter_mut().zip(rates).for_each(|(total, rate)| *total += *rate);
        }
        let without = |rates: [Rate; N]| statistic(std::array::from_fn(|i| total[i] - rates[i]));
        Some(Self {
            value: statistic(total)?,
            deleted: units.into_iter().map(|(unit, rates)| (unit, without(rates))).collect(),
        })
    }

    /// A weighted sum of statistics that share units, such as a paired difference or a mean over models.
    /// Deleting a unit that a statistic lacks leaves that statistic as it is.
    pub fn combine(terms: &[(f64, &Self)]) -> Self {
        let mut units: Vec<&Unit> =
            terms.iter().flat_map(|(_, term)| term.deleted.iter().map(|(unit, _)| unit)).collect();
        units.sort();
        units.dedup();
        let without = |unit| terms.iter().map(|(weight, term)| Some(weight * term.without(unit)?)).sum();
        Self {
            value: terms.iter().map(|(weight, term)| weight * term.value).sum(),
            deleted: units.into_iter().map(|unit| (unit.clone(), without(unit))).collect(),
        }
    }

    fn without(&self, unit: &Unit) -> Option<f64> {
        self.deleted.binary_search_by(|(other, _)| other.cmp(unit)).map_or(Some(self.value), |at| self.deleted[at].1)
    }

    pub fn units(&self) -> usize {
        self.deleted.len()
    }

    /// `None` if a deletion left the statistic undefined.
    pub fn standard_error(&self) -> Option<f64> {
        let values: Vec<f64> = self.deleted.iter().map(|(_, value)| *value).collect::<Option<_>>()?;
        let n = values.len() as f64;
        let mean = values.iter().sum::<f64>() / n;
        (n > 1.0).then(|| ((n - 1.0) / n * values.iter().map(|value| (value - mean).powi(2)).sum::<f64>()).sqrt())
    }

    /// The t interval and test. The standard error is at least `step / units`, the effect of one unit that differs
    /// by `step`: without that floor, rare events give intervals of no width.
    pub fn infer(&self, fair: f64, step: f64) -> Option<Inference> {
        t_inference(self.value, self.standard_error()?.max(step / self.units() as f64), self.units(), fair)
    }

    /// The same statistic with its units named another way.
    pub fn rename<Other: Ord>(self, name: impl Fn(Unit) -> Other) -> Jackknife<Other> {
        let mut deleted: Vec<_> = self.deleted.into_iter().map(|(unit, value)| (name(unit), value)).collect();
        deleted.sort_by(|a, b| a.0.cmp(&b.0));
        Jackknife { value: self.value, deleted }
    }
}
