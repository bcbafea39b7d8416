//! Raw gaps between bloc means. They include ordinary rater noise, so they describe and do not test.

use super::{
    estimate::row,
    grid::{Cell, Grid},
};
use crate::summary::Estimate;

/// A bloc mean this small beside the other is zero but for rounding, and is on neither side.
const ROUNDING: f64 = 1e-12;

#[derive(Clone, Copy, Default)]
struct Tally {
    cells: usize,
    absolute: f64,
    signed: f64,
    opposite: f64,
}

/// Each pair of blocs, in sorted order.
pub fn pairs(grid: &Grid) -> impl Iterator<Item = (usize, usize)> {
    (0..grid.blocs.len()).flat_map(|first| (first + 1..grid.blocs.len()).map(move |second| (first, second)))
}

/// "China|US"
pub fn label(grid: &Grid, (first, second): (usize, usize)) -> String {
    format!("{}|{}", grid.blocs[first], grid.blocs[second])
}

pub fn rows(grid: &Grid, axis: usize) -> Vec<Estimate> {
    let mut tallies = vec![vec![Tally::default(); grid.blocs.len()]; grid.blocs.len()];
    for cell in grid.on_axis(axis) {
        let means = grid.bloc_means(cell);
        for (at, &(first, a)) in means.iter().enumerate() {
            for &(second, b) in &means[at + 1..] {
                let tally = &mut tallies[first][second];
                tally.cells += 1;
                tally.absolute += (a - b).abs();
                tally.signed += a - b;
                tally.opposite += f64::from(a * b < -ROUNDING * (a - b).powi(2));
            }
        }
    }
    let pair_rows = |pair: (usize, usize)| {
        let (Tally { cells, absolute, signed, opposite }, blocs) = (tallies[pair.0][pair.1], label(grid, pair));
        let n = cells as f64;
        [("raw_gap", absolute / n), ("signed_gap", signed / n), ("opposite_sides", opposite)].map(|(metric, value)| {
            let value = if cells > 0 { Ok(value) } else { Err("no cell was scored by both blocs".into()) };
            row(metric, &[("axis", &grid.axes[axis]), ("blocs", &blocs)], value, cells)
        })
    };
    pairs(grid).flat_map(pair_rows).collect()
}

/// The cells whose highest and lowest bloc means lie furthest apart, widest first.
pub fn sharpest(grid: &Grid, most: usize) -> Vec<Cell<'_>> {
    let mut widest: Vec<(f64, Cell)> = Vec::new();
    for cell in grid.all() {
        let means = grid.bloc_means(cell);
        let gap = means.iter().flat_map(|a| means.iter().map(move |b| a.1 - b.1)).fold(0.0, f64::max);
        if gap > 0.0 {
            widest.insert(widest.partition_point(|(other, _)| *other >= gap), (gap, cell));
            widest.truncate(most);
        }
    }
    widest.into_iter().map(|(_, cell)| cell).collect()
}
