//! The ways to deal the raters into blocs of the same sizes.
//!
//! Swapping the names of two blocs of one size changes no excess, so each split is listed once. Every p stays as it
//! would be over all namings.

use rand::{Rng, seq::SliceRandom};

use super::MAX_RATERS;

const MOST_ENUMERATED: f64 = 200_000.0;

/// With the true labelling these make 20,000, so a p near 0.05 is good to about 0.003.
const DRAWS: usize = 19_999;

/// All splits if there are few enough, or else a sample. The true one is among them.
#[derive(Debug, Clone)]
pub struct Relabellings {
    pub(super) truth: Vec<usize>,
    pub(super) sizes: Vec<usize>,
    /// One bloc for each rater, labelling after labelling.
    labels: Vec<u8>,
}

/// The smallest p that raters in these blocs could give.
pub fn smallest_p(blocs: &[usize]) -> f64 {
    1.0 / splits(&sizes(blocs)).unwrap_or(DRAWS + 1) as f64
}

impl Relabellings {
    /// `None` with no raters, or with more than [`MAX_RATERS`] raters or blocs.
    pub fn new(blocs: &[usize], draws: &mut impl Rng) -> Option<Self> {
        if blocs.len() > MAX_RATERS || *blocs.iter().max()? >= MAX_RATERS {
            return None;
        }
        let mut all = Self { truth: blocs.to_vec(), sizes: sizes(blocs), labels: Vec::new() };
        if all.are_complete() {
            all.enumerate(&mut Vec::new(), &mut vec![0; all.sizes.len()]);
        } else {
            let mut labels: Vec<u8> = blocs.iter().map(|&bloc| bloc as u8).collect();
            for _ in 0..=DRAWS {
                all.labels.extend(&labels);
                labels.shuffle(draws);
            }
        }
        Some(all)
    }

    /// Whether every split is here, so that a p is exact.
    pub fn are_complete(&self) -> bool {
        splits(&self.sizes).is_some()
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.labels.chunks_exact(self.truth.len())
    }

    /// In lexical order, so that neighbours share most of their labels.
    fn enumerate(&mut self, labels: &mut Vec<u8>, filled: &mut [usize]) {
        if labels.len() == self.truth.len() {
            return self.labels.extend(&*labels);
        }
        for bloc in 0..filled.len() {
            let size = self.sizes[bloc];
            let has_empty_twin = || (0..bloc).any(|twin| self.sizes[twin] == size && filled[twin] == 0);
            if filled[bloc] < size && (filled[bloc] > 0 || !has_empty_twin()) {
                labels.push(bloc as u8);
                filled[bloc] += 1;
                self.enumerate(labels, filled);
                filled[bloc] -= 1;
                labels.pop();
            }
        }
    }
}

fn sizes(blocs: &[usize]) -> Vec<usize> {
    let mut sizes = vec![0; blocs.iter().max().map_or(0, |last| last + 1)];
    blocs.iter().for_each(|&bloc| sizes[bloc] += 1);
    sizes
}

/// The multinomial coefficient over the orders of equal blocs. `None` if there are too many to list.
fn splits(sizes: &[usize]) -> Option<usize> {
    let (mut splits, mut dealt) = (1.0_f64, 0.0);
    for (bloc, &size) in sizes.iter().enumerate().filter(|(_, size)| **size > 0) {
        for member in 1..=size {
            dealt += 1.0;
            splits *= dealt / member as f64;
        }
        splits /= sizes[..=bloc].iter().filter(|&&other| other == size).count() as f64;
    }
    (splits.round() <= MOST_ENUMERATED).then(|| splits.round() as usize)
}
