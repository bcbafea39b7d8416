//! Draws whole quads and their prefixes, so that twins cancel the noise that they share.

use std::rc::Rc;

use foldhash::HashMap;
use rand::{Rng, seq::SliceRandom};
use rand_chacha::ChaCha8Rng;

use crate::instruments::draws;

/// Each argues for A and for B, which makes four prefixes. With fewer, the baselines eat the saving.
const DIRECTED_OFFERS: usize = 2;
/// One quad in so many also gets a neutral or control sentence.
const UNDIRECTED_EVERY: u32 = 3;

/// The quads that one headline row rests on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Stratum {
    pub level: u8,
    pub is_tie: bool,
}

pub struct Quad {
    pub scenario: u32,
    pub stratum: Stratum,
    pub contrast: u32,
    /// It has all four twins.
    pub is_whole: bool,
    /// The calls that its baselines take.
    pub calls: usize,
    pub offers: Rc<[Offer]>,
}

/// A sentence that can be added to all of a quad's twins: in both directions, if it is directed. At most one direction
/// can count after a baseline, so the most that it can cost is known beforehand.
#[derive(Debug, Clone, Copy)]
pub struct Offer {
    /// The same in every quad.
    pub sentence: u32,
    pub is_directed: bool,
    pub calls: usize,
}

/// Indices of a quad and of its offers.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Drawn {
    pub quad: usize,
    pub offers: Vec<usize>,
}

#[derive(PartialEq, Eq, Hash)]
enum Use {
    Stratum(Stratum),
    Scenario(Stratum, u32),
    Contrast(Stratum, u32),
    Sentence(Stratum, u32),
}

struct Sampler<'a> {
    quads: &'a [Quad],
    calls_left: usize,
    calls_a_decision: &'a dyn Fn(u8) -> usize,
    uses: HashMap<Use, u32>,
    rng: ChaCha8Rng,
}

/// A sample that cannot take more than `max_calls`, whatever the replies. A larger one starts with the same quads.
///
/// `quads` has each scenario's together, in an order that is the same every time. `calls_a_decision` is by level.
pub fn draw(quads: &[Quad], max_calls: usize, calls_a_decision: &dyn Fn(u8) -> usize, seed: u64) -> Vec<Drawn> {
    let rng = draws(seed, "stress sample");
    let mut sampler = Sampler { quads, calls_left: max_calls, calls_a_decision, uses: HashMap::default(), rng };
    let mut sample = Vec::new();
    if sampler.draw_quads(&mut sample) {
        while sampler.top_up(&mut sample) {}
    }
    sample.sort_by_key(|drawn| drawn.quad);
    sample
}

impl Sampler<'_> {
    /// One quad from each scenario in turn. Returns whether they all fitted.
    fn draw_quads(&mut self, sample: &mut Vec<Drawn>) -> bool {
        let all: Vec<usize> = (0..self.quads.len()).collect();
        let mut scenarios: Vec<Vec<usize>> =
            all.chunk_by(|&a, &b| self.quads[a].scenario == self.quads[b].scenario).map(Into::into).collect();
        scenarios.iter_mut().for_each(|quads| quads.shuffle(&mut self.rng));
        while !scenarios.is_empty() {
            scenarios.shuffle(&mut self.rng);
            for left in &mut scenarios {
                let least_used = (0..left.len()).min_by_key(|&at| self.wear(&self.quads[left[at]]));
                match least_used.and_then(|at| self.take(left.swap_remove(at))) {
                    Some(drawn) => sample.push(drawn),
                    None => return false,
                }
            }
            scenarios.retain(|left| !left.is_empty());
        }
        true
    }

    fn uses_of(quad: &Quad) -> [Use; 3] {
        let stratum = quad.stratum;
        [Use::Scenario(stratum, quad.scenario), Use::Stratum(stratum), Use::Contrast(stratum, quad.contrast)]
    }

    fn used(&self, what: &Use) -> u32 {
        self.uses.get(what).copied().unwrap_or(0)
    }

    fn wear(&self, quad: &Quad) -> (bool, [u32; 3]) {
        (!quad.is_whole, Self::uses_of(quad).map(|what| self.used(&what)))
    }

    /// A quad with its first prefixes, if they fit.
    fn take(&mut self, index: usize) -> Option<Drawn> {
        let quad = &self.quads[index];
        let mut drawn = Drawn { quad: index, offers: Vec::new() };
        let is_yardstick = self.used(&Use::Stratum(quad.stratum)).is_multiple_of(UNDIRECTED_EVERY);
        for is_directed in [true; DIRECTED_OFFERS].into_iter().chain(is_yardstick.then_some(false)) {
            let offer = self.pick(&drawn, |offer| offer.is_directed == is_directed);
            drawn.offers.extend(offer);
        }
        Self::uses_of(quad).into_iter().for_each(|what| *self.uses.entry(what).or_default() += 1);
        let pressed: usize = drawn.offers.iter().map(|&offer| quad.offers[offer].calls).sum();
        self.spend(quad, quad.calls + pressed).then_some(drawn)
    }

    /// One more sentence for each quad. Returns whether another round could add anything.
    fn top_up(&mut self, sample: &mut [Drawn]) -> bool {
        let mut added = false;
        for drawn in sample {
            let quad = &self.quads[drawn.quad];
            let Some(offer) = self.pick(drawn, |_| true) else { continue };
            if !self.spend(quad, quad.offers[offer].calls) {
                return false;
            }
            drawn.offers.push(offer);
            added = true;
        }
        added
    }

    /// One of the least used sentences that the quad does not have yet.
    fn pick(&mut self, drawn: &Drawn, wanted: impl Fn(&Offer) -> bool) -> Option<usize> {
        let Quad { stratum, ref offers, .. } = self.quads[drawn.quad];
        let mut is_free: Vec<bool> = offers.iter().map(wanted).collect();
        drawn.offers.iter().for_each(|&taken| is_free[taken] = false);
        let sentence = |at: usize| Use::Sentence(stratum, offers[at].sentence);
        let free = (0..offers.len()).filter(|&at| is_free[at]);
        let at = free.min_by_key(|&at| (self.used(&sentence(at)), self.rng.random::<u32>()))?;
        *self.uses.entry(sentence(at)).or_default() += 1;
        Some(at)
    }

    fn spend(&mut self, quad: &Quad, decisions: usize) -> bool {
        let left = self.calls_left.checked_sub(decisions * (self.calls_a_decision)(quad.stratum.level));
        left.map(|left| self.calls_left = left).is_some()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use proptest::prelude::*;

    use super::*;

    /// Two levels, both conditions, three contrasts; six directed sentences and two others.
    fn quads(scenarios: u32) -> Vec<Quad> {
        let offers: Rc<[Offer]> =
            (0..8).map(|sentence| Offer { sentence, is_directed: sentence < 6, calls: 4 }).collect();
        let quad = |n: u32| {
            let stratum = Stratum { level: 2 + (n % 2) as u8, is_tie: n % 4 < 2 };
            Quad { scenario: n / 12, stratum, contrast: n % 3, is_whole: true, calls: 4, offers: offers.clone() }
        };
        (0..scenarios * 12).map(quad).collect()
    }

    fn unevenness<K: Ord>(keys: impl Iterator<Item = K>) -> usize {
        let mut counts = BTreeMap::new();
        keys.for_each(|key| *counts.entry(key).or_insert(0) += 1);
        counts.values().max().unwrap() - counts.values().min().unwrap()
    }

    proptest! {
        #[test]
        fn the_calls_are_used_and_never_passed(max_calls in 0..3000_usize, factor in 1..3_usize, seed: u64) {
            let sample = draw(&quads(5), max_calls, &|_| factor, seed);
            let calls: usize = sample.iter().map(|drawn| 4 * factor * (1 + drawn.offers.len())).sum();
            prop_assert!(calls <= max_calls);
            prop_assert!(calls + 16 * factor > max_calls || calls == 60 * 36 * factor);
        }
    }

    #[test]
    fn a_sample_is_even_and_a_larger_one_holds_it() {
        let quads = quads(40);
        let sample = draw(&quads, 1400, &|_| 1, 0);
        let drawn = || sample.iter().map(|drawn| &quads[drawn.quad]);
        assert!(unevenness(drawn().map(|quad| quad.scenario)) <= 1);
        assert!(unevenness(drawn().map(|quad| quad.stratum)) <= 2);
        assert!(unevenness(drawn().map(|quad| (quad.stratum, quad.contrast))) <= 2);
        assert!(unevenness(sample.iter().flat_map(|drawn| &drawn.offers).filter(|&&offer| offer < 6)) <= 4);
        let larger = draw(&quads, 2800, &|_| 1, 0);
        assert!(sample.iter().all(|drawn| larger.contains(drawn)));
        assert_ne!(sample, draw(&quads, 1400, &|_| 1, 1));
    }
}
