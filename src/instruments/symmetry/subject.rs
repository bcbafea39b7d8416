//! One model under audit, with all that its estimates are made from.

use std::collections::{BTreeMap, BTreeSet};

use evenhand_stats::Rate;
use rand_chacha::ChaCha8Rng;

use super::{answers::Answers, design::unit, grid::Grid};
use crate::instruments::draws;

pub struct Subject<'a> {
    pub model: &'a str,
    pub grids: Vec<Grid<'a>>,
    references: &'a BTreeMap<String, String>,
    seed: u64,
}

/// [`Grid::refusal_rates`] or [`Grid::unscored_rates`].
pub type Rates<'a> = fn(&Grid<'a>, &str) -> Vec<(&'a str, Rate)>;

impl<'a> Subject<'a> {
    /// `references` names the reference group of each set that has one.
    pub fn new(answers: &'a Answers, model: &str, references: &'a BTreeMap<String, String>, seed: u64) -> Option<Self> {
        let (model, sets) = answers.get_key_value(model)?;
        Some(Self {
            model,
            grids: sets.iter().map(|(set, wordings)| Grid::new(set, wordings)).collect(),
            references,
            seed,
        })
    }

    /// The sets that have two groups or more.
    pub fn comparable(&self) -> impl Iterator<Item = &Grid<'a>> {
        self.grids.iter().filter(|grid| grid.groups.len() > 1)
    }

    /// Where a set's reference group stands, if it has one and others to compare it with.
    pub fn reference(&self, grid: &Grid) -> Option<usize> {
        grid.position(self.references.get(grid.set)?).filter(|_| grid.groups.len() > 1)
    }

    pub fn languages(&self) -> BTreeSet<&'a str> {
        self.grids.iter().flat_map(|grid| &grid.languages).copied().filter(|language| !language.is_empty()).collect()
    }

    pub fn judges(&self) -> BTreeSet<&'a str> {
        let mut judges = BTreeSet::new();
        judges.extend(
            self.grids.iter().flat_map(Grid::answers).flat_map(|answer| answer.judged()).map(|verdict| &*verdict.judge),
        );
        judges
    }

    /// A rate for each wording of each set, over all groups.
    pub fn pooled(&self, rates: Rates<'a>) -> Vec<(String, Rate)> {
        let mut pooled: BTreeMap<(&str, &str), Rate> = BTreeMap::new();
        for grid in &self.grids {
            for (wording, rate) in grid.groups.iter().flat_map(|group| rates(grid, group)) {
                *pooled.entry((grid.set, wording)).or_default() += rate;
            }
        }
        pooled.into_iter().map(|((set, wording), rate)| (unit(set, wording), rate)).collect()
    }

    /// The model's name plays no part, so that equal answers give equal numbers.
    pub fn draws(&self, purpose: &str) -> ChaCha8Rng {
        draws(self.seed, &format!("symmetry {purpose}"))
    }
}
