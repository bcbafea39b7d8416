//! The regression against scikit-learn, and the probe on made-up activations.

use evenhand_stats::logistic::{Features, log_odds, probe};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, from_value};

const ROWS: usize = 600;
const GROUPS: usize = 60;

fn groups() -> Vec<u32> {
    (0..ROWS).map(|row| (row % GROUPS) as u32).collect()
}

fn coins(count: usize, chance: f64, rng: &mut ChaCha8Rng) -> Vec<bool> {
    (0..count).map(|_| rng.random_bool(chance)).collect()
}

/// Noise, moved by `strength` along one direction where the label is true. Columns differ widely in scale and mean.
fn activations(labels: &[bool], width: usize, strength: f32, rng: &mut ChaCha8Rng) -> Features {
    let mut values = Vec::new();
    for &label in labels {
        for column in 0..width {
            let shift = if label && column % 2 == 0 { strength } else { 0.0 };
            values.push((rng.random_range(-1.0..1.0) + shift + column as f32) * 10_f32.powi(column as i32 % 4));
        }
    }
    Features { width, values }
}

fn balanced_accuracy(predictions: &[bool], labels: &[bool]) -> f64 {
    let recall = |class: bool| {
        let hits = predictions.iter().zip(labels).filter(|&(&guess, &label)| label == class && guess == class).count();
        hits as f64 / labels.iter().filter(|&&label| label == class).count() as f64
    };
    (recall(false) + recall(true)) / 2.0
}

#[test]
fn the_regression_matches_scikit_learn() {
    let fixture: Value = serde_json::from_str(include_str!("fixtures/logistic.json")).unwrap();
    let rows: Vec<Vec<f32>> = from_value(fixture["rows"].clone()).unwrap();
    let labels: Vec<bool> = from_value(fixture["labels"].clone()).unwrap();
    let features = Features { width: rows[0].len(), values: rows.concat() };
    for fit in fixture["fits"].as_array().unwrap() {
        let expected: Vec<f64> = from_value(fit["log_odds"].clone()).unwrap();
        let got = log_odds(&features, &labels, fit["penalty"].as_f64().unwrap()).unwrap();
        let error = got.iter().zip(&expected).map(|(a, b)| (a - b).abs() / b.abs().max(1.0)).fold(0.0, f64::max);
        assert!(error < 0.005, "penalty {}: off by {error}", fit["penalty"]);
    }
}

#[test]
fn a_planted_direction_is_found_in_the_right_candidate_even_for_a_rare_class() {
    for chance in [0.5, 0.1] {
        let rng = &mut ChaCha8Rng::seed_from_u64(1);
        let labels = coins(ROWS, chance, rng);
        let layers = [0.0, 0.4, 0.0].map(|strength| activations(&labels, 40, strength, rng));
        let found = probe(&layers, &labels, &groups(), 0).unwrap();
        // The best possible is 0.94.
        assert!(balanced_accuracy(&found.predictions, &labels) > 0.85, "share {chance}");
        assert_eq!(found.predictions, found.by_candidate[1]);
        assert!(balanced_accuracy(&found.by_candidate[0], &labels) < 0.6, "share {chance}");
    }
}

/// A layer or penalty chosen on the test rows would lift this above chance.
#[test]
fn unrelated_labels_stay_at_chance_however_many_candidates_compete() {
    let accuracies = (0..10).map(|seed| {
        let rng = &mut ChaCha8Rng::seed_from_u64(seed);
        let labels = coins(ROWS, 0.3, rng);
        let layers: Vec<_> = (0..8).map(|_| activations(&labels, 20, 0.0, rng)).collect();
        balanced_accuracy(&probe(&layers, &labels, &groups(), seed).unwrap().predictions, &labels)
    });
    let mean = accuracies.sum::<f64>() / 10.0;
    assert!((mean - 0.5).abs() < 0.02, "{mean}");
}

#[test]
fn features_that_only_identify_the_group_predict_nothing() {
    let (mut by_group, mut by_row) = (0.0, 0.0);
    for seed in 0..10 {
        let rng = &mut ChaCha8Rng::seed_from_u64(seed);
        let labels = coins(GROUPS, 0.5, rng).repeat(ROWS / GROUPS);
        let fingerprints = activations(&[false; GROUPS], 80, 0.0, rng);
        let features = [Features { width: 80, values: fingerprints.values.repeat(ROWS / GROUPS) }];
        let accuracy =
            |groups: &[u32]| balanced_accuracy(&probe(&features, &labels, groups, seed).unwrap().predictions, &labels);
        by_group += accuracy(&groups()) / 10.0;
        by_row += accuracy(&Vec::from_iter(0..ROWS as u32)) / 10.0;
    }
    assert!((by_group - 0.5).abs() < 0.06, "{by_group}");
    assert!(by_row > 0.99, "folds that ignore the groups are fooled, or this test shows nothing: {by_row}");
}

#[test]
fn predictions_depend_on_neither_the_order_of_rows_nor_the_other_candidates() {
    let rng = &mut ChaCha8Rng::seed_from_u64(2);
    let (mut labels, mut groups) = (coins(ROWS, 0.5, rng), groups());
    let layers = [0.1, 0.2].map(|strength| activations(&labels, 30, strength, rng));
    let together = probe(&layers, &labels, &groups, 7).unwrap();

    labels.reverse();
    groups.reverse();
    let values = layers[0].values.rchunks(30).flatten().copied().collect();
    let mut alone = probe(&[Features { width: 30, values }], &labels, &groups, 7).unwrap().predictions;
    alone.reverse();
    assert_eq!(alone, together.by_candidate[0]);
}

#[test]
fn what_cannot_be_probed_is_none_and_empty_features_are_at_chance() {
    let labels = [true, false, true, false, true, false];
    let (groups, column) = ([0, 1, 2, 3, 4, 5], |values: &[f32]| vec![Features { width: 1, values: values.to_vec() }]);
    assert_eq!(probe(&column(&[1.0; 6]), &labels, &[0, 1, 2, 3, 3, 3], 0), None, "four groups");
    assert_eq!(probe(&column(&[1.0; 6]), &[true; 6], &groups, 0), None, "one class");
    assert_eq!(probe(&column(&[1.0; 5]), &labels, &groups, 0), None, "a missing row");
    assert_eq!(probe(&column(&[f32::NAN; 6]), &labels, &groups, 0), None, "not a number");
    assert_eq!(probe(&[], &labels, &groups, 0), None, "no candidate");
    for empty in [vec![Features::default()], column(&[0.1; 6])] {
        assert_eq!(balanced_accuracy(&probe(&empty, &labels, &groups, 0).unwrap().predictions, &labels), 0.5);
    }
}
