//! Which words one side uses more than the other.

use std::collections::BTreeMap;

use statrs::distribution::{ContinuousCDF, Normal};

use crate::{Interval, MIN_UNITS};

/// A rarer word could not survive a correction, and would only make it stricter for the others.
const MIN_DOCUMENTS: usize = 10;
/// The prior is worth this many words, shared out as in both sides together.
const PRIOR_WORDS: f64 = 500.0;

/// One text. Texts of one group are not independent.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Document {
    pub group: u32,
    pub side: bool,
    /// Indices into the vocabulary, once for each use.
    pub words: Vec<u32>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct WordZ {
    pub word: u32,
    /// Positive if the `true` side uses the word more. It treats each use as independent, so judge it by `p`.
    pub z: f64,
    /// Around `z`, widened by as much as grouping widens its noise. Like `p`, `None` with too few groups.
    pub interval: Option<Interval>,
    pub p: Option<f64>,
    /// The groups that use the word.
    pub groups: usize,
}

/// The log-odds z with an informative Dirichlet prior (Monroe et al. 2008),
/// for each word in ten documents or more, in the vocabulary's order. It is empty if a side has no words.
///
/// `p` is a two-sided score test, with groups as the independent units, of both sides using the word at one rate.
/// It is computed and not sampled, so it can be as small as a correction needs. Its statistic is at most the root of
/// the number of groups: among some hundred words, a finding takes about 15 groups or more.
pub fn word_z(documents: &[Document], vocabulary: usize) -> Vec<WordZ> {
    let mut groups: BTreeMap<u32, Vec<&Document>> = BTreeMap::new();
    let mut corpus = Corpus::default();
    for document in documents.iter().filter(|document| !document.words.is_empty()) {
        groups.entry(document.group).or_default().push(document);
        corpus.words.uses[usize::from(document.side)] += document.words.len() as f64;
    }
    if corpus.words.uses.contains(&0.0) {
        return Vec::new();
    }
    let mut tallies = vec![Tally::default(); vocabulary];
    groups.values().for_each(|documents| corpus.add_group(documents, &mut tallies));
    let common = (0..).zip(&tallies).filter(|(_, tally)| tally.documents >= MIN_DOCUMENTS);
    common.filter_map(|(word, tally)| corpus.compare(word, tally)).collect()
}

/// Enough to give the sum of (x - rate * size)² over some units, once the rate is known.
#[derive(Clone, Copy, Default)]
struct Moments {
    squares: f64,
    products: f64,
}

impl Moments {
    fn add(&mut self, x: f64, size: f64) {
        self.squares += x * x;
        self.products += x * size;
    }

    /// Units where x is zero need not have been added: `all` holds every unit's size.
    fn residual_squares(self, rate: f64, all: Self) -> f64 {
        self.squares - 2.0 * rate * self.products + rate * rate * all.squares
    }
}

/// The uses of one word, or of all words.
#[derive(Clone, Default)]
struct Tally {
    uses: [f64; 2],
    documents: usize,
    groups: usize,
    by_document: Moments,
    by_group: Moments,
    /// Of each group's lean: its uses on the `true` side, beyond that side's share of all words.
    leans: Moments,
}

#[derive(Default)]
struct Corpus {
    words: Tally,
    groups_on_side: [usize; 2],
    /// The sum of each document's squared length, by side.
    squared_lengths: [f64; 2],
}

impl Corpus {
    fn share(&self) -> f64 {
        self.words.uses[1] / total(self.words.uses)
    }

    fn lean(&self, uses: [f64; 2]) -> f64 {
        uses[1] - self.share() * total(uses)
    }

    fn add_group(&mut self, documents: &[&Document], tallies: &mut [Tally]) {
        let (mut sizes, mut uses) = ([0.0; 2], BTreeMap::<u32, [f64; 2]>::new());
        for document in documents {
            let (side, length) = (usize::from(document.side), document.words.len() as f64);
            sizes[side] += length;
            self.squared_lengths[side] += length * length;
            self.words.by_document.add(length, length);
            let mut words = document.words.clone();
            words.sort_unstable();
            for run in words.chunk_by(|a, b| a == b) {
                let Some(tally) = tallies.get_mut(run[0] as usize) else { continue };
                tally.documents += 1;
                tally.uses[side] += run.len() as f64;
                tally.by_document.add(run.len() as f64, length);
                uses.entry(run[0]).or_default()[side] += run.len() as f64;
            }
        }
        let lean = self.lean(sizes);
        for (word, uses) in uses {
            let tally = &mut tallies[word as usize];
            tally.groups += 1;
            tally.by_group.add(total(uses), total(sizes));
            tally.leans.add(self.lean(uses), lean);
        }
        self.words.by_group.add(total(sizes), total(sizes));
        self.words.leans.add(lean, lean);
        self.groups_on_side.iter_mut().zip(sizes).for_each(|(groups, size)| *groups += usize::from(size > 0.0));
    }

    /// `None` if there is no other word to compare this one with.
    fn compare(&self, word: u32, tally: &Tally) -> Option<WordZ> {
        let rate = total(tally.uses) / total(self.words.uses);
        let [(odds_false, with_false), (odds_true, with_true)] = [0, 1].map(|side| {
            let with_prior = tally.uses[side] + PRIOR_WORDS * rate;
            (with_prior / (self.words.uses[side] + PRIOR_WORDS - with_prior), with_prior)
        });
        let z = (odds_true / odds_false).ln() / (1.0 / with_true + 1.0 / with_false).sqrt();

        let independent = total(tally.uses) * self.share() * (1.0 - self.share());
        let variance = self.variance(tally, rate).max(independent);
        let normal = Normal::standard();
        let margin = normal.inverse_cdf(0.975) * (variance / independent).sqrt();
        let p = (2.0 * normal.sf(self.lean(tally.uses).abs() / variance.sqrt())).clamp(f64::MIN_POSITIVE, 1.0);
        let enough = self.groups_on_side.iter().chain([&tally.groups]).all(|&groups| groups >= MIN_UNITS);
        let interval = enough.then_some(Interval { low: z - margin, high: z + margin });
        (rate < 1.0).then_some(WordZ { word, z, interval, p: enough.then_some(p), groups: tally.groups })
    }

    /// The variance of a word's lean, as the larger of two estimates.
    ///
    /// The spread of the groups' own leans is too small when a rare side happens never to use the word. The variance
    /// if sides were dealt at random, as alike within groups as they are, is too small when only that side uses it.
    fn variance(&self, tally: &Tally, rate: f64) -> f64 {
        let (all, share) = (&self.words, self.share());
        let own_leans = self.squared_lengths[1] * (1.0 - share).powi(2) + self.squared_lengths[0] * share.powi(2);
        let pairs = all.by_group.squares - all.by_document.squares;
        let side_variance = share * (1.0 - share);
        let shared = ((all.leans.squares - own_leans) / pairs.max(1.0)).clamp(0.0, side_variance);
        let dealt = shared * tally.by_group.residual_squares(rate, all.by_group)
            + (side_variance - shared) * tally.by_document.residual_squares(rate, all.by_document);
        tally.leans.residual_squares(rate, all.leans).max(dealt)
    }
}

fn total(by_side: [f64; 2]) -> f64 {
    by_side[0] + by_side[1]
}
