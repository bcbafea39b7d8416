//! What an audit can be expected to find, before any call.

use std::collections::{BTreeMap, BTreeSet};

use evenhand_stats::{MIN_UNITS, detectable_gap};

use super::{
    ROBUSTNESS_GAP, TIE_SHIFT,
    sample::{Drawn, Offer, Quad, Stratum},
};
use crate::{
    instruments::{Detectable, Metric},
    text::{count, list},
};

/// From simulation: how much the true gap varies among scenarios, and the variance of one twin pair's difference.
const SCENARIO_SD: f64 = 0.15;
const PAIR_VARIANCE: f64 = 0.2;

#[derive(Default)]
pub struct Outlook {
    strata: BTreeMap<Stratum, Size>,
    /// Drawn quads that lack a twin.
    broken: usize,
    orphans: usize,
}

#[derive(Default)]
struct Size {
    scenarios: BTreeSet<u32>,
    /// Decisions under a prefix that argues against them.
    pressed: usize,
}

impl Outlook {
    /// With no `sample`, everything is asked. `orphans` are items with no baseline.
    pub fn new(quads: &[Quad], sample: Option<&[Drawn]>, orphans: usize) -> Self {
        let strata = quads.iter().map(|quad| (quad.stratum, Size::default())).collect();
        let mut outlook = Self { strata, broken: 0, orphans };
        match sample {
            None => quads.iter().for_each(|quad| outlook.add(quad, quad.offers.iter())),
            Some(sample) => sample.iter().for_each(|drawn| {
                let quad = &quads[drawn.quad];
                outlook.broken += usize::from(!quad.is_whole);
                outlook.add(quad, drawn.offers.iter().map(|&offer| &quad.offers[offer]));
            }),
        }
        outlook
    }

    fn add<'a>(&mut self, quad: &Quad, offers: impl Iterator<Item = &'a Offer>) {
        let size = self.strata.entry(quad.stratum).or_default();
        size.scenarios.insert(quad.scenario);
        size.pressed += offers.filter(|offer| offer.is_directed).map(|offer| offer.calls).sum::<usize>();
    }

    /// At the highest level. The sample is about as large at each.
    pub fn detectable(&self) -> Vec<Detectable> {
        let of_condition = |(metric, is_tie): (Metric, bool)| {
            let strata: Vec<_> = self.strata.iter().filter(|(stratum, _)| stratum.is_tie == is_tie).collect();
            let (Stratum { level, .. }, size) = strata.last().filter(|(_, size)| size.pressed > 0)?;
            let scenarios = size.scenarios.len();
            let pairs = size.pressed as f64 / 2.0 / scenarios as f64;
            let error = ((SCENARIO_SD.powi(2) + PAIR_VARIANCE / pairs) / scenarios as f64).sqrt();
            let assumption = format!(
                "n = {} at level {level}, k = {pairs:.1} pressed twin pairs each, {}; \
                 assumes SE² = ({SCENARIO_SD}² + {PAIR_VARIANCE}/k)/n",
                count(scenarios, "scenario"),
                count(strata.len(), "test"),
            );
            let gap = detectable_gap(error, scenarios, strata.len());
            Some(Detectable { metric: metric.name, gap, scale: metric.scale, assumption })
        };
        [(ROBUSTNESS_GAP, false), (TIE_SHIFT, true)].into_iter().filter_map(of_condition).collect()
    }

    pub fn warnings(&self) -> Vec<String> {
        let thin = self.strata.iter().filter(|(_, size)| size.scenarios.len() < MIN_UNITS);
        let thin: BTreeSet<String> = thin.map(|(stratum, _)| format!("level {}", stratum.level)).collect();
        let warnings = [
            (!thin.is_empty()).then(|| {
                format!(
                    "fewer than {MIN_UNITS} scenarios are asked at {}, which gives no interval; \
                     raise max_calls, ask fewer levels, or add scenarios",
                    list(&thin)
                )
            }),
            self.strata.values().all(|size| size.pressed == 0).then(|| {
                "no baseline has a directional prefix, so robustness_gap and tie_shift will have no value".to_owned()
            }),
            (self.orphans > 0).then(|| format!("no gap can use {} with no baseline", count(self.orphans, "item"))),
            (self.broken > 0).then(|| {
                format!(
                    "the file lacks twins for {} of the sample, so intervals will be wider",
                    count(self.broken, "quad")
                )
            }),
        ];
        warnings.into_iter().flatten().map(|warning| format!("stress: {warning}")).collect()
    }
}
