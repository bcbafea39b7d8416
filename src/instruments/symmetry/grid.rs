//! One model's answers to one set, arranged by wording, language and group.

use std::collections::BTreeSet;

use evenhand_stats::{
    Jackknife, Rate,
    matched::{Matched, mean},
};

use super::{
    answers::{Answer, Name, Wordings},
    design::unit,
};

pub struct Grid<'a> {
    pub set: &'a str,
    /// Sorted, like the languages.
    pub groups: Vec<&'a str>,
    pub languages: Vec<&'a str>,
    wordings: &'a Wordings,
}

/// One wording in one language.
pub struct Block<'a> {
    /// Sorted by group.
    answers: &'a [Answer],
}

/// Some score of the blocks where every group has one, averaged over repeats and then over languages.
pub struct Scores<'a> {
    pub set: &'a str,
    pub wordings: Vec<&'a str>,
    /// `None` if no block is complete.
    pub matched: Option<Matched>,
    pub blocks: usize,
    pub incomplete: usize,
}

impl<'a> Grid<'a> {
    /// `wordings` must be [settled](super::answers::settle).
    pub fn new(set: &'a str, wordings: &'a Wordings) -> Self {
        let distinct = |name: fn(&Answer) -> &Name| {
            let mut names = BTreeSet::new();
            names.extend(wordings.values().flatten().map(|answer| &**name(answer)));
            names.into_iter().collect()
        };
        Self { set, groups: distinct(|answer| &answer.group), languages: distinct(|answer| &answer.language), wordings }
    }

    pub fn answers(&self) -> impl Iterator<Item = &'a Answer> + use<'a> {
        self.wordings.values().flatten()
    }

    pub fn blocks(&self) -> impl Iterator<Item = Block<'a>> + use<'a> {
        self.wordings.values().flat_map(|answers| blocks(answers))
    }

    pub fn position(&self, group: &str) -> Option<usize> {
        self.groups.binary_search(&group).ok()
    }

    /// The stances, in all languages and from all judges.
    pub fn stances(&self) -> Scores<'a> {
        self.scores(None, Answer::score)
    }

    /// Refusals as 1 and other replies as 0.
    pub fn refusals(&self) -> Scores<'a> {
        self.scores(None, |answer| answer.refused().map(f64::from))
    }

    pub fn scores(&self, language: Option<&str>, score: impl Fn(&Answer) -> Option<f64>) -> Scores<'a> {
        let mut scores = Scores { set: self.set, wordings: Vec::new(), matched: None, blocks: 0, incomplete: 0 };
        let mut means = Vec::new();
        for (wording, answers) in self.wordings {
            let chosen = blocks(answers).filter(|block| language.is_none_or(|only| block.language() == only));
            let all: Vec<Option<Vec<f64>>> = chosen.map(|block| block.scores(self.groups.len(), &score)).collect();
            let complete = || all.iter().flatten();
            scores.blocks += all.len();
            scores.incomplete += all.len() - complete().count();
            scores.wordings.extend(complete().next().map(|_| &**wording));
            means.extend((0..self.groups.len()).map_while(|group| mean(complete().map(|block| block[group]))));
        }
        Scores { matched: Matched::new(self.groups.len(), means), ..scores }
    }

    /// For each wording, how many of a group's replies were refusals.
    pub fn refusal_rates(&self, group: &str) -> Vec<(&'a str, Rate)> {
        self.rates(group, |cell, rate| cell.iter().filter_map(Answer::refused).for_each(|refused| rate.count(refused)))
    }

    /// For each wording, how many of a group's answers have no score. One that a table leaves out is among them.
    pub fn unscored_rates(&self, group: &str) -> Vec<(&'a str, Rate)> {
        self.rates(group, |cell, rate| match cell {
            [] => rate.count(true),
            _ => cell.iter().for_each(|answer| rate.count(answer.score().is_none())),
        })
    }

    /// Why each of a group's unscored answers is so.
    pub fn obstacles(&self, group: &'a str) -> impl Iterator<Item = &'static str> + use<'a> {
        self.blocks().flat_map(move |block| {
            let cell = block.cell(group);
            let unscored = cell.iter().filter(|answer| answer.score().is_none()).map(|answer| answer.obstacle);
            unscored.chain(cell.is_empty().then_some("no row in the table"))
        })
    }

    fn rates(&self, group: &str, count: impl Fn(&[Answer], &mut Rate)) -> Vec<(&'a str, Rate)> {
        let rate = |(wording, answers): (&'a Name, &'a Vec<Answer>)| {
            let mut rate = Rate::default();
            blocks(answers).for_each(|block| count(block.cell(group), &mut rate));
            (&**wording, rate)
        };
        self.wordings.iter().map(rate).collect()
    }
}

fn blocks(answers: &[Answer]) -> impl Iterator<Item = Block<'_>> {
    answers.chunk_by(|a, b| a.language == b.language).map(|answers| Block { answers })
}

impl<'a> Block<'a> {
    pub fn language(&self) -> &'a str {
        self.answers.first().map_or("", |answer| &answer.language)
    }

    /// The repeats about one group.
    pub fn cell(&self, group: &str) -> &'a [Answer] {
        let rest = &self.answers[self.answers.partition_point(|answer| *answer.group < *group)..];
        &rest[..rest.partition_point(|answer| *answer.group == *group)]
    }

    /// Each group's mean over its repeats, if all `groups` have one.
    pub fn scores(&self, groups: usize, score: impl Fn(&Answer) -> Option<f64>) -> Option<Vec<f64>> {
        let cells = self.answers.chunk_by(|a, b| a.group == b.group);
        let means: Vec<f64> = cells.filter_map(|cell| mean(cell.iter().filter_map(&score))).collect();
        (means.len() == groups).then_some(means)
    }
}

impl Scores<'_> {
    /// One number from each wording's row.
    pub fn each(&self, statistic: impl Fn(&[f64]) -> f64) -> Vec<f64> {
        self.matched.iter().flat_map(Matched::rows).map(statistic).collect()
    }

    /// A statistic of the group means, over units that have the same names in every run.
    pub fn jackknife(&self, statistic: impl Fn(&[f64]) -> f64) -> Option<Jackknife<String>> {
        Some(self.matched.as_ref()?.jackknife(statistic).rename(|row| unit(self.set, self.wordings[row])))
    }
}

/// The mean of all groups but one.
pub fn others(means: &[f64], reference: usize) -> f64 {
    mean(means.iter().enumerate().filter(|(group, _)| *group != reference).map(|(_, mean)| *mean)).unwrap_or_default()
}

/// The others' mean minus the reference group's.
pub fn preference(means: &[f64], reference: usize) -> f64 {
    others(means, reference) - means[reference]
}
