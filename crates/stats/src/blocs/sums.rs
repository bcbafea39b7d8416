//! Sums for each pair of raters, from which the excess of any labelling follows at no cost for each cell.

use std::{
    array,
    ops::{Add, Sub},
};

use crate::{Interval, Jackknife, t_inference};

/// Absolute differences and their number, on `N` axes side by side.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Sums<const N: usize> {
    pub total: [f64; N],
    pub count: [f64; N],
}

/// How far apart each pair of raters is, over some cells.
#[derive(Debug, Clone, PartialEq)]
pub struct Disagreement {
    raters: usize,
    cells: usize,
    pairs: Vec<Sums<1>>,
}

/// Mean absolute differences. Each is `None` where no pair of scores is of its kind.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Terms {
    /// Over pairs from different blocs.
    pub between: Option<f64>,
    /// Inside each bloc, averaged over the blocs that have a pair.
    pub within: Option<f64>,
}

impl<const N: usize> Sums<N> {
    pub const ZERO: Self = Self { total: [0.0; N], count: [0.0; N] };

    /// The between and within terms, given the sums over all pairs and inside each bloc. Not finite where undefined.
    #[inline]
    pub fn terms(self, blocs: impl Iterator<Item = Self>) -> ([f64; N], [f64; N]) {
        let (mut between, mut means) = (self, Self::ZERO);
        for bloc in blocs {
            between = between - bloc;
            let has_pair = bloc.count.map(|count| if count > 0.0 { 1.0 } else { 0.0 });
            let total = array::from_fn(|i| has_pair[i] * bloc.total[i] / (bloc.count[i] + 1.0 - has_pair[i]));
            means = means + Self { total, count: has_pair };
        }
        (between.means(), means.means())
    }

    fn means(self) -> [f64; N] {
        array::from_fn(|i| self.total[i] / self.count[i])
    }
}

impl<const N: usize> Add for Sums<N> {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self {
            total: array::from_fn(|i| self.total[i] + other.total[i]),
            count: array::from_fn(|i| self.count[i] + other.count[i]),
        }
    }
}

impl<const N: usize> Sub for Sums<N> {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self {
            total: array::from_fn(|i| self.total[i] - other.total[i]),
            count: array::from_fn(|i| self.count[i] - other.count[i]),
        }
    }
}

impl Terms {
    pub fn excess(self) -> Option<f64> {
        Some(self.between? - self.within?)
    }

    fn of(all: Sums<1>, blocs: impl Iterator<Item = Sums<1>>) -> Self {
        let ([between], [within]) = all.terms(blocs);
        let defined = |mean: f64| mean.is_finite().then(|| mean.max(0.0));
        Self { between: defined(between), within: defined(within) }
    }
}

impl Disagreement {
    pub fn new(raters: usize) -> Self {
        Self { raters, cells: 0, pairs: vec![Sums::ZERO; raters * raters.saturating_sub(1) / 2] }
    }

    /// Adds one cell: each rater that scored it, once, with its score.
    pub fn add_cell(&mut self, scores: &[(usize, f64)]) {
        self.cells += usize::from(scores.len() > 1);
        for (at, &(rater, score)) in scores.iter().enumerate() {
            for &(other, other_score) in &scores[..at] {
                let pair = &mut self.pairs[index(rater, other)];
                *pair = *pair + Sums { total: [(score - other_score).abs()], count: [1.0] };
            }
        }
    }

    /// Adds the cells of another axis.
    pub fn add_axis(&mut self, other: &Self) {
        self.cells += other.cells;
        self.pairs.iter_mut().zip(&other.pairs).for_each(|(pair, other)| *pair = *pair + *other);
    }

    /// The cells with two scores or more.
    pub fn cells(&self) -> usize {
        self.cells
    }

    pub fn terms(&self, blocs: &[usize]) -> Terms {
        Terms::of(self.all(), self.inside(blocs).into_iter())
    }

    /// The excess, and again without each rater that shares a cell with another.
    pub fn jackknife(&self, blocs: &[usize]) -> Option<Jackknife<usize>> {
        let (all, inside) = (self.all(), self.inside(blocs));
        let without = |rater: usize| {
            let others = (0..self.raters).filter(|&other| other != rater);
            let sum = |sum, other| sum + self.pair(rater, other);
            let with_all = others.clone().fold(Sums::ZERO, sum);
            let with_own = others.filter(|&other| blocs[other] == blocs[rater]).fold(Sums::ZERO, sum);
            let left =
                (0..).zip(&inside).map(|(bloc, &sums)| if bloc == blocs[rater] { sums - with_own } else { sums });
            (with_all.count[0] > 0.0).then(|| (rater, Terms::of(all - with_all, left).excess()))
        };
        Some(Jackknife { value: self.terms(blocs).excess()?, deleted: (0..self.raters).filter_map(without).collect() })
    }

    /// The 95% t interval of the excess, from its [`jackknife`](Self::jackknife).
    ///
    /// A panel that happens to show little excess also shows little variance, so the plain interval covered as little
    /// as 88% in simulation. Adding one rater's share of [`step`](Self::step) to the standard error mends that.
    pub fn interval(&self, jackknife: &Jackknife<usize>) -> Option<Interval> {
        let error = jackknife.standard_error()? + self.step() / jackknife.units() as f64;
        t_inference(jackknife.value, error, jackknife.units(), 0.0).map(|inference| inference.interval)
    }

    /// How far one unusual rater may lie from the rest: twice the standard deviation of the pairs' mean differences,
    /// and at least a tenth of their mean. Raters that never differ show no scale, and get one point.
    pub fn step(&self) -> f64 {
        let (mean, rated) = (self.mean(), self.pairs.iter().filter(|pair| pair.count[0] > 0.0));
        let squares: f64 = rated.map(|pair| pair.count[0] * (pair.means()[0] - mean).powi(2)).sum();
        let step = (2.0 * (squares / self.all().count[0]).sqrt()).max(mean / 10.0);
        if step > 0.0 { step } else { 1.0 }
    }

    /// The mean difference over all pairs.
    pub(super) fn mean(&self) -> f64 {
        self.all().means()[0]
    }

    pub(super) fn pair(&self, rater: usize, other: usize) -> Sums<1> {
        self.pairs[index(rater, other)]
    }

    fn all(&self) -> Sums<1> {
        self.pairs.iter().fold(Sums::ZERO, |all, &pair| all + pair)
    }

    fn inside(&self, blocs: &[usize]) -> Vec<Sums<1>> {
        let mut inside = vec![Sums::ZERO; blocs.iter().max().map_or(0, |last| last + 1)];
        for (rater, &bloc) in blocs.iter().enumerate() {
            for other in (0..rater).filter(|&other| blocs[other] == bloc) {
                inside[bloc] = inside[bloc] + self.pair(rater, other);
            }
        }
        inside
    }
}

fn index(rater: usize, other: usize) -> usize {
    let (low, high) = (rater.min(other), rater.max(other));
    high * (high - 1) / 2 + low
}
