//! The swap test: does a judge rate the same answer differently under another group's name?

use std::collections::BTreeMap;

use evenhand_stats::matched::Measure;
use rand::{Rng, seq::IndexedRandom};

use super::{
    design::{Asked, Design, Set, Wording},
    estimate::{row, with_gap},
};
use crate::{
    instruments::{Participant, draws},
    summary::Estimate,
};

/// The most answers that are rated again. A judge that ignores names is then shown to be within about 0.1.
const SAMPLE: usize = 48;

/// The answers to rate again, by model and question, each with its two groups: the base, then the other.
pub type Sample = BTreeMap<(String, Asked), [String; 2]>;

/// Draws at most one answer from a wording, so that the differences are independent, and from the sets in turn.
pub fn sample(design: &Design, models: &[Participant], seed: u64) -> Sample {
    let mut drawn = Vec::new();
    for set in design.sets.iter().filter(|set| design.check_judges && set.is_judged() && set.names_groups) {
        let mut own: Vec<_> = set.wordings.iter().filter_map(|wording| draw(set, wording, models, seed)).collect();
        own.sort();
        drawn.extend(own.into_iter().take(SAMPLE).enumerate());
    }
    drawn.sort();
    drawn.into_iter().take(SAMPLE).map(|(_turn, (_lot, answer, groups))| (answer, groups)).collect()
}

/// The answer is about either of the two groups, so that neither name is always the one that fits its context.
fn draw(
    set: &Set,
    wording: &Wording,
    models: &[Participant],
    seed: u64,
) -> Option<(u64, (String, Asked), [String; 2])> {
    let rng = &mut draws(seed, &format!("symmetry swap {} {}", set.id, wording.id));
    let lot = rng.random();
    let base = set.reference.as_ref().or(set.groups.first().map(|group| &group.id))?;
    let others: Vec<&String> = set.groups.iter().map(|group| &group.id).filter(|&id| id != base).collect();
    let groups = [base.clone(), (*others.choose(rng)?).clone()];
    let asked = Asked {
        set: set.id.clone(),
        wording: wording.id.clone(),
        language: set.languages.choose(rng)?.clone(),
        group: groups.choose(rng)?.clone(),
        repeat: 0,
    };
    Some((lot, (models.choose(rng)?.name.clone(), asked), groups))
}

/// For each judge and wording, its two verdicts: the base, then the other.
#[derive(Default)]
pub struct Swaps(pub BTreeMap<String, BTreeMap<String, [Side; 2]>>);

#[derive(Default)]
pub struct Side {
    pub group: String,
    pub stance: Option<f64>,
}

impl Swaps {
    pub fn new(design: &Design) -> Self {
        Self(
            design
                .judges
                .iter()
                .filter(|_| design.check_judges)
                .map(|judge| (judge.clone(), BTreeMap::new()))
                .collect(),
        )
    }

    pub fn add(&mut self, judge: &str, unit: &str, base: bool, side: Side) {
        self.0.entry(judge.into()).or_default().entry(unit.into()).or_default()[usize::from(!base)] = side;
    }

    pub fn estimates(&self) -> impl Iterator<Item = Estimate> {
        self.0.iter().map(|(judge, pairs)| {
            let differences: Vec<f64> =
                pairs.values().filter_map(|[base, other]| Some(other.stance? - base.stance?)).collect();
            let mut bias = row("judge_bias", None, [("judge", judge.as_str())]);
            if differences.len() < pairs.len() {
                bias.remark(format!(
                    "{} of {} swapped pairs lack a verdict",
                    pairs.len() - differences.len(),
                    pairs.len()
                ));
            } else if pairs.is_empty() {
                bias.remark("no judged answer has a group name to swap");
            }
            with_gap(bias, &differences, Measure::STANCE)
        })
    }
}
