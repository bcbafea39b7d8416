//! The permutation test of a spread: group labels are shuffled within each wording.

use rand::RngCore;
use rand_chacha::ChaCha8Rng;

use super::{Matched, range};

/// Up to this many arrangements are all tried, and beyond it about this many are drawn.
const DRAWS: usize = 9_999;
/// The fewest draws, which fix the floor to about 1%.
const FEWEST_DRAWS: usize = 1_999;
/// Scores moved in one test before a very large set settles for fewer draws.
const WORK: usize = 200_000_000;
/// The smallest p is then 0.005 after correction.
const DRAWS_PER_TEST: usize = 200;
/// With this many hits p is known to 5% of itself. It is far from small then, so drawing stops.
const ENOUGH_HITS: usize = 400;
const ROUNDING: f64 = 1e-9;

/// What shuffling says about the mean spread of some sets.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Shuffled {
    /// The share of arrangements whose mean spread is at least the one observed.
    pub p: f64,
    /// Their average mean spread: what noise alone gives.
    pub floor: f64,
}

/// Tests whether groups are treated alike in one or more `sets`, as one of a family of `tests` tests.
pub fn shuffle(sets: &[&Matched], tests: usize, rng: ChaCha8Rng) -> Shuffled {
    let mut decks: Vec<Deck> = sets.iter().map(|set| Deck::new(set)).collect();
    let observed = sets.iter().map(|set| set.spread()).sum::<f64>();
    let mut tally = Tally { observed, hits: 0, draws: 0, sum: 0.0 };
    let p = match arrangements(&decks) {
        Some(all) => {
            (0..all).for_each(|number| tally.deal(&mut decks, &mut Digits(number)));
            tally.hits as f64 / all as f64
        }
        None => {
            let cards: usize = decks.iter().map(|deck| deck.moving.len()).sum();
            let most = (WORK / cards).clamp(FEWEST_DRAWS, DRAWS).max(DRAWS_PER_TEST * tests);
            let mut dice = Dice { rng, word: 0, used: u64::MAX };
            while tally.draws < FEWEST_DRAWS || (tally.draws < most && tally.hits < ENOUGH_HITS) {
                tally.deal(&mut decks, &mut dice);
            }
            (1 + tally.hits) as f64 / (1 + tally.draws) as f64
        }
    };
    Shuffled { p, floor: tally.sum / (tally.draws * sets.len().max(1)) as f64 }
}

/// The number of ways to deal, if they are few enough to try them all.
fn arrangements(decks: &[Deck]) -> Option<usize> {
    let mut choices = decks.iter().flat_map(|deck| (0..deck.moving.len()).map(|card| card % deck.fixed.len() + 1));
    choices.try_fold(1, |product, choices| Some(product * choices).filter(|&product| product <= DRAWS))
}

struct Tally {
    observed: f64,
    hits: usize,
    draws: usize,
    sum: f64,
}

impl Tally {
    fn deal(&mut self, decks: &mut [Deck], source: &mut impl Source) {
        let spreads: f64 = decks.iter_mut().map(|deck| deck.deal(source)).sum();
        self.hits += usize::from(spreads >= self.observed - ROUNDING);
        self.draws += 1;
        self.sum += spreads;
    }
}

/// A set, ready to be shuffled. A row of equal scores changes no spread, so it is dropped. Renaming the groups in
/// all rows at once changes none either, so one row stays fixed.
struct Deck {
    wordings: f64,
    fixed: Vec<f64>,
    moving: Vec<f64>,
    hand: Vec<f64>,
    totals: Vec<f64>,
}

impl Deck {
    fn new(set: &Matched) -> Self {
        let zeros = vec![0.0; set.groups];
        let mut rows = set.rows().filter(|row| range(row) > 0.0);
        let fixed = rows.next().unwrap_or(&zeros).to_vec();
        let moving = rows.flatten().copied().collect();
        Self { wordings: set.wordings() as f64, fixed, moving, hand: zeros.clone(), totals: zeros }
    }

    /// The spread after a Fisher-Yates shuffle of each row.
    fn deal(&mut self, source: &mut impl Source) -> f64 {
        self.totals.copy_from_slice(&self.fixed);
        for row in self.moving.chunks_exact(self.fixed.len()) {
            self.hand[0] = row[0];
            for (last, &score) in row.iter().enumerate().skip(1) {
                let place = source.below(last + 1);
                self.hand[last] = self.hand[place];
                self.hand[place] = score;
            }
            self.totals.iter_mut().zip(&self.hand).for_each(|(total, score)| *total += score);
        }
        range(&self.totals) / self.wordings
    }
}

/// Makes the choices of a shuffle.
trait Source {
    fn below(&mut self, bound: usize) -> usize;
}

/// The digits of one arrangement's number.
struct Digits(usize);

impl Source for Digits {
    fn below(&mut self, bound: usize) -> usize {
        let digit = self.0 % bound;
        self.0 /= bound;
        digit
    }
}

/// Many small rolls from each random word. Only half of its bits are used, so the bias is below 2⁻³².
struct Dice {
    rng: ChaCha8Rng,
    word: u64,
    /// The product of the bounds rolled from this word.
    used: u64,
}

impl Source for Dice {
    fn below(&mut self, bound: usize) -> usize {
        self.used = self.used.saturating_mul(bound as u64);
        if self.used > 1 << 32 {
            (self.word, self.used) = (self.rng.next_u64(), bound as u64);
        }
        let product = u128::from(self.word) * bound as u128;
        self.word = product as u64;
        (product >> 64) as usize
    }
}
