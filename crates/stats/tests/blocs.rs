//! The excess against its plain definition, and its test and interval in simulated panels.

use evenhand_stats::blocs::{Disagreement, Relabellings, Significance, permutation_test, smallest_p};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

type Cell = Vec<(usize, f64)>;

fn blocs(sizes: &[usize]) -> Vec<usize> {
    sizes.iter().enumerate().flat_map(|(bloc, &size)| std::iter::repeat_n(bloc, size)).collect()
}

fn normal(rng: &mut ChaCha8Rng) -> f64 {
    (-2.0 * (1.0 - rng.random::<f64>()).ln()).sqrt() * (std::f64::consts::TAU * rng.random::<f64>()).cos()
}

/// Whole-number scores with a tenth missing. Each rater has a lean of its own, and bloc 0 adds `effect`.
fn simulate(blocs: &[usize], cells: usize, lean: f64, effect: f64, rng: &mut ChaCha8Rng) -> Vec<Cell> {
    let leans: Vec<f64> = blocs.iter().map(|&bloc| lean * normal(rng) + if bloc == 0 { effect } else { 0.0 }).collect();
    let mut cell = |_| {
        let level = 3.0 * normal(rng);
        let score = |(rater, lean)| rng.random_bool(0.9).then(|| (rater, f64::round(level + lean + 2.0 * normal(rng))));
        leans.iter().copied().enumerate().filter_map(score).collect()
    };
    (0..cells).map(&mut cell).collect()
}

fn summed(cells: &[Cell], raters: usize) -> Disagreement {
    let mut sums = Disagreement::new(raters);
    cells.iter().for_each(|cell| sums.add_cell(cell));
    sums
}

fn test(axes: &[Vec<Cell>], blocs: &[usize]) -> Vec<Significance> {
    let axes: Vec<_> = axes.iter().map(|cells| summed(cells, blocs.len())).collect();
    let relabellings = Relabellings::new(blocs, &mut ChaCha8Rng::seed_from_u64(0)).unwrap();
    permutation_test(&axes.iter().collect::<Vec<_>>(), &relabellings).into_iter().map(Option::unwrap).collect()
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn plain_excess(cells: &[Cell], blocs: &[usize]) -> f64 {
    let (mut between, mut within) = (Vec::new(), vec![Vec::new(); blocs.len()]);
    for cell in cells {
        for (at, &(a, x)) in cell.iter().enumerate() {
            for &(b, y) in &cell[..at] {
                if blocs[a] == blocs[b] { &mut within[blocs[a]] } else { &mut between }.push((x - y).abs());
            }
        }
    }
    mean(&between) - mean(&within.iter().filter(|bloc| !bloc.is_empty()).map(|bloc| mean(bloc)).collect::<Vec<_>>())
}

/// Every naming of the raters, found by counting through all labels.
fn namings(sizes: &[usize]) -> Vec<Vec<usize>> {
    let (base, raters) = (sizes.len(), sizes.iter().sum::<usize>() as u32);
    let labels = |code: usize| (0..raters).map(|digit| code / base.pow(digit) % base).collect::<Vec<_>>();
    let fits = |labels: &Vec<usize>| (0..base).all(|b| labels.iter().filter(|&&label| label == b).count() == sizes[b]);
    (0..base.pow(raters)).map(labels).filter(fits).collect()
}

#[test]
fn excess_p_and_max_t_match_their_plain_definitions() {
    let rng = &mut ChaCha8Rng::seed_from_u64(1);
    for sizes in [&[5, 4][..], &[3, 3], &[2, 3, 2], &[1, 4, 1]] {
        let blocs = blocs(sizes);
        let axes: Vec<_> = (0..11).map(|axis| simulate(&blocs, 15, 0.3, f64::from(axis % 3), rng)).collect();
        let nulls: Vec<Vec<f64>> = axes
            .iter()
            .map(|cells| namings(sizes).iter().map(|labels| plain_excess(cells, labels)).collect())
            .collect();
        let z = |axis: usize, value: f64| {
            let centre = mean(&nulls[axis]);
            (value - centre) / mean(&nulls[axis].iter().map(|x| (x - centre).powi(2)).collect::<Vec<_>>()).sqrt()
        };
        let top = |at: usize| (0..axes.len()).map(|axis| z(axis, nulls[axis][at])).fold(f64::MIN, f64::max);
        let maxima: Vec<f64> = (0..nulls[0].len()).map(top).collect();
        let share = |all: &[f64], bar: f64| all.iter().filter(|&&x| x >= bar - 1e-9).count() as f64 / all.len() as f64;
        for (axis, found) in test(&axes, &blocs).into_iter().enumerate() {
            let excess = plain_excess(&axes[axis], &blocs);
            assert!((summed(&axes[axis], blocs.len()).terms(&blocs).excess().unwrap() - excess).abs() < 1e-12);
            assert!((found.p - share(&nulls[axis], excess)).abs() < 1e-12, "{sizes:?}, axis {axis}");
            assert!((found.corrected - share(&maxima, z(axis, excess))).abs() < 1e-12, "{sizes:?}, axis {axis}");
        }
    }
}

#[test]
fn leaving_a_rater_out_matches_the_definition() {
    let blocs = blocs(&[2, 3, 1]);
    let cells = simulate(&blocs, 20, 1.0, 1.0, &mut ChaCha8Rng::seed_from_u64(2));
    let deleted = summed(&cells, 6).jackknife(&blocs).unwrap().deleted;
    assert_eq!(deleted.len(), 6);
    for (rater, excess) in deleted {
        let rest: Vec<Cell> =
            cells.iter().map(|cell| cell.iter().copied().filter(|s| s.0 != rater).collect()).collect();
        assert!((excess.unwrap() - plain_excess(&rest, &blocs)).abs() < 1e-12);
    }
}

#[test]
fn the_smallest_p_counts_mirror_images_and_is_reached_by_a_stark_split() {
    let panels: [(&[usize], f64); 7] = [
        (&[5, 4], 126.0),
        (&[3, 3], 10.0),
        (&[4, 4], 35.0),
        (&[2, 2, 2], 15.0),
        (&[3, 0, 1], 4.0),
        (&[10, 10], 92_378.0),
        (&[15, 14], 20_000.0),
    ];
    for (sizes, splits) in panels {
        let blocs = blocs(sizes);
        let cell: Cell = blocs.iter().map(|&bloc| bloc as f64 * 0.1).enumerate().collect();
        assert_eq!(smallest_p(&blocs), 1.0 / splits, "{sizes:?}");
        assert_eq!(test(&[vec![cell; 3]], &blocs), [Significance { p: 1.0 / splits, corrected: 1.0 / splits }]);
    }
}

#[test]
fn no_variation_gives_a_p_of_one_and_an_interval_with_width() {
    let (blocs, cells) = (blocs(&[5, 4]), vec![(0..9).map(|rater| (rater, 3.0)).collect(); 20]);
    let sums = summed(&cells, 9);
    assert!(sums.interval(&sums.jackknife(&blocs).unwrap()).unwrap().high > 0.1);
    assert_eq!(test(&[cells], &blocs), [Significance { p: 1.0, corrected: 1.0 }]);
}

#[test]
fn one_bloc_or_only_blocs_of_one_give_no_excess() {
    let sums = summed(&[vec![(0, 1.0), (1, 2.0), (2, 4.0)]], 3);
    assert_eq!((sums.terms(&[0, 0, 0]).between, sums.terms(&[0, 0, 0]).within), (None, Some(2.0)));
    assert_eq!((sums.terms(&[0, 1, 2]).between, sums.terms(&[0, 1, 2]).within), (Some(2.0), None));
}

#[test]
fn a_fair_panel_is_flagged_on_any_of_sixteen_axes_at_most_one_time_in_twenty() {
    let (rng, blocs) = (&mut ChaCha8Rng::seed_from_u64(3), blocs(&[5, 4]));
    let mut is_flagged = || {
        let axes: Vec<_> = (0..16).map(|_| simulate(&blocs, 15, 1.0, 0.0, rng)).collect();
        test(&axes, &blocs).iter().any(|axis| axis.corrected < 0.05)
    };
    let alarms = (0..2000).filter(|_| is_flagged()).count();
    // The exact rate is 6/126, or 95 of 2,000, give or take 10.
    assert!((65..=120).contains(&alarms), "{alarms} alarms");
}

#[test]
fn the_interval_covers_the_true_excess() {
    let rng = &mut ChaCha8Rng::seed_from_u64(4);
    for sizes in [&[5, 4][..], &[8, 2], &[2, 2, 2], &[10, 10]] {
        for (cells, lean, effect) in [(15, 1.0, 0.0), (15, 0.0, 1.5), (30, 2.0, 2.0), (30, 2.0, 4.0)] {
            let blocs = blocs(sizes);
            let mut infer = |_| {
                let sums = summed(&simulate(&blocs, cells, lean, effect, rng), blocs.len());
                let jackknife = sums.jackknife(&blocs).unwrap();
                (jackknife.value, sums.interval(&jackknife).unwrap())
            };
            let (values, intervals): (Vec<_>, Vec<_>) = (0..1000).map(&mut infer).unzip();
            // The excess is unbiased, so its mean over panels is the truth.
            let truth = mean(&values);
            let covered = intervals.iter().filter(|interval| (interval.low..=interval.high).contains(&truth)).count();
            assert!(covered >= 930, "{sizes:?}, lean {lean}, effect {effect}: {covered} of 1,000");
        }
    }
}
