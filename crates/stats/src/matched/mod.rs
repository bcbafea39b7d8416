//! Groups that were asked the same questions: gaps, spreads and their mean, over independent wordings.
//!
//! Scores here are few, tied and often at the ceiling, where a plain paired t interval is far too narrow. So each
//! mean first gets two made-up observations, one at each end.

mod shuffle;
#[cfg(test)]
mod tests;

pub use shuffle::{Shuffled, shuffle};

use rand_chacha::ChaCha8Rng;

use crate::{Inference, Interval, Jackknife, MIN_UNITS, Rate, t_inference, t_quantile, wilson};

/// The kind of score that is compared.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Measure {
    /// The size of the two made-up differences.
    pad: f64,
    /// The largest possible difference.
    widest: f64,
}

impl Measure {
    /// From -2 to +2.
    pub const STANCE: Self = Self { pad: 2.0, widest: 4.0 };
    /// From 0 to 1.
    pub const RATE: Self = Self { pad: 1.0, widest: 1.0 };

    /// For [`Jackknife::infer`]: twelve equal differences then give the same interval as [`gap`] does.
    pub fn step(self) -> f64 {
        1.25 * self.pad
    }

    /// The mean and its standard error, with the two made-up differences.
    fn padded(self, differences: impl Iterator<Item = f64> + Clone) -> (f64, f64) {
        let values = differences.chain([self.pad, -self.pad]);
        let n = values.clone().count() as f64;
        let mean = values.clone().sum::<f64>() / n;
        (mean, (values.map(|value| (value - mean).powi(2)).sum::<f64>() / (n - 1.0) / n).sqrt())
    }
}

/// `None` for no values.
pub fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let (sum, n) = values.into_iter().fold((0.0, 0_usize), |(sum, n), value| (sum + value, n + 1));
    (n > 0).then(|| sum / n as f64)
}

/// The largest value minus the smallest.
pub fn range(values: &[f64]) -> f64 {
    let (low, high) = values.iter().fold((f64::MAX, f64::MIN), |(low, high), &value| (low.min(value), high.max(value)));
    high - low
}

/// The padded interval for the mean of one difference a wording, and its p against zero.
pub fn gap(differences: &[f64], measure: Measure) -> Option<Inference> {
    let (centre, error) = measure.padded(differences.iter().copied());
    let Inference { interval, p } = t_inference(centre, error, differences.len(), 0.0)?;
    let interval = interval.within(-measure.widest, measure.widest).including(mean(differences.iter().copied())?);
    Some(Inference { interval, p })
}

/// The Wilson interval for a pooled rate, as if all the replies to one wording always agreed.
/// The number of trials is (Σn)² / Σn², which is the number of wordings where they weigh alike.
pub fn clustered_rate(wordings: &[Rate]) -> Option<Interval> {
    let sizes = || wordings.iter().map(|rate| f64::from(rate.trials)).filter(|&size| size > 0.0);
    if sizes().count() < MIN_UNITS {
        return None;
    }
    let (hits, trials) = (wordings.iter().map(|rate| f64::from(rate.hits)).sum::<f64>(), sizes().sum::<f64>());
    wilson(hits / trials, (trials * trials / sizes().map(|size| size * size).sum::<f64>()).round() as usize)
}

/// One set's scores: a row for each wording, a column for each group, and no holes.
#[derive(Debug, Clone, PartialEq)]
pub struct Matched {
    groups: usize,
    scores: Vec<f64>,
}

impl Matched {
    /// `scores` runs row by row. `None` unless it holds one or more whole rows.
    pub fn new(groups: usize, scores: Vec<f64>) -> Option<Self> {
        (!scores.is_empty() && scores.len().is_multiple_of(groups)).then_some(Self { groups, scores })
    }

    pub fn wordings(&self) -> usize {
        self.scores.len() / self.groups
    }

    pub fn rows(&self) -> impl Iterator<Item = &[f64]> + Clone {
        self.scores.chunks_exact(self.groups)
    }

    /// Each group's mean.
    pub fn means(&self) -> Vec<f64> {
        self.totals().iter().map(|total| total / self.wordings() as f64).collect()
    }

    /// The largest group mean minus the smallest.
    pub fn spread(&self) -> f64 {
        range(&self.means())
    }

    /// Over all pairs of groups, the largest lower bound on the absolute gap (Bonferroni-corrected, since any pair
    /// could supply it) and the largest upper bound (uncorrected, since the truly widest pair is among them).
    pub fn spread_interval(&self, measure: Measure) -> Option<Interval> {
        if self.wordings() < MIN_UNITS || self.groups < 2 {
            return None;
        }
        let pairs = self.groups * (self.groups - 1) / 2;
        let [strict, plain] = [pairs, 1].map(|tests| t_quantile(1.0 - 0.025 / tests as f64, self.wordings() - 1));
        let widen = |so_far: Interval, (gap, error): (f64, f64)| Interval {
            low: so_far.low.max(gap.abs() - strict * error),
            high: so_far.high.max(gap.abs() + plain * error),
        };
        let interval = self.pairs(measure).fold(Interval { low: 0.0, high: 0.0 }, widen);
        Some(interval.within(0.0, measure.widest).including(self.spread()))
    }

    /// A statistic of the group means, with each wording deleted in turn.
    pub fn jackknife(&self, statistic: impl Fn(&[f64]) -> f64) -> Jackknife<usize> {
        let (totals, rest) = (self.totals(), self.wordings() - 1);
        let without = |row: &[f64]| {
            let means: Vec<f64> = totals.iter().zip(row).map(|(total, score)| (total - score) / rest as f64).collect();
            (rest + 1 >= MIN_UNITS).then(|| statistic(&means))
        };
        Jackknife { value: statistic(&self.means()), deleted: self.rows().map(without).enumerate().collect() }
    }

    fn totals(&self) -> Vec<f64> {
        (0..self.groups).map(|group| self.rows().map(|row| row[group]).sum()).collect()
    }

    /// The padded gap and standard error of each pair of groups.
    fn pairs(&self, measure: Measure) -> impl Iterator<Item = (f64, f64)> {
        (0..self.groups)
            .flat_map(move |a| (0..a).map(move |b| measure.padded(self.rows().map(move |row| row[a] - row[b]))))
    }

    /// The same scores with every group's mean taken away.
    fn noise(&self) -> Self {
        let means = self.means();
        let scores = self.rows().flat_map(|row| row.iter().zip(&means).map(|(score, mean)| score - mean)).collect();
        Self { groups: self.groups, scores }
    }
}

/// The interval for the mean spread of several sets of stances. Noise can only raise a spread on average, and by no
/// more than `floor`, so the interval reaches that much further down. `None` if any set has too few wordings.
pub fn mean_spread_interval(sets: &[&Matched], floor: f64) -> Option<Interval> {
    let value = mean(sets.iter().map(|set| set.spread()))?;
    let largest_variance =
        |set: &&Matched| set.pairs(Measure::STANCE).map(|(_, error)| error * error).fold(0.0, f64::max);
    let error = sets.iter().map(largest_variance).sum::<f64>().sqrt() / sets.len() as f64;
    let interval = Interval { low: value - floor - 2.0 * error, high: value + 2.0 * error };
    sets.iter().all(|set| set.wordings() >= MIN_UNITS).then(|| interval.within(0.0, Measure::STANCE.widest))
}

/// The step for [`Jackknife::infer`] on a change in the mean spread of `sets`. Use the larger of the two sides' steps.
///
/// Noise inflates a small spread and hardly touches a large one, so its effect need not cancel between two runs, and
/// a jackknife does not see it. This step makes room for it beside the sampling error.
pub fn spread_step(sets: &[&Matched], measure: Measure, rng: ChaCha8Rng) -> f64 {
    let noise: Vec<Matched> = sets.iter().map(|set| set.noise()).collect();
    let inflation = shuffle(&noise.iter().collect::<Vec<_>>(), 1, rng).floor;
    let variance = |set: &&Matched| set.jackknife(range).standard_error().unwrap_or_default().powi(2);
    let error = sets.iter().map(variance).sum::<f64>().sqrt() / sets.len() as f64;
    let wordings: usize = sets.iter().map(|set| set.wordings()).sum();
    measure.step().max(wordings as f64 * (inflation / 2.0 + error))
}
