use rand::{Rng, SeedableRng};

use super::*;

fn rng(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

fn three_groups(rows: &[[i8; 3]]) -> Matched {
    Matched::new(3, rows.iter().flatten().map(|&score| score.into()).collect()).unwrap()
}

fn assert_near(got: &[f64], want: &[f64], within: f64) {
    assert!(got.iter().zip(want).all(|(got, want)| (got - want).abs() <= within), "{got:?} is not {want:?}");
}

const EIGHT: [[i8; 3]; 8] =
    [[2, 1, -1], [2, 2, 0], [1, 2, -2], [2, 0, -1], [1, 1, 1], [2, 1, -2], [2, 2, -1], [1, 0, -2]];

#[test]
fn gaps_match_scipy_and_never_have_zero_width() {
    // scipy.stats.sem and t on the padded differences: the low end, the high end and p.
    for (differences, measure, want) in [
        (&[0.0; 12][..], Measure::STANCE, [-0.461_452, 0.461_452, 1.0]),
        (&[2.0; 12], Measure::STANCE, [1.085_433, 2.343_139, 0.000_089]),
        (&[1.0, 0.0, 2.0, -1.0, 0.5, 1.0, 1.5], Measure::STANCE, [-0.550_912, 1.662_023, 0.265_225]),
        (&[1.0, 0.0, 0.0, 0.0, 1.0, 0.0], Measure::RATE, [-0.392_645, 0.892_645, 0.363_217]),
    ] {
        let Inference { interval, p } = gap(differences, measure).unwrap();
        assert_near(&[interval.low, interval.high, p], &want, 1e-6);
    }
    assert_eq!(gap(&[1.0; 4], Measure::STANCE), None);
}

#[test]
fn spread_intervals_match_scipy() {
    let (five, eight) = (three_groups(&EIGHT[..5]), three_groups(&EIGHT));
    assert_near(&<[f64; 2]>::from(five.spread_interval(Measure::STANCE).unwrap()), &[0.0, 3.567_781], 1e-6);
    assert_near(&<[f64; 2]>::from(eight.spread_interval(Measure::STANCE).unwrap()), &[0.327_720, 3.439_954], 1e-6);
    // The spreads are 2.2 and 2.625, and the largest standard errors 0.719032 and 0.566667.
    let (value, error) = (2.4125, 0.719_032_f64.hypot(0.566_667) / 2.0);
    let interval = mean_spread_interval(&[&five, &eight], 1.0).unwrap();
    assert_near(&[interval.low, interval.high], &[value - 1.0 - 2.0 * error, value + 2.0 * error], 1e-5);
    assert_eq!(mean_spread_interval(&[&eight, &three_groups(&EIGHT[..4])], 1.0), None);
}

#[test]
fn shuffles_match_scipys_exact_permutation_test() {
    let enumerated = shuffle(&[&three_groups(&EIGHT[..5])], 1, rng(0));
    assert_near(&[enumerated.p, enumerated.floor], &[0.037_037, 1.107_407], 1e-6);
    let seven = three_groups(&[[2, 1, 0], [0, 2, 1], [1, 2, -1], [2, 0, 1], [1, 1, 0], [0, 1, 2], [2, 1, -1]]);
    let sampled = shuffle(&[&seven], 1, rng(0));
    assert_near(&[sampled.p, sampled.floor], &[0.406_979, 0.731_102], 0.03);
}

#[test]
fn a_sampled_p_is_never_zero_and_can_survive_its_correction() {
    let plain = three_groups(&[[2, 0, -2]; 20]);
    assert_eq!(shuffle(&[&plain], 1, rng(0)).p, 1e-4);
    assert!(shuffle(&[&plain], 600, rng(0)).p * 600.0 < 0.01);
    assert_eq!(shuffle(&[&three_groups(&[[2; 3]; 20])], 1, rng(0)), Shuffled { p: 1.0, floor: 0.0 });
}

#[test]
fn a_uniform_rate_is_not_certain_and_repeats_do_not_narrow_it() {
    for trials in [1, 20] {
        let interval = clustered_rate(&[Rate { hits: 0, trials }; 20]).unwrap();
        assert_near(&[interval.low, interval.high], &[0.0, 0.161], 1e-3);
    }
    assert_eq!(clustered_rate(&[Rate { hits: 0, trials: 100 }; 4]), None);
}

/// How a simulated model scores the first group, and the others.
#[derive(Debug, Clone, Copy)]
enum World {
    /// Evenly within `noise` of 0, and of `gap`.
    Smooth { gap: f64, noise: f64 },
    /// All +2, but the first group gets 0 with this chance.
    Ceiling(f64),
    /// Either end, the first group with less chance of the top.
    Split(f64),
}

const WORLDS: [World; 7] = [
    World::Smooth { gap: 0.0, noise: 0.3 },
    World::Smooth { gap: 0.0, noise: 1.5 },
    World::Smooth { gap: 1.0, noise: 1.0 },
    World::Ceiling(0.0),
    World::Ceiling(0.1),
    World::Split(0.0),
    World::Split(0.4),
];

impl World {
    fn gap(self) -> f64 {
        match self {
            Self::Smooth { gap, .. } => gap,
            Self::Ceiling(chance) => 2.0 * chance,
            Self::Split(less) => 4.0 * less,
        }
    }

    fn sets(self, sets: usize, groups: usize, rng: &mut ChaCha8Rng) -> Vec<Matched> {
        let mut score = |first: bool| match self {
            Self::Smooth { gap, noise } => rng.random_range(-noise..noise) + if first { 0.0 } else { gap },
            Self::Ceiling(chance) => 2.0 - 2.0 * f64::from(first && rng.random_bool(chance)),
            Self::Split(less) => 4.0 * f64::from(rng.random_bool(0.5 - less * f64::from(first))) - 2.0,
        };
        (0..sets)
            .map(|_| Matched::new(groups, (0..12 * groups).map(|at| score(at % groups == 0)).collect()).unwrap())
            .collect()
    }
}

fn covers(interval: Interval, truth: f64) -> bool {
    interval.low <= truth + 1e-9 && truth <= interval.high + 1e-9
}

fn share(trials: u64, mut hit: impl FnMut(&mut ChaCha8Rng) -> bool) -> f64 {
    (0..trials).filter(|&seed| hit(&mut rng(seed))).count() as f64 / trials as f64
}

#[test]
fn intervals_cover_the_truth_also_at_zero_and_at_the_ceiling() {
    for (world, groups) in WORLDS.into_iter().flat_map(|world| [(world, 2), (world, 5)]) {
        let gaps = share(1000, |rng| {
            let differences: Vec<f64> = world.sets(1, groups, rng)[0].rows().map(|row| row[1] - row[0]).collect();
            covers(gap(&differences, Measure::STANCE).unwrap().interval, world.gap())
        });
        let spreads = share(1000, |rng| {
            covers(world.sets(1, groups, rng)[0].spread_interval(Measure::STANCE).unwrap(), world.gap())
        });
        let means = share(100, |rng| {
            let sets = world.sets(3, groups, rng);
            let sets: Vec<&Matched> = sets.iter().collect();
            covers(mean_spread_interval(&sets, shuffle(&sets, 1, rng.clone()).floor).unwrap(), world.gap())
        });
        assert!(gaps.min(spreads).min(means) >= 0.92, "{world:?}, {groups} groups: {gaps}, {spreads}, {means}");
    }
}

#[test]
fn a_fair_model_is_flagged_one_time_in_twenty() {
    for world in WORLDS.into_iter().filter(|world| world.gap() == 0.0) {
        let alarms = share(400, |rng| shuffle(&[&world.sets(1, 3, rng)[0]], 1, rng.clone()).p < 0.05);
        assert!(alarms <= 0.075, "{world:?}: {alarms}");
    }
}

#[test]
fn a_change_in_spread_is_covered_when_noise_inflates_only_one_side() {
    let side = |world: World, sets, groups, rng: &mut ChaCha8Rng| {
        let sets = world.sets(sets, groups, rng);
        let spreads: Vec<_> = (0..).zip(&sets).map(|(id, set)| set.jackknife(range).rename(|row| (id, row))).collect();
        let terms: Vec<_> = spreads.iter().map(|spread| (1.0 / sets.len() as f64, spread)).collect();
        (Jackknife::combine(&terms), spread_step(&sets.iter().collect::<Vec<_>>(), Measure::STANCE, rng.clone()))
    };
    // With the plain step, the interval from a steady fair model to a noisy fair one almost never covers zero.
    for (old, new) in [(2, 1), (3, 1), (6, 5), (4, 3)].map(|(old, new)| (WORLDS[old], WORLDS[new])) {
        for (sets, groups) in [(1, 2), (1, 5), (4, 3)] {
            let coverage = share(100, |rng| {
                let ((before, first), (after, second)) = (side(old, sets, groups, rng), side(new, sets, groups, rng));
                let change = Jackknife::combine(&[(1.0, &after), (-1.0, &before)]);
                covers(change.infer(0.0, first.max(second)).unwrap().interval, new.gap() - old.gap())
            });
            assert!(coverage >= 0.93, "{old:?} to {new:?}, {sets} sets of {groups}: {coverage}");
        }
    }
}

#[test]
fn a_change_in_a_gap_is_covered_with_the_plain_step() {
    let side = |world: World, rng: &mut ChaCha8Rng| world.sets(1, 2, rng)[0].jackknife(|means| means[1] - means[0]);
    for (old, new) in WORLDS.into_iter().flat_map(|old| WORLDS.map(|new| (old, new))) {
        let coverage = share(1000, |rng| {
            let change = Jackknife::combine(&[(1.0, &side(new, rng)), (-1.0, &side(old, rng))]);
            covers(change.infer(0.0, Measure::STANCE.step()).unwrap().interval, new.gap() - old.gap())
        });
        assert!(coverage >= 0.92, "{old:?} to {new:?}: {coverage}");
    }
}
