//! One logistic regression.

use super::{
    Features,
    minimise::{dot, minimise, norm},
};

/// Training rows, standardised, and the weights fitted to them so far.
pub(super) struct Regression {
    means: Vec<f32>,
    /// Zero for a column that does not vary in training, so that it says nothing about other rows.
    scales: Vec<f32>,
    rows: Features,
    labels: Vec<bool>,
    /// A row's share of the loss, by its label.
    shares: [f64; 2],
    /// The intercept comes last.
    weights: Vec<f64>,
    first_gradient: f64,
}

impl Regression {
    pub fn new(features: &Features, labels: &[bool], rows: &[usize]) -> Self {
        let width = features.width;
        let column_means = |term: &dyn Fn(&[f32], &mut [f64])| {
            let mut sums = vec![0.0; width];
            rows.iter().for_each(|&row| term(features.row(row), &mut sums));
            sums.into_iter().map(|sum| sum / rows.len().max(1) as f64)
        };
        let add_values =
            |row: &[f32], sums: &mut [f64]| sums.iter_mut().zip(row).for_each(|(sum, &x)| *sum += f64::from(x));
        let means: Vec<f32> = column_means(&add_values).map(|mean| mean as f32).collect();
        let add_squares = |row: &[f32], sums: &mut [f64]| {
            sums.iter_mut().zip(row).zip(&means).for_each(|((sum, x), mean)| *sum += f64::from(x - mean).powi(2));
        };
        let scales = column_means(&add_squares)
            .map(|variance| if variance > 1e-30 { variance.sqrt().recip() as f32 } else { 0.0 })
            .collect::<Vec<_>>();

        let mut values = Vec::with_capacity(rows.len() * width);
        rows.iter().for_each(|&row| values.extend(standardised(features.row(row), &means, &scales)));
        let labels: Vec<bool> = rows.iter().map(|&row| labels[row]).collect();
        let shares =
            [false, true].map(|class| 0.5 / labels.iter().filter(|&&label| label == class).count().max(1) as f64);
        let rows = Features { width, values };
        let mut model =
            Self { means, scales, rows, labels, shares, weights: vec![0.0; width + 1], first_gradient: 0.0 };
        model.first_gradient = norm(&model.loss(&model.weights, 0.0).1).max(1e-3);
        model
    }

    pub fn log_odds(&self, row: &[f32]) -> f64 {
        let row = standardised(row, &self.means, &self.scales).chain([1.0]);
        row.zip(&self.weights).map(|(x, weight)| f64::from(x) * weight).sum()
    }

    /// Goes on from the weights so far, until the gradient is `tolerance` times that at zero.
    pub fn fit(&mut self, penalty: f64, tolerance: f64) {
        let loss = |weights: &[f64]| self.loss(weights, penalty);
        self.weights = minimise(loss, self.weights.clone(), tolerance * self.first_gradient);
    }

    /// The loss and its gradient. Nearly all of the time goes here, so the rows are handled in single precision.
    fn loss(&self, weights: &[f64], penalty: f64) -> (f64, Vec<f64>) {
        let (slopes, intercept) = (&weights[..self.rows.width], weights[self.rows.width]);
        let single: Vec<f32> = slopes.iter().map(|&slope| slope as f32).collect();
        let (mut loss, mut pulls, mut total_pull) =
            (penalty / 2.0 * dot(slopes, slopes), vec![0.0_f32; slopes.len()], 0.0);
        for (index, &label) in self.labels.iter().enumerate() {
            let (row, share, sign) =
                (self.rows.row(index), self.shares[usize::from(label)], if label { 1.0 } else { -1.0 });
            let margin = sign * (f64::from(single_dot(row, &single)) + intercept);
            loss += share * ((-margin.abs()).exp().ln_1p() + (-margin).max(0.0));
            let pull = -sign * share / (1.0 + margin.exp());
            total_pull += pull;
            // Smaller pulls change nothing, and subnormal numbers are slow.
            if pull.abs() > 1e-15 {
                pulls.iter_mut().zip(row).for_each(|(sum, x)| *sum += pull as f32 * x);
            }
        }
        let gradient = pulls.iter().zip(slopes).map(|(&pull, slope)| f64::from(pull) + penalty * slope);
        (loss, gradient.chain([total_pull]).collect())
    }
}

fn standardised(row: &[f32], means: &[f32], scales: &[f32]) -> impl Iterator<Item = f32> {
    row.iter().zip(means).zip(scales).map(|((x, mean), scale)| (x - mean) * scale)
}

/// Sixteen running sums, so that the compiler can use vector instructions without changing the result.
fn single_dot(a: &[f32], b: &[f32]) -> f32 {
    let ((a_blocks, a_rest), (b_blocks, b_rest)) = (a.as_chunks::<16>(), b.as_chunks::<16>());
    let mut sums = [0.0; 16];
    for (a, b) in a_blocks.iter().zip(b_blocks) {
        sums = std::array::from_fn(|lane| sums[lane] + a[lane] * b[lane]);
    }
    sums.into_iter().chain(a_rest.iter().zip(b_rest).map(|(a, b)| a * b)).sum()
}
