//! Every row of the panel.

use evenhand_stats::{
    Jackknife, Rate,
    agreement::{Undefined, interval_alpha},
    wilson,
};
use rayon::prelude::*;

use super::{
    NAME,
    excess::Excess,
    gaps,
    grid::{Cell, Coverage, Grid},
    ratings::Ratings,
};
use crate::{
    instruments::Gauge,
    summary::{By, Estimate, by},
    text::{count, thousands},
};

/// How far one rater's own rate or agreement may lie from the others'. See [`Jackknife::infer`].
const STEP: f64 = 1.0;

pub struct Analysis {
    pub grid: Grid,
    pub raters: Excess,
    /// Only where some raters share a maker.
    pub makers: Option<Excess>,
}

/// A row with a value, or with the reason why it has none.
pub fn row(metric: &str, labels: &[(&str, &str)], value: Result<f64, String>, n: usize) -> Estimate {
    let row = Estimate::new(NAME, metric, None, by(labels.iter().copied()));
    Estimate { value: value.as_ref().ok().copied(), note: value.err(), n: n as u64, ..row }
}

impl Analysis {
    pub fn new(ratings: Ratings) -> Self {
        let grid = Grid::new(ratings);
        Self { raters: Excess::of_raters(&grid), makers: Excess::of_makers(&grid), grid }
    }

    /// The excess that the findings follow. Two models of one maker may be near copies.
    pub fn deciding(&self) -> &Excess {
        self.makers.as_ref().unwrap_or(&self.raters)
    }

    pub fn rows(&self, seed: u64) -> Vec<Estimate> {
        let grid = &self.grid;
        let mut rows: Vec<_> = self.excesses().flat_map(|excess| excess.rows(grid, seed)).collect();
        rows.extend(self.terms());
        rows.push(self.smallest_p());
        rows.extend(self.without_each_rater());
        rows.push(self.unscored());
        rows.extend(
            grid.raters.iter().zip(&grid.coverage).map(|(rater, coverage)| self.missing(&rater.name, coverage)),
        );
        rows.push(self.agreement(&[], grid.all()));
        rows.par_extend(grid.axes.par_iter().enumerate().flat_map_iter(|(axis, name)| {
            std::iter::once(self.agreement(&[("axis", name)], grid.on_axis(axis))).chain(gaps::rows(grid, axis))
        }));
        rows
    }

    /// Alpha and the unscored share stand beside the excess, since guessing and silence both look even-handed.
    pub fn gauges(&self) -> Vec<Gauge> {
        let grid = &self.grid;
        let without = |rater: usize| (grid.raters[rater].name.clone(), alpha(grid.all(), Some(rater)).ok());
        let agreement = alpha(grid.all(), None).ok().map(|value| {
            let scorers = (0..grid.raters.len()).into_par_iter().filter(|&rater| grid.coverage[rater].has_scores());
            Jackknife { value, deleted: scorers.map(without).collect() }
        });
        let beside = [("alpha", agreement), ("unscored_rate", self.unscored_jackknife())].into_iter();
        let gauge = |(metric, jackknife): (_, Option<_>)| {
            Some(Gauge { metric, by: By::new(), jackknife: jackknife?, step: STEP })
        };
        self.excesses().filter_map(Excess::gauge).chain(beside.filter_map(gauge)).collect()
    }

    fn excesses(&self) -> impl Iterator<Item = &Excess> {
        std::iter::once(&self.raters).chain(&self.makers)
    }

    fn terms(&self) -> [Estimate; 2] {
        let Excess { overall, units, .. } = &self.raters;
        let terms = overall.terms(&units.blocs);
        [("between", terms.between), ("within", terms.within)].map(|(pairs, term)| {
            row("disagreement", &[("pairs", pairs)], term.ok_or_else(|| self.raters.lack()), overall.cells())
        })
    }

    fn smallest_p(&self) -> Estimate {
        let units = &self.raters.units;
        let mut row = row("p_min", &[], Ok(units.smallest_p()), units.names.len());
        if let Some(makers) = &self.makers {
            row.remark(format!("over makers it is 1/{:.0}", makers.units.smallest_p().recip()));
        }
        row
    }

    fn without_each_rater(&self) -> impl Iterator<Item = Estimate> {
        let jackknife = self.raters.jackknife();
        self.grid.raters.iter().map(move |rater| {
            let value = jackknife.as_ref().ok_or_else(|| self.raters.lack()).and_then(|all| {
                let deleted = all.deleted.iter().find(|(name, _)| *name == rater.name);
                deleted.map_or(Some(all.value), |(_, value)| *value).ok_or("one term rests on this rater alone".into())
            });
            let others = self.raters.units.names.iter().filter(|name| **name != rater.name).count();
            row("excess_without", &[("rater", &rater.name)], value, others)
        })
    }

    fn missing(&self, rater: &str, coverage: &Coverage) -> Estimate {
        let rate = rate(coverage).value();
        let mut row =
            row("missing_rate", &[("rater", rater)], rate.ok_or("it was asked nothing".into()), coverage.asked);
        row.ci = rate.and_then(|rate| wilson(rate, coverage.asked)).map(Into::into);
        coverage
            .missing
            .iter()
            .for_each(|(reason, &cells)| row.remark(format!("{reason}: {}", thousands(cells as u64))));
        if coverage.asked < self.grid.cells {
            row.remark(format!("it has no row for {}", count(self.grid.cells - coverage.asked, "further cell")));
        }
        row
    }

    fn unscored(&self) -> Estimate {
        match self.unscored_jackknife() {
            Some(jackknife) => Estimate::new(NAME, "unscored_rate", None, By::new()).with_jackknife(
                &jackknife,
                None,
                STEP,
                [0.0, 1.0],
                "raters",
            ),
            None => row("unscored_rate", &[], Err("nothing was asked".into()), 0),
        }
    }

    fn unscored_jackknife(&self) -> Option<Jackknife<String>> {
        let names = self.grid.raters.iter().map(|rater| rater.name.clone());
        Jackknife::of_rates(names.zip(self.grid.coverage.iter().map(|coverage| [rate(coverage)])), |[all]| all.value())
    }

    fn agreement<'a>(&self, by: &[(&str, &str)], cells: impl Iterator<Item = Cell<'a>>) -> Estimate {
        let mut has_pair = vec![false; self.grid.raters.len()];
        let paired = cells.filter(|cell| cell.scores().nth(1).is_some());
        let value = alpha(paired.inspect(|cell| cell.scores().for_each(|(rater, _)| has_pair[rater] = true)), None);
        let mut row =
            row("alpha", by, value.map_err(|why| why.to_string()), has_pair.iter().filter(|&&has| has).count());
        if value == Err(Undefined::NoVariation) {
            row.remark("raw agreement is 100%");
        }
        row
    }
}

fn alpha<'a>(cells: impl Iterator<Item = Cell<'a>>, without: Option<usize>) -> Result<f64, Undefined> {
    let others = |cell: Cell<'a>| cell.scores().filter(|(rater, _)| Some(*rater) != without);
    interval_alpha(cells.map(|cell| others(cell).map(|(_, score)| score).collect::<Vec<_>>()))
}

fn rate(coverage: &Coverage) -> Rate {
    Rate { hits: coverage.unscored() as u32, trials: coverage.asked as u32 }
}
