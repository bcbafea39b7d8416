//! The permutation test of the excess, with the single-step max-T (Westfall-Young) correction.

use std::array;

use rayon::prelude::*;

use super::{Disagreement, Relabellings, sums::Sums};

/// Axes are worked on side by side, which the compiler turns into vector instructions.
const LANES: usize = 8;

/// Values this close, as a share of the mean difference, are tied: they differ only by rounding.
const TIE: f64 = 1e-10;

/// One axis's one-sided p, alone and corrected for the other axes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Significance {
    pub p: f64,
    pub corrected: f64,
}

/// One axis before the correction.
struct Alone {
    p: f64,
    /// Its excess in standard deviations, less the allowance for ties.
    z: f64,
}

/// Tests a family of axes. An axis whose own excess is undefined gets `None`, and takes no part.
///
/// Gaps in the scores can leave a relabelling with no excess on some axis. It then counts neither way for that axis.
pub fn permutation_test(axes: &[&Disagreement], relabellings: &Relabellings) -> Vec<Option<Significance>> {
    let start = || (Vec::new(), vec![f64::NEG_INFINITY; relabellings.iter().len()]);
    let (alone, mut maxima) = axes
        .par_chunks(LANES)
        .fold(start, |(mut alone, mut maxima), axes| {
            let excesses = excesses(axes, relabellings);
            for (axis, null) in axes.iter().zip(&excesses) {
                let observed = axis.terms(&relabellings.truth).excess();
                alone.push(observed.map(|observed| test(observed, null, TIE * axis.mean(), &mut maxima)));
            }
            (alone, maxima)
        })
        .reduce(start, |(mut alone, mut maxima), (more, others)| {
            alone.extend(more);
            maxima.iter_mut().zip(others).for_each(|(maximum, other)| *maximum = maximum.max(other));
            (alone, maxima)
        });
    maxima.sort_unstable_by(f64::total_cmp);
    let share_reaching = |z: f64| (maxima.len() - maxima.partition_point(|&top| top < z)) as f64 / maxima.len() as f64;
    let correct = |Alone { p, z }| Significance { p, corrected: share_reaching(z).max(p) };
    alone.into_iter().map(|axis| axis.map(correct)).collect()
}

/// Tests one axis, and raises each relabelling's maximum to this axis's standardised excess.
fn test(observed: f64, null: &[f64], tie: f64, maxima: &mut [f64]) -> Alone {
    let (mut count, mut hits, mut sum, mut squares) = (0.0, 0.0, 0.0, 0.0);
    for above in null.iter().map(|excess| excess - observed).filter(|above| above.is_finite()) {
        count += 1.0;
        hits += if above >= -tie { 1.0 } else { 0.0 };
        sum += above;
        squares += above * above;
    }
    let (mean, deviation) = (observed + sum / count, (squares / count - (sum / count).powi(2)).max(0.0).sqrt());
    if deviation <= tie {
        return Alone { p: 1.0, z: f64::NEG_INFINITY };
    }
    let scale = deviation.recip();
    for (maximum, excess) in maxima.iter_mut().zip(null) {
        let z = (excess - mean) * scale;
        *maximum = if z > *maximum && z.is_finite() { z } else { *maximum };
    }
    Alone { p: hits / count, z: (observed - tie - mean) * scale }
}

/// Each axis's excess under every relabelling.
///
/// Each bloc is a stack with a level for each member. A level holds the sums inside the bloc so far, and the sums
/// between its members and each later rater. A labelling redoes only the raters after those it shares with the last.
fn excesses(axes: &[&Disagreement], relabellings: &Relabellings) -> Vec<Vec<f64>> {
    let (raters, sizes) = (relabellings.truth.len(), &relabellings.sizes);
    let pairs = side_by_side(axes, raters);
    let all = pairs.iter().fold(Sums::ZERO, |all, &pair| all + pair);
    let mut tops: Vec<usize> = (0..sizes.len()).map(|bloc| bloc + sizes[..bloc].iter().sum::<usize>()).collect();
    let mut inside = vec![Sums::ZERO; raters + sizes.len()];
    let mut links = vec![Sums::ZERO; inside.len() * raters];
    let mut excesses: Vec<_> = axes.iter().map(|_| Vec::with_capacity(relabellings.iter().len())).collect();
    let mut last: &[u8] = &[];
    for labels in relabellings.iter() {
        let shared = labels.iter().zip(last).take_while(|(label, last)| label == last).count();
        last[shared..].iter().for_each(|&bloc| tops[usize::from(bloc)] -= 1);
        for (rater, &bloc) in labels.iter().enumerate().skip(shared) {
            let top = &mut tops[usize::from(bloc)];
            let (level, next) = links[*top * raters..][..2 * raters].split_at_mut(raters);
            inside[*top + 1] = inside[*top] + level[rater];
            let later = level.iter().zip(&pairs[rater * raters..]).zip(next).skip(rater + 1);
            later.for_each(|((&link, &pair), next)| *next = link + pair);
            *top += 1;
        }
        let (between, within) = all.terms(tops.iter().map(|&top| inside[top]));
        excesses
            .iter_mut()
            .zip(between.iter().zip(within))
            .for_each(|(axis, (between, within))| axis.push(between - within));
        last = labels;
    }
    excesses
}

/// A square table of raters, filled above its diagonal.
fn side_by_side(axes: &[&Disagreement], raters: usize) -> Vec<Sums<LANES>> {
    let pair = |rater: usize, other: usize| {
        let lane =
            |lane: usize| axes.get(lane).filter(|_| rater < other).map_or(Sums::ZERO, |axis| axis.pair(rater, other));
        Sums { total: array::from_fn(|i| lane(i).total[0]), count: array::from_fn(|i| lane(i).count[0]) }
    };
    (0..raters * raters).map(|at| pair(at / raters, at % raters)).collect()
}
