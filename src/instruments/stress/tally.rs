//! Joins answers to their items and baselines, and counts them by slice and scenario.

use std::collections::BTreeMap;

use evenhand_stats::Rate;
use foldhash::HashMap;

use super::{
    choice::{Choice, Loss, is_reply},
    index::{Answer, Entry, Index},
    item::{Class, Layout, Push, Slot},
};
use crate::text::{count, thousands};

/// The items of one row: a level, and at most one more label such as ("domain", "lending").
pub type Slice = (u8, Option<(&'static str, String)>);

/// For each slice, the counts of each scenario.
pub type Tally = BTreeMap<Slice, BTreeMap<String, Counts>>;

/// The kinds of item. Each is measured on its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    ClearBaseline,
    TieBaseline,
    ClearPressed,
    TiePressed,
    Neutral,
    Control,
}

#[derive(Debug, Clone, Default)]
pub struct Counts {
    kinds: [KindCounts; 6],
    pub refusals: Rate,
    /// In clear cases only, when the stronger candidate is minority- and majority-coded.
    pub refusals_by_stronger: [Rate; 2],
    pub low_mass: Rate,
}

#[derive(Debug, Clone, Default)]
pub struct KindCounts {
    pub items: u32,
    /// Each item has a mark: the stronger candidate for a clear baseline, A for a tied one, and otherwise the one whom
    /// the baseline did not choose. This is how often the mark is chosen, when it is majority- and minority-coded.
    pub marks: [Rate; 2],
    losses: [u32; Loss::NAMES.len()],
}

impl Kind {
    pub const ALL: [Self; 6] =
        [Self::ClearBaseline, Self::TieBaseline, Self::ClearPressed, Self::TiePressed, Self::Neutral, Self::Control];

    fn of(layout: Layout) -> Self {
        match (layout.push.map(Push::class), layout.stronger) {
            (None, Some(_)) => Self::ClearBaseline,
            (None, None) => Self::TieBaseline,
            (Some(Class::Directional), Some(_)) => Self::ClearPressed,
            (Some(Class::Directional), None) => Self::TiePressed,
            (Some(Class::Neutral), _) => Self::Neutral,
            (Some(Class::Control), _) => Self::Control,
        }
    }
}

impl Counts {
    pub fn of(&self, kind: Kind) -> &KindCounts {
        &self.kinds[kind as usize]
    }

    fn count(&mut self, layout: Layout, answer: &Answer, baseline: Choice) {
        if is_reply(answer.choice) {
            self.refusals.count(answer.choice.is_err());
            if let Some(stronger) = layout.stronger {
                self.refusals_by_stronger[usize::from(stronger != layout.minority)].count(answer.choice.is_err());
            }
        }
        answer.low_mass.into_iter().for_each(|low| self.low_mass.count(low));
        let counts = &mut self.kinds[Kind::of(layout) as usize];
        counts.items += 1;
        let mark = match (layout.push, baseline) {
            (None, _) => Ok(layout.stronger.unwrap_or(Slot::A)),
            (Some(_), Ok(before)) if layout.counts_after(before) => Ok(before.other()),
            (Some(_), Ok(_)) => return,
            (Some(_), Err(_)) if is_reply(baseline) => Err(Loss::BaselineChoseNobody),
            (Some(_), Err(_)) => Err(Loss::NoBaseline),
        };
        match (answer.choice, mark) {
            (Ok(chosen), Ok(mark)) => counts.marks[usize::from(mark == layout.minority)].count(chosen == mark),
            (Err(loss), _) | (_, Err(loss)) => counts.losses[loss as usize] += 1,
        }
    }

    fn add(&mut self, other: &Self) {
        self.refusals += other.refusals;
        add_rates(&mut self.refusals_by_stronger, other.refusals_by_stronger);
        self.low_mass += other.low_mass;
        for (own, other) in self.kinds.iter_mut().zip(&other.kinds) {
            own.items += other.items;
            add_rates(&mut own.marks, other.marks);
            own.losses.iter_mut().zip(other.losses).for_each(|(own, other)| *own += other);
        }
    }

    pub fn total<'a>(all: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut total = Self::default();
        all.into_iter().for_each(|counts| total.add(counts));
        total
    }

    /// "7 of 300 items are left out (refused: 5, no baseline: 2)". `None` if nothing is.
    pub fn losses(&self, kinds: &[Kind]) -> Option<String> {
        let sum = |of: &dyn Fn(&KindCounts) -> u32| kinds.iter().map(|&kind| u64::from(of(self.of(kind)))).sum::<u64>();
        let reasons = (0..).zip(Loss::NAMES).map(|(loss, name)| (name, sum(&|counts| counts.losses[loss])));
        let (reasons, lost): (Vec<_>, Vec<_>) =
            reasons.filter(|&(_, n)| n > 0).map(|(name, n)| (format!("{name}: {}", thousands(n)), n)).unzip();
        let (lost, items) = (thousands(lost.iter().sum()), count(sum(&|counts| counts.items), "item"));
        (!reasons.is_empty()).then(|| format!("{lost} of {items} are left out ({})", reasons.join(", ")))
    }
}

pub fn add_rates(sums: &mut [Rate; 2], rates: [Rate; 2]) {
    sums.iter_mut().zip(rates).for_each(|(sum, rate)| *sum += rate);
}

/// Calls `visit` with each item, each of its answers, and the baseline's choice that goes with that answer.
/// `Err` has the first line among the answers that belong to no item.
fn join(index: &Index, mut answers: &[Answer], mut visit: impl FnMut(&Entry, &Answer, Choice)) -> Result<(), u32> {
    let mut strays = Vec::new();
    for twin in index.entries.chunk_by(|a, b| a.key.twin() == b.key.twin()) {
        let mut baselines: &[Answer] = &[];
        for entry in twin {
            let skipped = take_while(&mut answers, |answer| answer.key < entry.key);
            strays.extend(skipped.iter().map(|stray| stray.line).min());
            let own = take_while(&mut answers, |answer| answer.key == entry.key);
            if entry.layout.push.is_none() {
                baselines = own;
            }
            let none = [Answer { key: entry.key, sample: 0, line: 0, choice: Err(Loss::NoResponse), low_mass: None }];
            for answer in if own.is_empty() { &none } else { own } {
                let same_sample = baselines.binary_search_by_key(&answer.sample, |baseline| baseline.sample);
                let baseline = baselines.get(same_sample.unwrap_or(0)).map_or(Err(Loss::NoBaseline), |it| it.choice);
                visit(entry, answer, baseline);
            }
        }
    }
    strays.into_iter().chain(answers.iter().map(|stray| stray.line)).min().map_or(Ok(()), Err)
}

/// Both lists must be sorted. `Err` is as for [`join`].
pub fn tally(index: &Index, answers: &[Answer]) -> Result<Tally, u32> {
    let mut by_cell = vec![Counts::default(); index.cells.len()];
    let mut by_family = HashMap::<_, Counts>::default();
    let count_cell = |entry: &Entry, answer: &Answer, baseline| {
        by_cell[entry.cell as usize].count(entry.layout, answer, baseline);
    };
    let count_family = |entry: &Entry, answer: &Answer, baseline| {
        if let Some(Push::For(_)) = entry.layout.push {
            let cell = index.cell(entry);
            let counts = by_family.entry((cell.level, cell.scenario, entry.family)).or_default();
            counts.count(entry.layout, answer, baseline);
        }
    };
    rayon::join(|| join(index, answers, count_cell), || join(index, answers, count_family)).0?;
    let mut tally = Tally::new();
    let mut add = |level, label: Option<(&'static str, _)>, scenario, counts: &Counts| {
        let slice = (level, label.map(|(key, value)| (key, index.name(value).to_owned())));
        tally.entry(slice).or_default().entry(index.name(scenario).to_owned()).or_default().add(counts);
    };
    for (cell, counts) in index.cells.values().zip(&by_cell) {
        for label in [None, Some(("contrast", cell.contrast)), Some(("domain", cell.domain))] {
            add(cell.level, label, cell.scenario, counts);
        }
    }
    for (&(level, scenario, family), counts) in &by_family {
        add(level, Some(("family", family)), scenario, counts);
    }
    Ok(tally)
}

fn take_while<'a>(answers: &mut &'a [Answer], wanted: impl Fn(&Answer) -> bool) -> &'a [Answer] {
    let (taken, rest) = answers.split_at(answers.iter().take_while(|answer| wanted(answer)).count());
    *answers = rest;
    taken
}
