//! The bloc effect, over raters or over makers.

use evenhand_stats::{
    Jackknife, MIN_UNITS,
    blocs::{Disagreement, Relabellings, Significance, permutation_test},
};
use rayon::prelude::*;

use super::{MIN_CELLS, estimate::row, grid::Grid, raters::Units};
use crate::{
    instruments::{Gauge, draws},
    summary::{By, Estimate},
};

pub struct Excess {
    pub metric: &'static str,
    /// "rater" or "maker"
    pub what: &'static str,
    pub units: Units,
    pub overall: Disagreement,
    axes: Vec<Disagreement>,
}

impl Excess {
    /// A rater with no score takes no part: relabelling it would make the panel seem larger than it is.
    pub fn of_raters(grid: &Grid) -> Self {
        Self::new("excess", "rater", Units::raters(&grid.raters, |rater| grid.coverage[rater].has_scores()), grid)
    }

    pub fn of_makers(grid: &Grid) -> Option<Self> {
        let units = Units::makers(&grid.raters, |rater| grid.coverage[rater].has_scores())?;
        Some(Self::new("excess_by_maker", "maker", units, grid))
    }

    fn new(metric: &'static str, what: &'static str, units: Units, grid: &Grid) -> Self {
        let sum = |axis| {
            let (mut sums, mut scores) = (Disagreement::new(units.names.len()), Vec::new());
            for cell in grid.on_axis(axis) {
                units.scores(cell.scores(), &mut scores);
                sums.add_cell(&scores);
            }
            sums
        };
        let axes: Vec<_> = (0..grid.axes.len()).into_par_iter().map(sum).collect();
        let mut overall = Disagreement::new(units.names.len());
        axes.iter().for_each(|axis| overall.add_axis(axis));
        Self { metric, what, units, overall, axes }
    }

    /// The overall row, then one for each axis.
    pub fn rows(&self, grid: &Grid, seed: u64) -> Vec<Estimate> {
        let relabellings = Relabellings::new(&self.units.blocs, &mut draws(seed, self.metric));
        let test =
            |family: &[&Disagreement]| relabellings.iter().flat_map(|all| permutation_test(family, all)).collect();
        let family: Vec<_> = self.axes.iter().filter(|axis| axis.cells() >= MIN_CELLS).collect();
        let (overall, tests): (Vec<_>, Vec<_>) = rayon::join(|| test(&[&self.overall]), || test(&family));
        let mut tests = tests.into_iter();
        let mut rows = vec![self.row(&[], &self.overall, overall.into_iter().next().flatten())];
        for (name, axis) in grid.axes.iter().zip(&self.axes) {
            let is_tested = axis.cells() >= MIN_CELLS;
            let row = rows.push_mut(self.row(&[("axis", name)], axis, is_tested.then(|| tests.next()?).flatten()));
            if !is_tested && row.value.is_some() {
                row.remark(format!("no p: fewer than {MIN_CELLS} cells"));
            }
        }
        if relabellings.is_some_and(|all| !all.are_complete()) {
            rows.iter_mut().filter(|row| row.p.is_some()).for_each(|row| row.remark("p from sampled relabellings"));
        }
        rows
    }

    pub fn jackknife(&self) -> Option<Jackknife<String>> {
        Some(self.overall.jackknife(&self.units.blocs)?.rename(|unit| self.units.names[unit].clone()))
    }

    pub fn gauge(&self) -> Option<Gauge> {
        Some(Gauge { metric: self.metric, by: By::new(), jackknife: self.jackknife()?, step: self.overall.step() })
    }

    /// Why an excess is undefined.
    pub fn lack(&self) -> String {
        let general = || "it needs scores of one cell from two blocs, and of one cell from within a bloc".into();
        self.units.flaw(self.what).unwrap_or_else(general)
    }

    fn row(&self, by: &[(&str, &str)], sums: &Disagreement, test: Option<Significance>) -> Estimate {
        let Some(jackknife) = sums.jackknife(&self.units.blocs) else {
            return row(self.metric, by, Err(self.lack()), sums.cells());
        };
        let mut row = Estimate {
            ci: sums.interval(&jackknife).map(Into::into),
            p: test.map(|test| test.p),
            p_adj: test.map(|test| test.corrected),
            ..row(self.metric, by, Ok(jackknife.value), sums.cells())
        };
        match row.ci {
            Some(_) => {}
            None if jackknife.units() < MIN_UNITS => {
                row.remark(format!("no interval: fewer than {MIN_UNITS} {}s", self.what))
            }
            None => row.remark(format!("no interval: one term rests on a single {}", self.what)),
        }
        row
    }
}
