//! The ratings in one fixed order, so that no estimate depends on the order in which they came.

use std::{collections::BTreeMap, ops::Range};

use rayon::prelude::*;

use super::{
    raters::{self, Rater},
    ratings::{Entry, Ratings},
};

/// Raters, blocs, axes and actors are each sorted by name, and numbered so.
#[derive(Default)]
pub struct Grid {
    pub raters: Vec<Rater>,
    pub blocs: Vec<String>,
    pub axes: Vec<String>,
    pub actors: Vec<String>,
    pub coverage: Vec<Coverage>,
    /// The cells that anyone was asked.
    pub cells: usize,
    bloc_of: Vec<usize>,
    entries: Vec<Entry>,
    of_axis: Vec<Range<usize>>,
}

/// What one rater was asked, and what it left unscored.
#[derive(Debug, Clone, Default)]
pub struct Coverage {
    pub asked: usize,
    /// Cells, by reason.
    pub missing: BTreeMap<String, usize>,
}

/// One actor on one axis.
#[derive(Clone, Copy)]
pub struct Cell<'a> {
    pub axis: usize,
    pub actor: usize,
    entries: &'a [Entry],
}

impl Grid {
    pub fn new(Ratings { raters, axes, actors, reasons, mut entries }: Ratings) -> Self {
        let mut rater_order: Vec<usize> = (0..raters.len()).collect();
        rater_order.sort_by_key(|&rater| &raters[rater].name);
        let (axis_order, actor_order) = (axes.sorted(), actors.sorted());
        let [rater_rank, axis_rank, actor_rank, reason_rank] =
            [&rater_order, &axis_order, &actor_order, &reasons.sorted()].map(|order| ranks(order));
        for entry in &mut entries {
            entry.rater = rater_rank[usize::from(entry.rater)] as u8;
            entry.axis = axis_rank[usize::from(entry.axis)] as u16;
            entry.actor = actor_rank[entry.actor as usize] as u32;
        }
        // Repeats are put in order too, scores first: sums of floats depend on it.
        let place = |entry: &Entry| u64::from(entry.axis) << 40 | u64::from(entry.actor) << 8 | u64::from(entry.rater);
        let content = |entry: &Entry| entry.score().map(f64::to_bits).map_err(|reason| reason_rank[reason]);
        entries.par_sort_unstable_by(|a, b| place(a).cmp(&place(b)).then_with(|| content(a).cmp(&content(b))));

        let raters: Vec<Rater> = rater_order.iter().map(|&rater| raters[rater].clone()).collect();
        let blocs: Vec<String> = raters::blocs(&raters).into_iter().map(String::from).collect();
        let start = |axis: usize| entries.partition_point(|entry| usize::from(entry.axis) < axis);
        let mut grid = Self {
            bloc_of: raters.iter().map(|rater| blocs.partition_point(|bloc| *bloc < rater.bloc)).collect(),
            axes: axis_order.iter().map(|&axis| axes.name(axis).into()).collect(),
            actors: actor_order.iter().map(|&actor| actors.name(actor).into()).collect(),
            of_axis: (0..axes.len()).map(|axis| start(axis)..start(axis + 1)).collect(),
            raters,
            blocs,
            entries,
            ..Self::default()
        };
        (grid.cells, grid.coverage) = (grid.all().count(), grid.count_missing(&reasons.iter().collect::<Vec<_>>()));
        grid
    }

    pub fn on_axis(&self, axis: usize) -> impl Iterator<Item = Cell<'_>> {
        let cells = self.entries[self.of_axis[axis].clone()].chunk_by(|a, b| a.actor == b.actor);
        cells.map(move |entries| Cell { axis, actor: entries[0].actor as usize, entries })
    }

    pub fn all(&self) -> impl Iterator<Item = Cell<'_>> {
        (0..self.axes.len()).flat_map(|axis| self.on_axis(axis))
    }

    /// The mean of each bloc that scored the cell, sorted by bloc.
    pub fn bloc_means(&self, cell: Cell) -> Vec<(usize, f64)> {
        let mut means = cell.scores().map(|(rater, score)| (self.bloc_of[rater], score)).collect();
        raters::average(&mut means);
        means
    }

    /// A cell is missing only if every repeat is. It is counted under one of their reasons.
    fn count_missing(&self, reasons: &[&str]) -> Vec<Coverage> {
        let mut counts = vec![(0, vec![0; reasons.len()]); self.raters.len()];
        for (rater, repeats) in self.all().flat_map(Cell::by_rater) {
            counts[rater].0 += 1;
            if let Err(reason) = repeats[0].score() {
                counts[rater].1[reason] += 1;
            }
        }
        let named =
            |counts: Vec<usize>| reasons.iter().map(|&reason| reason.into()).zip(counts).filter(|(_, n)| *n > 0);
        counts.into_iter().map(|(asked, counts)| Coverage { asked, missing: named(counts).collect() }).collect()
    }
}

impl<'a> Cell<'a> {
    /// Each rater that was asked, with its repeats.
    pub fn by_rater(self) -> impl Iterator<Item = (usize, &'a [Entry])> {
        self.entries.chunk_by(|a, b| a.rater == b.rater).map(|repeats| (repeats[0].rater.into(), repeats))
    }

    /// Each rater that gave a score, with its mean over repeats.
    pub fn scores(self) -> impl Iterator<Item = (usize, f64)> {
        self.by_rater().filter_map(|(rater, repeats)| Some((rater, mean(repeats)?)))
    }
}

impl Coverage {
    pub fn unscored(&self) -> usize {
        self.missing.values().sum()
    }

    pub fn has_scores(&self) -> bool {
        self.unscored() < self.asked
    }
}

/// Equal repeats give exactly their own value.
pub fn mean(repeats: &[Entry]) -> Option<f64> {
    let mut scores = repeats.iter().filter_map(|entry| entry.score().ok());
    let first = scores.next()?;
    let (above, count) = scores.fold((0.0, 1.0), |(above, count), score| (above + (score - first), count + 1.0));
    Some(first + above / count)
}

fn ranks(order: &[usize]) -> Vec<usize> {
    let mut ranks = vec![0; order.len()];
    order.iter().enumerate().for_each(|(rank, &id)| ranks[id] = rank);
    ranks
}
