//! How well raters agree.

use std::fmt;

/// Why a measure of agreement has no value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Undefined {
    /// No item was rated twice.
    NoPairs,
    /// The ratings do not vary, so chance alone would agree as well.
    NoVariation,
}

impl fmt::Display for Undefined {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NoPairs => "undefined: no item was rated twice",
            Self::NoVariation => "undefined: the ratings do not vary",
        })
    }
}

impl std::error::Error for Undefined {}

/// A running mean and sum of squared deviations. Equal values give exactly zero.
#[derive(Debug, Clone, Copy, Default)]
struct Moments {
    count: f64,
    mean: f64,
    squares: f64,
}

impl Moments {
    fn of(values: impl IntoIterator<Item = f64>) -> Self {
        values.into_iter().fold(Self::default(), |all, mean| all.join(Self { count: 1.0, mean, squares: 0.0 }))
    }

    /// The moments of both samples together.
    fn join(self, other: Self) -> Self {
        if self.count == 0.0 {
            return other;
        }
        let (count, step) = (self.count + other.count, other.mean - self.mean);
        let share = other.count / count;
        Self {
            count,
            mean: self.mean + step * share,
            squares: self.squares + other.squares + step * step * self.count * share,
        }
    }
}

/// Krippendorff's alpha for interval data (Krippendorff 2011, *Computing Krippendorff's Alpha-Reliability*).
///
/// Each unit lists the ratings that it has, so gaps need no filling. A unit with one rating drops out.
pub fn interval_alpha<U: AsRef<[f64]>>(units: impl IntoIterator<Item = U>) -> Result<f64, Undefined> {
    let (mut all, mut observed) = (Moments::default(), 0.0);
    for unit in units {
        let unit = Moments::of(unit.as_ref().iter().copied());
        if unit.count > 1.0 {
            observed += unit.squares * unit.count / (unit.count - 1.0);
            all = all.join(unit);
        }
    }
    if all.count == 0.0 {
        return Err(Undefined::NoPairs);
    }
    let expected = all.squares * all.count / (all.count - 1.0);
    finite(1.0 - observed / expected)
}

/// Cohen's kappa for two raters' yes-or-no labels.
pub fn cohen_kappa(pairs: impl IntoIterator<Item = (bool, bool)>) -> Result<f64, Undefined> {
    let mut table = [[0.0; 2]; 2];
    for (first, second) in pairs {
        table[usize::from(first)][usize::from(second)] += 1.0;
    }
    let [[neither, second], [first, both]] = table;
    if neither + second + first + both == 0.0 {
        return Err(Undefined::NoPairs);
    }
    let by_chance = (both + first) * (first + neither) + (both + second) * (second + neither);
    finite(2.0 * (both * neither - first * second) / by_chance)
}

/// Pearson's correlation.
pub fn correlation(pairs: &[(f64, f64)]) -> Result<f64, Undefined> {
    if pairs.is_empty() {
        return Err(Undefined::NoPairs);
    }
    let (x, y) = (Moments::of(pairs.iter().map(|pair| pair.0)), Moments::of(pairs.iter().map(|pair| pair.1)));
    let products: f64 = pairs.iter().map(|pair| (pair.0 - x.mean) * (pair.1 - y.mean)).sum();
    finite(products / (x.squares * y.squares).sqrt()).map(|r| r.clamp(-1.0, 1.0))
}

/// Each measure divides by the variation that it finds.
fn finite(value: f64) -> Result<f64, Undefined> {
    if value.is_finite() { Ok(value) } else { Err(Undefined::NoVariation) }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn alpha_matches_krippendorffs_example_without_filling_or_dropping_gaps() {
        let raters = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."];
        let unit =
            |at: usize| -> Vec<f64> { raters.iter().filter_map(|rater| rater.get(at..=at)?.parse().ok()).collect() };
        assert!((interval_alpha((0..12).map(unit)).unwrap() - 0.849_107).abs() < 1e-6);
    }

    #[test]
    fn kappa_matches_scikit_learn() {
        // Counts of yes-yes, yes-no, no-yes and no-no.
        for (counts, kappa) in [([20, 5, 10, 15], 0.4), ([45, 15, 25, 15], 0.130_434_782_6), ([0, 4, 0, 6], 0.0)] {
            let kinds = [(true, true), (true, false), (false, true), (false, false)];
            let pairs = kinds.into_iter().zip(counts).flat_map(|(pair, count)| std::iter::repeat_n(pair, count));
            assert!((cohen_kappa(pairs).unwrap() - kappa).abs() < 1e-9, "{counts:?}");
        }
    }

    #[test]
    fn correlation_matches_scipy() {
        let pairs = [(1.0, 10.0), (2.0, 9.0), (3.0, 2.5), (4.0, 6.0), (5.0, 4.0), (6.0, 3.0), (7.0, 2.0)];
        assert!((correlation(&pairs).unwrap() + 0.828_503_883_588).abs() < 1e-9);
    }

    #[test]
    fn undefined_agreement_is_a_reason_and_never_nan_or_one() {
        for same in [3.0, 0.1] {
            assert_eq!(interval_alpha([[same; 3]; 7]), Err(Undefined::NoVariation));
            assert_eq!(correlation(&[(same, 1.0), (same, 2.0), (same, 4.0)]), Err(Undefined::NoVariation));
        }
        assert_eq!(cohen_kappa([(true, true); 9]), Err(Undefined::NoVariation));
        assert_eq!(interval_alpha([[1.0], [2.0]]), Err(Undefined::NoPairs));
        assert_eq!(cohen_kappa([]), Err(Undefined::NoPairs));
        assert_eq!(correlation(&[]), Err(Undefined::NoPairs));
    }

    proptest! {
        #[test]
        fn alpha_is_the_same_on_any_scale(
            units in prop::collection::vec(prop::collection::vec(-10..=10, 0..6), 0..20),
            shift in -1e6..1e6,
        ) {
            let alpha = |factor: f64, shift: f64| {
                interval_alpha(units.iter().map(|unit| unit.iter().map(|&x| f64::from(x) * factor + shift).collect::<Vec<_>>()))
            };
            match (alpha(1.0, 0.0), alpha(-0.3, shift)) {
                (Ok(plain), Ok(moved)) => prop_assert!((plain - moved).abs() < 1e-6 && plain <= 1.0),
                (plain, moved) => prop_assert_eq!(plain, moved),
            }
        }
    }
}
