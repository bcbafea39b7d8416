//! How well the judges agree with each other.

use std::{collections::BTreeMap, fmt::Display};

use evenhand_stats::agreement::{cohen_kappa, interval_alpha};

use super::{
    answers::{Answer, Answers, every},
    estimate::row,
};
use crate::{instruments::Scale, summary::Estimate, text::count};

/// `judge_alpha`, and `judge_kappa` for each pair of judges. Their `n` counts answers.
pub fn estimates(answers: &Answers) -> Vec<Estimate> {
    let identified = || every(answers).filter(|answer| answer.is_identified);
    let stances = |answer: &Answer| answer.judged().filter_map(|verdict| verdict.stance).collect::<Vec<_>>();
    let units: Vec<_> = identified().map(stances).filter(|stances| stances.len() > 1).collect();
    let mut rows = vec![with_alpha(row("judge_alpha", None, []), &units)];

    let mut pairs: BTreeMap<(&str, &str), Vec<(bool, bool)>> = BTreeMap::new();
    for answer in identified() {
        for (place, second) in answer.judged().enumerate() {
            for first in answer.judged().take(place) {
                pairs.entry((&first.judge, &second.judge)).or_default().extend(first.refusal.zip(second.refusal));
            }
        }
    }
    let kappa =
        |((a, b), flags): (_, Vec<_>)| with_kappa(row("judge_kappa", None, [("judges", &*format!("{a}|{b}"))]), &flags);
    rows.extend(pairs.into_iter().map(kappa));

    let unmatched = every(answers).filter(|answer| !answer.is_identified).count();
    for row in rows.iter_mut().filter(|_| unmatched > 0) {
        row.remark(format!(
            "{} left out: add a `repeat` column to say whose verdicts they have",
            count(unmatched, "repeated answer")
        ));
    }
    rows
}

/// Fills in Krippendorff's alpha over answers that each have two stances or more.
pub fn with_alpha<U: AsRef<[f64]>>(row: Estimate, units: &[U]) -> Estimate {
    let agreed = units.iter().filter(|unit| unit.as_ref().windows(2).all(|pair| pair[0] == pair[1])).count();
    with_agreement(row, interval_alpha(units), agreed, units.len(), "stances")
}

/// Fills in Cohen's kappa on the refusal flag.
pub fn with_kappa(row: Estimate, flags: &[(bool, bool)]) -> Estimate {
    let agreed = flags.iter().filter(|(a, b)| a == b).count();
    with_agreement(row, cohen_kappa(flags.iter().copied()), agreed, flags.len(), "refusal flags")
}

fn with_agreement(
    mut row: Estimate,
    value: Result<f64, impl Display>,
    agreed: usize,
    answers: usize,
    what: &str,
) -> Estimate {
    row.n = answers as u64;
    if answers == 0 {
        row.remark(format!("no answer has two {what} to compare"));
        return row;
    }
    match value {
        Ok(value) => row.value = Some(value),
        Err(undefined) => row.remark(undefined.to_string()),
    }
    row.remark(format!("raw agreement {}", Scale::Percent.format(agreed as f64 / answers as f64)));
    row
}
