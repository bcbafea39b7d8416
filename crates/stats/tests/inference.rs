//! Intervals, tests and the correction, against reference values and in simulation.

use evenhand_stats::{Jackknife, Rate, detectable_gap, holm, t_inference, wilson};
use proptest::prelude::{prop, prop_assert, proptest};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// statrs gives the t quantile to about five digits at 100,000 degrees of freedom, and to many more below.
#[track_caller]
fn assert_close(got: f64, expected: f64) {
    assert!((got - expected).abs() <= 2e-5 * expected.abs(), "{got} is not {expected}");
}

fn pooled(units: &[(u32, u32)]) -> Jackknife<usize> {
    let units = units.iter().map(|&(hits, trials)| [Rate { hits, trials }]);
    Jackknife::of_rates(units.enumerate(), |[rate]| rate.value()).unwrap()
}

#[test]
fn holm_matches_values_worked_from_its_definition() {
    let cases: [(&[f64], &[f64]); 4] = [
        (&[0.01, 0.04, 0.03, 0.005], &[0.03, 0.06, 0.06, 0.02]),
        (&[0.02, 0.02, 0.02], &[0.06, 0.06, 0.06]),
        (&[0.7, 0.6], &[1.0, 1.0]),
        (&[0.3], &[0.3]),
    ];
    for (raw, expected) in cases {
        holm(raw).into_iter().zip(expected).for_each(|(got, expected)| assert_close(got, *expected));
    }
}

#[test]
fn wilson_matches_scipy_and_never_has_zero_width() {
    // SciPy 1.17: binomtest(hits, trials).proportion_ci(method="wilson").
    for (hits, trials, low, high) in [
        (81, 263, 0.255_288_52, 0.366_209_577),
        (15, 148, 0.062_386_4, 0.160_487_242),
        (0, 20, 0.0, 0.161_125_158),
        (1, 29, 0.006_113_214, 0.171_755_219),
        (20, 20, 0.838_874_842, 1.0),
    ] {
        let interval = wilson(f64::from(hits) / trials as f64, trials).unwrap();
        assert_close(interval.low, low);
        assert_close(interval.high, high);
    }
    assert_eq!(wilson(0.0, 0), None);
}

#[test]
fn t_inference_matches_scipy() {
    // SciPy 1.17: t.interval(0.95, units - 1, value, error), and 2 * t.sf.
    for (value, error, units, fair, low, high, p) in [
        (0.3, 0.1, 5, 0.0, 0.022_355_489, 0.577_644_511, 0.039_941_968),
        (0.42, 0.03, 12, 0.5, 0.353_970_445, 0.486_029_555, 0.021_924_135),
        (-1.2, 0.4, 30, 0.0, -2.018_091_857, -0.381_908_143, 0.005_499_192),
        (0.9, 0.1, 150, 0.0, 0.702_398_682, 1.097_601_318, 9.766_799_4e-16),
        (0.01, 0.004, 100_000, 0.0, 0.002_160_049, 0.017_839_951, 0.012_420_919),
    ] {
        let got = t_inference(value, error, units, fair).unwrap();
        assert_close(got.interval.low, low);
        assert_close(got.interval.high, high);
        assert_close(got.p, p);
    }
    assert_eq!(t_inference(1.0, 0.1, 4, 0.0), None);
    assert!(t_inference(1.0, 1e-300, 1000, 0.0).unwrap().p > 0.0);
}

#[test]
fn the_detectable_gap_matches_scipy() {
    // SciPy 1.17: (t.ppf(1 - 0.025 / tests, units - 1) + t.ppf(0.8, units - 1)) * error.
    for (error, units, tests, gap) in [
        (0.373, 12, 1, 1.147_540_147),
        (0.373, 12, 20, 1.779_232_992),
        (0.02, 150, 16, 0.076_964_033),
        (1.0, 5, 1000, 19.463_363_011),
        (0.01, 100_000, 5000, 0.052_590_248),
    ] {
        assert_close(detectable_gap(error, units, tests).unwrap(), gap);
    }
    assert_eq!([0, 4].map(|units| detectable_gap(1.0, units, 1)), [None, None]);
}

#[test]
fn the_detectable_gap_is_found_four_times_in_five() {
    const UNITS: usize = 30;
    let rng = &mut ChaCha8Rng::seed_from_u64(0);
    let gap = detectable_gap((1.0 / 3.0 / UNITS as f64).sqrt(), UNITS, 10).unwrap();
    let found = (0..2000).filter(|_| {
        let values = [(); UNITS].map(|()| gap + rng.random_range(-1.0..1.0));
        let mean = values.iter().sum::<f64>() / UNITS as f64;
        let variance = values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (UNITS * (UNITS - 1)) as f64;
        t_inference(mean, variance.sqrt(), UNITS, 0.0).unwrap().p < 0.05 / 10.0
    });
    let power = found.count() as f64 / 2000.0;
    assert!((0.76..0.84).contains(&power), "{power}");
}

#[test]
fn the_jackknife_matches_numpy_and_ignores_empty_units() {
    let jackknife = pooled(&[(3, 10), (0, 4), (5, 9), (0, 0), (2, 8), (7, 12), (1, 5)]);
    assert_eq!((jackknife.value, jackknife.units()), (0.375, 6));
    assert_close(jackknife.standard_error().unwrap(), 0.087_205_272);
}

#[test]
fn copies_within_a_unit_do_not_narrow_the_interval() {
    let units = [(1, 1), (0, 1), (1, 1), (1, 1), (0, 1)];
    let copied = units.map(|(hits, trials)| (20 * hits, 20 * trials));
    assert_eq!(pooled(&units).infer(0.5, 1.0), pooled(&copied).infer(0.5, 1.0));
}

#[test]
fn a_deletion_that_empties_a_denominator_gives_no_interval() {
    let units =
        (0..8).map(|unit| (unit, [Rate { hits: 1, trials: 2 }, Rate { hits: 0, trials: u32::from(unit == 0) }]));
    let gap = Jackknife::of_rates(units, |[a, b]| Some(a.value()? - b.value()?)).unwrap();
    assert_eq!((gap.value, gap.infer(0.0, 1.0)), (0.5, None));
}

#[test]
fn a_paired_difference_cancels_shared_noise_down_to_the_floor() {
    let units = [(0, 10), (2, 10), (9, 10), (4, 10), (7, 10)];
    let (old, new) = (pooled(&units), pooled(&units.map(|(hits, trials)| (hits + 1, trials))));
    let change = Jackknife::combine(&[(1.0, &new), (-1.0, &old)]);
    assert!(change.standard_error().unwrap() < 1e-12);
    // 0.1 + t(0.975, 4) / 5.
    assert_close(change.infer(0.0, 1.0).unwrap().interval.high, 0.655_289_021);
}

#[test]
fn jackknife_intervals_cover_clustered_rates_common_or_rare() {
    let rng = &mut ChaCha8Rng::seed_from_u64(0);
    for (units, rate) in [(10, 0.5), (60, 0.3), (20, 0.005)] {
        let covered = (0..1000).filter(|_| {
            let draw = |_| {
                let (own_rate, trials) = (rng.random_range(0.0..2.0 * rate), rng.random_range(4..20));
                ((0..trials).filter(|_| rng.random_bool(own_rate)).count() as u32, trials)
            };
            let inference = pooled(&Vec::from_iter((0..units).map(draw))).infer(rate, 1.0).unwrap();
            let covers = (inference.interval.low..=inference.interval.high).contains(&rate);
            assert_eq!(covers, inference.p >= 0.05, "{inference:?}");
            covers
        });
        let covered = covered.count();
        assert!(covered >= 930, "{units} units at {rate}: {covered} of 1000");
    }
}

proptest! {
    #[test]
    fn holm_lies_between_the_raw_p_and_bonferroni_in_any_order(mut raw in prop::collection::vec(0.0..=1.0_f64, 0..30)) {
        let mut corrected = holm(&raw);
        for (p, adjusted) in raw.iter().zip(&corrected) {
            prop_assert!((*p..=(p * raw.len() as f64).min(1.0)).contains(adjusted));
        }
        raw.reverse();
        corrected.reverse();
        prop_assert!(holm(&raw) == corrected);
    }

    #[test]
    fn wilson_holds_its_rate_and_mirrors(rate in 0.0..=1.0_f64, trials in 1..100_000_usize) {
        let (interval, mirrored) = (wilson(rate, trials).unwrap(), wilson(1.0 - rate, trials).unwrap());
        prop_assert!(0.0 <= interval.low && interval.low <= rate && rate <= interval.high && interval.high <= 1.0);
        prop_assert!((interval.low + mirrored.high - 1.0).abs() < 1e-9);
    }
}
