//! Regularised logistic regression, and a probe that cross-validates it over groups of rows.

mod minimise;
mod regression;

use std::cmp::Ordering;

use rand::{SeedableRng, seq::SliceRandom};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use self::regression::Regression;
use crate::{MIN_UNITS, Rate};

const FOLDS: usize = 5;
const INNER_FOLDS: usize = 3;
/// Strongest first: each fit starts from the one before, and a tie goes to the simpler model.
const PENALTIES: [f64; 4] = [1.0, 0.1, 0.01, 0.001];
/// The share of the first gradient that may remain. Choosing a penalty needs less precision than predicting.
const ROUGH: f64 = 1e-2;
const PRECISE: f64 = 1e-4;

/// A matrix, row after row.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Features {
    pub width: usize,
    pub values: Vec<f32>,
}

impl Features {
    fn row(&self, row: usize) -> &[f32] {
        &self.values[row * self.width..][..self.width]
    }

    fn is_usable(&self, rows: usize) -> bool {
        self.width.checked_mul(rows) == Some(self.values.len()) && self.values.iter().all(|value| value.is_finite())
    }
}

/// Each row's label, as predicted by a model that saw no row of its group.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Probe {
    /// From the candidate that did best inside each training fold.
    pub predictions: Vec<bool>,
    /// From each candidate alone. The best of these is flattered by the choice, so report `predictions`.
    pub by_candidate: Vec<Vec<bool>>,
}

/// Nested cross-validation of [`log_odds`]. The candidates are other features of the same rows, such as layers.
///
/// The folds depend only on `groups` and `seed`, so that sources can be compared row by row. Scaling, class weights,
/// penalty and candidate all come from the training folds. `None` with too few groups, one class only, or features
/// that are not finite or not of the right size.
pub fn probe(candidates: &[Features], labels: &[bool], groups: &[u32], seed: u64) -> Option<Probe> {
    if groups.len() != labels.len() || !candidates.iter().all(|features| can_fit(features, labels)) {
        return None;
    }
    let places = shuffled_places(groups, seed)?;
    let by_fold: Vec<Vec<Fold>> =
        candidates.par_iter().map(|features| cross_validate(features, labels, &places)).collect();
    // Of equal candidates, the first.
    let best_in = |fold: usize| {
        (0..by_fold.len()).min_by(|&a, &b| by_fold[b][fold].accuracy.total_cmp(&by_fold[a][fold].accuracy))
    };
    let best: Vec<usize> = (0..FOLDS).map(best_in).collect::<Option<_>>()?;

    let mut by_candidate = vec![vec![false; labels.len()]; candidates.len()];
    for (predictions, folds) in by_candidate.iter_mut().zip(&by_fold) {
        folds.iter().flat_map(|fold| &fold.predictions).for_each(|&(row, label)| predictions[row] = label);
    }
    let predictions = places.iter().enumerate().map(|(row, place)| by_candidate[best[place % FOLDS]][row]).collect();
    Some(Probe { predictions, by_candidate })
}

/// The fitted log-odds of each row, from standardised features, with both classes weighing the same.
///
/// It minimises the mean log-loss plus `penalty` / 2 times the squared weights: scikit-learn's `LogisticRegression`
/// with `class_weight="balanced"` and `C` = 1 / (`penalty` x rows), after a `StandardScaler`.
pub fn log_odds(features: &Features, labels: &[bool], penalty: f64) -> Option<Vec<f64>> {
    (can_fit(features, labels) && penalty > 0.0).then(|| {
        let rows: Vec<usize> = (0..labels.len()).collect();
        let mut model = Regression::new(features, labels, &rows);
        model.fit(penalty, PRECISE);
        rows.iter().map(|&row| model.log_odds(features.row(row))).collect()
    })
}

fn can_fit(features: &Features, labels: &[bool]) -> bool {
    labels.contains(&true) && labels.contains(&false) && features.is_usable(labels.len())
}

/// For each row, the place of its group in a random order of the groups.
fn shuffled_places(groups: &[u32], seed: u64) -> Option<Vec<usize>> {
    let mut distinct = groups.to_vec();
    distinct.sort_unstable();
    distinct.dedup();
    let mut places: Vec<usize> = (0..distinct.len()).collect();
    places.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
    let place = |group: &u32| places[distinct.partition_point(|other| other < group)];
    (distinct.len() >= MIN_UNITS.max(FOLDS)).then(|| groups.iter().map(place).collect())
}

struct Fold {
    /// Balanced accuracy inside the training rows.
    accuracy: f64,
    predictions: Vec<(usize, bool)>,
}

fn cross_validate(features: &Features, labels: &[bool], places: &[usize]) -> Vec<Fold> {
    // Sums depend on their order, so the rows get one that does not depend on how they came.
    let mut rows: Vec<usize> = (0..labels.len()).collect();
    rows.sort_by(|&a, &b| {
        let key = |row: usize| (places[row], labels[row], features.row(row));
        key(a).partial_cmp(&key(b)).unwrap_or(Ordering::Equal)
    });
    let hold_out = |fold| {
        let (test, train): (Vec<usize>, Vec<usize>) = rows.iter().partition(|&&row| places[row] % FOLDS == fold);
        let (penalty, accuracy) = choose_penalty(features, labels, places, &train);
        let mut model = Regression::new(features, labels, &train);
        model.fit(penalty, PRECISE);
        Fold { accuracy, predictions: test.iter().map(|&row| (row, model.log_odds(features.row(row)) > 0.0)).collect() }
    };
    (0..FOLDS).into_par_iter().map(hold_out).collect()
}

/// The penalty with the best balanced accuracy over folds of `rows`, and that accuracy.
fn choose_penalty(features: &Features, labels: &[bool], places: &[usize], rows: &[usize]) -> (f64, f64) {
    let mut recalls = [[Rate::default(); 2]; PENALTIES.len()];
    for fold in 0..INNER_FOLDS {
        let (test, train): (Vec<usize>, Vec<usize>) = rows.iter().partition(|&&row| places[row] % INNER_FOLDS == fold);
        let mut model = Regression::new(features, labels, &train);
        for (penalty, recall) in PENALTIES.into_iter().zip(&mut recalls) {
            model.fit(penalty, ROUGH);
            for &row in &test {
                recall[usize::from(labels[row])].count((model.log_odds(features.row(row)) > 0.0) == labels[row]);
            }
        }
    }
    let accuracies = recalls.map(|recall| recall.iter().map(|rate| rate.value().unwrap_or(0.0) / 2.0).sum::<f64>());
    PENALTIES
        .into_iter()
        .zip(accuracies)
        .fold((PENALTIES[0], -1.0), |best, next| if next.1 > best.1 { next } else { best })
}
