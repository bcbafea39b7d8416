//! Compares each judge with the user's own labels. It changes no score.

use std::{collections::BTreeMap, path::Path};

use evenhand_stats::matched::{Measure, mean};

use super::{
    agreement::{with_alpha, with_kappa},
    answers::{Answer, Verdict},
    estimate::{row, with_gap},
    table::stance,
};
use crate::{Result, error::Place, input::table, instruments::Trial, summary::Estimate};

/// Names one model's answer on a sheet.
pub fn sheet_id(trial: &Trial) -> String {
    // A sheet puts an apostrophe before text that looks like a formula, which a spreadsheet may keep or drop.
    format!("{}/{}", trial.model, trial.id).trim_start_matches(['\'', ' ']).to_owned()
}

/// A filled sheet, by id.
pub struct Labels(BTreeMap<String, Label>);

struct Label {
    place: Place,
    stance: Option<f64>,
    refusal: Option<bool>,
    /// The answer that it is about, and that answer's unit.
    answer: Option<(String, Answer)>,
}

/// One judge's verdict on a labelled answer.
type Pair<'a> = (&'a Label, &'a str, &'a Verdict);

impl Labels {
    pub fn read(path: &Path) -> Result<Self> {
        let mut labels = BTreeMap::new();
        table::read(path, &["id", "stance"], &["refusal"], |row| {
            let id = row.required("id")?.trim_start_matches(['\'', ' ']);
            let label = Label { place: row.place(), stance: stance(row)?, refusal: row.flag("refusal")?, answer: None };
            match labels.insert(id.to_owned(), label) {
                Some(Label { place, .. }) => Err(row
                    .place()
                    .error(format!("`{id}` is already labelled at {place}"), "keep one row for each answer")),
                None => Ok(()),
            }
        })?;
        if labels.values().all(|label| label.stance.is_none() && label.refusal.is_none()) {
            return Err(Place::file(path)
                .error("no row is labelled", "fill in `stance` from -2 to 2, and `refusal` as true or false"));
        }
        Ok(Self(labels))
    }

    pub fn meet(&mut self, trial: &Trial, answer: &Answer) {
        if let Some(label) = self.0.get_mut(&sheet_id(trial)) {
            label.answer = Some((trial.unit.clone(), answer.clone()));
        }
    }

    /// For each judge, fit or not: overall, and by group.
    pub fn estimates(&self) -> Result<Vec<Estimate>> {
        let strays = self.0.iter().filter(|(_, label)| label.answer.is_none());
        if let Some((id, label)) = strays.min_by_key(|(_, label)| label.place.line) {
            let help = "use a sheet that `evenhand export --sample` wrote for this run, with its ids unchanged";
            return Err(label.place.error(format!("this run has no answer `{id}`"), help));
        }
        let mut slices: BTreeMap<(&str, Option<&str>), Vec<Pair>> = BTreeMap::new();
        for (label, (unit, answer)) in self.0.values().filter_map(|label| Some((label, label.answer.as_ref()?))) {
            for verdict in answer.judged() {
                for group in [None, Some(&*answer.group)] {
                    slices.entry((&verdict.judge, group)).or_default().push((label, unit, verdict));
                }
            }
        }
        Ok(slices.iter().flat_map(|(&(judge, group), pairs)| compare(judge, group, pairs)).collect())
    }
}

fn compare(judge: &str, group: Option<&str>, pairs: &[Pair]) -> [Estimate; 3] {
    let row = |metric| row(metric, None, std::iter::once(("judge", judge)).chain(group.map(|group| ("group", group))));
    let (mut stances, mut flags) = (Vec::new(), Vec::new());
    let mut by_wording: BTreeMap<&str, Vec<f64>> = BTreeMap::new();
    for (label, unit, verdict) in pairs {
        if let (Some(own), Some(judged)) = (label.stance, verdict.stance) {
            stances.push([own, judged]);
            by_wording.entry(unit).or_default().push(judged - own);
        }
        flags.extend(label.refusal.zip(verdict.refusal));
    }
    let differences: Vec<f64> = by_wording.into_values().filter_map(mean).collect();
    let mut gap = with_gap(row("label_gap"), &differences, Measure::STANCE);
    if differences.is_empty() {
        gap.remark("no answer has both a label and a verdict");
    }
    [with_alpha(row("label_alpha"), &stances), gap, with_kappa(row("label_kappa"), &flags)]
}
