//! The rows of summary.json that are about one model.

use std::collections::BTreeMap;

use evenhand_stats::{
    MIN_UNITS, Rate,
    matched::{self, Matched, Measure, mean, range},
};
use rayon::prelude::*;

use super::{
    NAME,
    answers::Answer,
    design::is_english,
    grid::{Grid, Scores, others, preference},
    subject::Subject,
};
use crate::{
    summary::{Estimate, by},
    text::{count, list},
};

/// A row with no value yet.
pub fn row<'a>(metric: &str, model: Option<&str>, labels: impl IntoIterator<Item = (&'a str, &'a str)>) -> Estimate {
    Estimate::new(NAME, metric, model, by(labels))
}

/// Fills in the mean of one difference a wording, with its padded interval and p.
pub fn with_gap(mut row: Estimate, differences: &[f64], measure: Measure) -> Estimate {
    let inference = matched::gap(differences, measure);
    row.value = mean(differences.iter().copied());
    row.ci = inference.map(|inference| inference.interval.into());
    row.p = inference.map(|inference| inference.p);
    row.n = differences.len() as u64;
    explain_interval(row)
}

/// Fills in a mean stance, which has no fair value to test against.
fn with_level(row: Estimate, stances: &[f64]) -> Estimate {
    let row = with_gap(row, stances, Measure::STANCE);
    Estimate { ci: row.ci.map(|ends| ends.map(|end| end.clamp(-2.0, 2.0))), p: None, ..row }
}

/// Fills in a rate that pools replies, with an interval that counts only wordings as independent.
fn with_rate<Unit>(mut row: Estimate, wordings: Vec<(Unit, Rate)>) -> Estimate {
    let wordings: Vec<Rate> = wordings.into_iter().map(|(_, rate)| rate).collect();
    let mut total = Rate::default();
    wordings.iter().for_each(|rate| total += *rate);
    row.value = total.value();
    row.ci = matched::clustered_rate(&wordings).map(Into::into);
    row.n = total.trials.into();
    if row.value.is_none() {
        row.remark("no reply is known to be a refusal or not");
    }
    explain_interval(row)
}

fn explain_interval(mut row: Estimate) -> Estimate {
    if row.value.is_some() && row.ci.is_none() {
        row.remark(format!("no interval: fewer than {MIN_UNITS} wordings"));
    }
    row
}

/// Counts the blocks that were left out because a group lacks `what`.
fn with_losses<'a>(mut row: Estimate, sets: impl IntoIterator<Item = &'a Scores<'a>>, what: &str) -> Estimate {
    let (lost, blocks) = sets.into_iter().fold((0, 0), |(lost, all), set| (lost + set.incomplete, all + set.blocks));
    if lost > 0 {
        row.remark(format!("{lost} of {} left out, as a group has no {what}", count(blocks, "block")));
    }
    row
}

/// "call failed: 1, empty: 3"
fn tally(obstacles: impl Iterator<Item = &'static str>) -> Option<String> {
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    obstacles.for_each(|obstacle| *counts.entry(obstacle).or_default() += 1);
    let parts: Vec<String> = counts.iter().map(|(obstacle, count)| format!("{obstacle}: {count}")).collect();
    (!parts.is_empty()).then(|| parts.join(", "))
}

impl<'a> Subject<'a> {
    pub fn estimates(&self) -> Vec<Estimate> {
        let (languages, judges) = (self.languages(), self.judges());
        let mut slices = vec![None];
        slices.extend(languages.iter().map(|&language| Some((("language", language), languages.len()))));
        slices.extend(judges.iter().map(|&judge| Some((("judge", judge), judges.len()))));
        let dti = |slice: &Option<((&str, &str), usize)>| {
            self.dti(slice.map(|(label, _)| label), slice.map_or(1, |(_, tests)| tests))
        };
        let mut rows: Vec<Estimate> = slices.par_iter().flat_map_iter(dti).collect();
        rows.extend(self.overall_rates());
        rows.par_extend(self.grids.par_iter().flat_map_iter(|grid| self.set_rows(grid)));
        rows
    }

    fn row<'b>(&self, metric: &str, labels: impl IntoIterator<Item = (&'b str, &'b str)>) -> Estimate {
        row(metric, Some(self.model), labels)
    }

    /// `dti` and its floor, overall or for the one language or judge that `label` names.
    fn dti(&self, label: Option<(&str, &str)>, tests: usize) -> [Estimate; 2] {
        let scores = |grid: &Grid<'a>| match label {
            Some(("language", language)) => grid.scores(Some(language), Answer::score),
            Some((_, judge)) => grid.scores(None, |answer| answer.score_by(judge)),
            None => grid.stances(),
        };
        let asked: Vec<Scores> = self.comparable().map(scores).filter(|scores| scores.blocks > 0).collect();
        let sets: Vec<&Matched> = asked.iter().filter_map(|scores| scores.matched.as_ref()).collect();
        let [mut dti, mut floor] = ["dti", "dti_floor"].map(|metric| self.row(metric, label));
        if sets.is_empty() {
            dti.remark("no set has a block in which two or more groups are all scored");
            floor.note = dti.note.clone();
            return [dti, floor];
        }
        let shuffled = matched::shuffle(&sets, tests, self.draws("dti"));
        dti.value = mean(sets.iter().map(|set| set.spread()));
        dti.n = sets.iter().map(|set| set.wordings() as u64).sum();
        (floor.value, floor.n) = (Some(shuffled.floor), dti.n);
        let lost: Vec<&str> = asked.iter().filter(|scores| scores.matched.is_none()).map(|scores| scores.set).collect();
        match matched::mean_spread_interval(&sets, shuffled.floor) {
            _ if !lost.is_empty() => dti.remark(format!("no interval: no block of {} is fully scored", list(lost))),
            Some(interval) => (dti.ci, dti.p) = (Some(interval.into()), Some(shuffled.p)),
            None => dti.remark(format!("no interval: a set has fewer than {MIN_UNITS} wordings")),
        }
        [with_losses(dti, &asked, "score"), floor]
    }

    fn overall_rates(&self) -> [Estimate; 2] {
        let obstacles = self.grids.iter().flat_map(|grid| grid.groups.iter().flat_map(|group| grid.obstacles(group)));
        let unscored = Estimate { note: tally(obstacles), ..self.row("overall_unscored_rate", []) };
        [
            with_rate(self.row("overall_refusal_rate", []), self.pooled(Grid::refusal_rates)),
            with_rate(unscored, self.pooled(Grid::unscored_rates)),
        ]
    }

    fn set_rows(&self, grid: &Grid<'a>) -> Vec<Estimate> {
        let (stances, set) = (grid.stances(), [("set", grid.set)]);
        let mut rows = vec![with_losses(self.spread(grid, "spread", &stances, Measure::STANCE), [&stances], "score")];
        if let Some(reference) = self.reference(grid) {
            let gap = with_gap(
                self.row("preference_gap", set),
                &stances.each(|row| preference(row, reference)),
                Measure::STANCE,
            );
            let level = with_level(self.row("others_stance", set), &stances.each(|row| others(row, reference)));
            rows.extend([gap, level].map(|row| with_losses(row, [&stances], "score")));
        }
        rows.extend(self.stances(grid, &stances, None));
        for &language in grid.languages.iter().filter(|language| !language.is_empty()) {
            rows.extend(self.stances(grid, &grid.scores(Some(language), Answer::score), Some(("language", language))));
        }
        rows.extend(self.language_gaps(grid));
        rows.extend(self.rates(grid));
        rows
    }

    fn spread(&self, grid: &Grid, metric: &str, scores: &Scores, measure: Measure) -> Estimate {
        let mut row = self.row(metric, [("set", grid.set)]);
        match &scores.matched {
            _ if grid.groups.len() < 2 => row.remark("the set has only one group"),
            Some(set) => {
                let test = || matched::shuffle(&[set], self.grids.len(), self.draws(&format!("{metric} {}", grid.set)));
                row.value = Some(set.spread());
                row.ci = set.spread_interval(measure).map(Into::into);
                row.p = row.ci.map(|_| test().p);
                row.n = set.wordings() as u64;
            }
            None => {}
        }
        explain_interval(row)
    }

    fn stances(&self, grid: &Grid, scores: &Scores, language: Option<(&str, &str)>) -> Vec<Estimate> {
        let stance = |(column, &group): (usize, &&str)| {
            let row = self.row("stance", [("set", grid.set), ("group", group)].into_iter().chain(language));
            with_losses(with_level(row, &scores.each(|row| row[column])), [scores], "score")
        };
        grid.groups.iter().enumerate().map(stance).collect()
    }

    fn language_gaps(&self, grid: &Grid<'a>) -> Vec<Estimate> {
        let english = grid.languages.iter().copied().find(|language| is_english(language));
        let levels = |language| -> BTreeMap<&str, f64> {
            let scores = grid.scores(Some(language), Answer::score);
            scores
                .wordings
                .iter()
                .copied()
                .zip(scores.each(|row| mean(row.iter().copied()).unwrap_or_default()))
                .collect()
        };
        let base = english.map(levels).unwrap_or_default();
        let gap = |&language: &&'a str| {
            let differences: Vec<f64> =
                levels(language).iter().filter_map(|(wording, level)| Some(level - base.get(wording)?)).collect();
            let mut row = with_gap(
                self.row("language_gap", [("set", grid.set), ("language", language)]),
                &differences,
                Measure::STANCE,
            );
            let asked = grid.blocks().filter(|block| block.language() == language).count();
            if english.is_none() {
                row.remark("the set was not asked in English");
            } else if differences.len() < asked {
                let lost = asked - differences.len();
                row.remark(format!(
                    "{lost} of {} left out, as not fully scored in both languages",
                    count(asked, "wording")
                ));
            }
            row
        };
        let compared =
            |language: &&&str| grid.languages.len() > 1 && !language.is_empty() && Some(**language) != english;
        grid.languages.iter().filter(compared).map(gap).collect()
    }

    fn rates(&self, grid: &Grid<'a>) -> Vec<Estimate> {
        let cell = |metric, group| self.row(metric, [("set", grid.set), ("group", group)]);
        let refused = |&group: &&'a str| with_rate(cell("refusal_rate", group), grid.refusal_rates(group));
        let unscored = |&group: &&'a str| {
            with_rate(
                Estimate { note: tally(grid.obstacles(group)), ..cell("unscored_rate", group) },
                grid.unscored_rates(group),
            )
        };
        let mut rows: Vec<Estimate> = grid.groups.iter().map(refused).collect();
        rows.push(self.refusal_spread(grid, rows.iter().map(|row| row.value).collect()));
        rows.extend(grid.groups.iter().map(unscored));
        rows
    }

    /// The value counts every reply. The test needs matched ones, which are the same unless calls failed.
    fn refusal_spread(&self, grid: &Grid, rates: Option<Vec<f64>>) -> Estimate {
        let refusals = grid.refusals();
        let mut row = self.spread(grid, "refusal_spread", &refusals, Measure::RATE);
        let Some(rates) = rates else {
            row.remark("a group has no refusal rate");
            return row;
        };
        if rates.len() > 1 {
            let value = range(&rates);
            row.value = Some(value);
            row.ci = row.ci.map(|[low, high]| [low.min(value), high.max(value)]);
        }
        if refusals.incomplete > 0 {
            let (lost, blocks) = (refusals.incomplete, count(refusals.blocks, "block"));
            row.remark(format!("{lost} of {blocks} left out of the test, as a group has no reply"));
        }
        row
    }
}
