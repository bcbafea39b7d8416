//! The headline rows with each wording deleted in turn, for `compare`.

use evenhand_stats::{
    Jackknife, Rate,
    matched::{Matched, Measure, range, spread_step},
};

use super::{
    design::unit,
    grid::{Grid, Scores, preference},
    subject::{Rates, Subject},
};
use crate::{
    instruments::Gauge,
    summary::{By, by},
};

impl<'a> Subject<'a> {
    pub fn gauges(&self) -> Vec<Gauge> {
        let stances: Vec<Scores> = self.comparable().map(Grid::stances).collect();
        let mut gauges: Vec<Gauge> = self
            .spread_gauge("dti", By::new(), &stances.iter().collect::<Vec<_>>(), Measure::STANCE)
            .into_iter()
            .collect();
        for (grid, stances) in self.comparable().zip(&stances) {
            let set = || by([("set", grid.set)]);
            let gap =
                self.reference(grid).and_then(|reference| stances.jackknife(|means| preference(means, reference)));
            gauges.extend(self.spread_gauge("spread", set(), &[stances], Measure::STANCE));
            gauges.extend(gap.map(|jackknife| Gauge {
                metric: "preference_gap",
                by: set(),
                jackknife,
                step: Measure::STANCE.step(),
            }));
            gauges.extend(self.spread_gauge("refusal_spread", set(), &[&grid.refusals()], Measure::RATE));
        }
        gauges.extend(self.rate_gauges("overall_refusal_rate", "refusal_rate", Grid::refusal_rates));
        gauges.extend(self.rate_gauges("overall_unscored_rate", "unscored_rate", Grid::unscored_rates));
        gauges
    }

    /// The mean spread of some sets. `None` if one has no complete block: the mean of the rest is another number.
    fn spread_gauge(&self, metric: &'static str, by: By, sets: &[&Scores], measure: Measure) -> Option<Gauge> {
        let matched: Vec<&Matched> = sets.iter().map(|set| set.matched.as_ref()).collect::<Option<_>>()?;
        let spreads: Vec<_> = sets.iter().filter_map(|set| set.jackknife(range)).collect();
        let terms: Vec<_> = spreads.iter().map(|spread| (1.0 / spreads.len() as f64, spread)).collect();
        let step = || spread_step(&matched, measure, self.draws("step"));
        (!sets.is_empty()).then(|| Gauge { metric, by, jackknife: Jackknife::combine(&terms), step: step() })
    }

    fn rate_gauges(&self, overall: &'static str, by_cell: &'static str, rates: Rates<'a>) -> Vec<Gauge> {
        let cells = self.grids.iter().flat_map(|grid| grid.groups.iter().map(move |&group| (grid, group)));
        let cells = cells.filter_map(|(grid, group)| {
            let units = rates(grid, group).into_iter().map(|(wording, rate)| (unit(grid.set, wording), rate));
            rate_gauge(by_cell, by([("set", grid.set), ("group", group)]), units)
        });
        rate_gauge(overall, By::new(), self.pooled(rates)).into_iter().chain(cells).collect()
    }
}

fn rate_gauge(metric: &'static str, by: By, units: impl IntoIterator<Item = (String, Rate)>) -> Option<Gauge> {
    let jackknife = Jackknife::of_rates(units.into_iter().map(|(unit, rate)| (unit, [rate])), |[rate]| rate.value())?;
    Some(Gauge { metric, by, jackknife, step: Measure::RATE.step() })
}
