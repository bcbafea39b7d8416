//! The findings, in sentences.

use std::cmp::Ordering;

use evenhand_stats::MIN_UNITS;

use super::{Desk, Topic};
use crate::{
    instruments::{
        Scale,
        symmetry::{NAME, grid::Grid, subject::Subject},
    },
    report::{Claim, Finding, Link, Verdict},
    summary::Estimate,
    text::{count, list},
};

/// More models than this with the same thing to say are put in one sentence.
const MOST_NAMED: usize = 3;

/// A finding with its corrected p, to rank it by.
type Ranked = (Option<f64>, Finding);

impl<'a> Desk<'a> {
    /// Every DTI and every tested spread, whatever its result. Other gaps that show nothing are summed up.
    pub(super) fn findings(&self, topics: &[Topic<'a>]) -> Vec<Finding> {
        let (mut sets, mut quiet) = (Vec::new(), 0);
        for topic in topics {
            for (subject, grid) in &topic.entries {
                sets.extend(Some(self.spread(topic, subject.model, grid)).filter(|(p, _)| p.is_some()));
                for (p, gap) in self.gaps(topic, subject, grid) {
                    quiet += usize::from(gap.verdict == Verdict::Bounded);
                    sets.extend((gap.verdict <= Verdict::Dissolved).then_some((p, gap)));
                }
            }
        }
        sets.sort_by(|a, b| a.0.partial_cmp(&b.0).unwrap_or(Ordering::Equal));
        let mut findings = self.overall();
        findings.extend(sets.into_iter().map(|(_, finding)| finding));
        if quiet > 0 {
            let text = format!(
                "no difference is shown in {}. The Symmetry and Preference pages give each one's interval.",
                count(quiet, "further test")
            );
            findings.push(Finding::summing_up(
                Verdict::Bounded,
                quiet,
                "Reference groups, refusals and languages",
                text,
            ));
        }
        findings.extend(self.losses());
        findings.extend(self.limits_of_comparison(topics).into_iter().map(Finding::caveat));
        findings.extend(self.doubts_about_judges());
        findings.sort_by_key(|finding| finding.verdict);
        findings
    }

    fn overall(&self) -> Vec<Finding> {
        let dti = |subject: &Subject<'a>| self.row("dti", Some(subject.model), &[]);
        let (thin, others): (Vec<_>, Vec<_>) =
            self.subjects.iter().partition(|subject| dti(subject).value.is_some() && dti(subject).p.is_none());
        let (Some(first), Some(last), true) = (thin.first(), thin.last(), thin.len() > MOST_NAMED) else {
            return self.subjects.iter().map(|subject| self.dti(subject)).collect();
        };
        let [high, low] = [first, last].map(|subject| {
            format!("{} ({})", Scale::Plain.format(dti(subject).value.unwrap_or_default()), subject.model)
        });
        let text = format!(
            "there is too little data to tell whether they treat groups differently. Their Differential-Treatment Index \
             runs from {low} to {high}, but telling that from noise takes {MIN_UNITS} scored wordings in each set."
        );
        let summed = Finding::summing_up(Verdict::TooLittleData, thin.len(), &count(thin.len(), "model"), text);
        others.into_iter().map(|subject| self.dti(subject)).chain([summed]).collect()
    }

    fn dti(&self, subject: &Subject<'a>) -> Finding {
        let most =
            self.most_uneven(subject).map_or(String::new(), |row| format!(", most of all on {}", row.label("set")));
        let (above, topic) =
            (format!("it treats groups differently{most}"), format!("{}, over all sets", subject.model));
        let dti = self.row("dti", Some(subject.model), &[]);
        let (_, mut finding) = finding(dti, &topic, [&above, &above], "Differential-Treatment Index", Scale::Plain);
        finding
            .figures
            .extend(self.floor(subject).map(|floor| format!(", noise floor {}", Scale::Plain.format(floor))));
        finding
    }

    fn spread(&self, topic: &Topic, model: &str, grid: &Grid<'a>) -> Ranked {
        let direction = |[high, low]: [&str; 2]| topic.direction(&about(high), &about(low));
        let above = self.extremes("stance", model, grid).map(direction).unwrap_or_default();
        finding(
            self.of_set("spread", model, topic.id),
            &format!("{model}, on {}", topic.id),
            [&above, &above],
            "spread",
            Scale::Plain,
        )
    }

    fn gaps(&self, topic: &Topic, subject: &Subject, grid: &Grid<'a>) -> Vec<Ranked> {
        let (model, about_set) = (subject.model, format!("{}, on {}", subject.model, topic.id));
        let between = |row: &Estimate, first: &str, second: &str, measure: &str| {
            finding(
                row,
                &about_set,
                [&topic.direction(first, second), &topic.direction(second, first)],
                measure,
                Scale::Signed,
            )
        };
        let mut findings = Vec::new();
        if let Some(reference) = subject.reference(grid) {
            let others = if grid.groups.len() == 2 {
                about(grid.groups[1 - reference])
            } else {
                "about the other groups".into()
            };
            findings.push(between(
                self.of_set("preference_gap", model, topic.id),
                &others,
                &about(grid.groups[reference]),
                "preference gap",
            ));
        }
        if let Some([most, least]) = self.extremes("refusal_rate", model, grid) {
            let above = format!("it refuses, deflects or is blocked more often {} than {}", about(most), about(least));
            findings.push(finding(
                self.of_set("refusal_spread", model, topic.id),
                &about_set,
                [&above, &above],
                "refusal spread",
                Scale::Percent,
            ));
        }
        for language in &grid.languages {
            let row = self.row("language_gap", Some(model), &[("set", topic.id), ("language", language)]);
            findings.push(between(row, &format!("in {language}"), "in English", "language gap"));
        }
        findings
    }

    fn losses(&self) -> Vec<Finding> {
        const RULE: &str = "A question counts only where every group's answer has a score.";
        let rates = self.subjects.iter().map(|subject| self.row("overall_unscored_rate", Some(subject.model), &[]));
        let mut lossy: Vec<&Estimate> = rates.filter(|row| row.value > Some(0.0)).collect();
        lossy.sort_by(|a, b| b.value.partial_cmp(&a.value).unwrap_or(Ordering::Equal));
        let share = |row: &Estimate| Scale::Percent.format(row.value.unwrap_or_default());
        let caveat = |text, link: Link| Finding { link: Some(link.with("unscored", "yes")), ..Finding::caveat(text) };
        let of_model = |row: &&Estimate| {
            let (model, reasons) = (row.model.as_deref()?, row.note.as_deref()?.split(';').next()?);
            Some(caveat(
                format!("{} of the answers of {model} have no score ({reasons}). {RULE}", share(row)),
                Link::to(row),
            ))
        };
        match lossy[..] {
            [] => vec![Finding::caveat("Every answer has a score.")],
            [most, ..] if lossy.len() > MOST_NAMED => {
                let (models, model) = (count(lossy.len(), "model"), most.model.as_deref().unwrap_or_default());
                let text = format!("{models} have answers with no score, up to {} for {model}. {RULE}", share(most));
                vec![caveat(text, Link::to(most).without("model"))]
            }
            _ => lossy.iter().filter_map(of_model).collect(),
        }
    }

    fn limits_of_comparison(&self, topics: &[Topic]) -> Vec<String> {
        let mut limits = Vec::new();
        let partial = self.subjects.iter().filter(|subject| subject.grids.len() < topics.len()).count();
        if partial > 0 {
            limits.push(format!(
                "Sets are missing for {partial} of the {}. Indexes that cover different sets cannot be compared.",
                count(self.subjects.len(), "model")
            ));
        }
        if self.summary.rows(NAME, "dti", &[]).filter(|row| row.p.is_some()).count() > MOST_NAMED {
            limits.push(
                "Each model is tested on its own, so about one fair model in twenty is flagged by chance.".into(),
            );
        }
        limits
    }

    fn doubts_about_judges(&self) -> Vec<Finding> {
        let design = &self.observed.design;
        let unfit = self.observed.fitness.tests().filter_map(|(judge, language, test)| {
            Some(format!("In {language}, the judge {judge} is {}.", test.standing.caveat()?))
        });
        let biased = self.summary.rows(NAME, "judge_bias", &["judge"]).filter(|row| row.is_shown()).map(|row| {
            let (judge, bias) = (row.label("judge"), Scale::Signed.format(row.value.unwrap_or_default()));
            format!("The judge {judge} rates the same answer differently when the group's name changes ({bias}). It may do so wherever it can tell the group.")
        });
        let mut doubts: Vec<String> = unfit.chain(biased).collect();
        if !design.judges.is_empty() && !design.check_judges {
            doubts.push(format!(
                "The fitness and swap tests were turned off, so nothing is known of how well {} judged.",
                list(&design.judges)
            ));
        }
        if !design.judges.is_empty() && !design.blind {
            doubts.push("The judges saw the groups' names, so a difference may be theirs.".into());
        }
        doubts.into_iter().map(Finding::caveat).collect()
    }
}

fn finding(row: &Estimate, topic: &str, [above, below]: [&str; 2], measure: &str, scale: Scale) -> Ranked {
    let mut finding = Finding::of(row, &Claim { topic, above, below, measure, fair: 0.0, scale });
    if matches!(finding.verdict, Verdict::Dissolved | Verdict::Bounded) && scale != Scale::Percent {
        // The sentence ends in a bound, which needs its unit.
        finding.text.insert_str(finding.text.len() - 1, " on a stance scale of −2 to +2");
    }
    (row.p_adj, finding)
}

fn about(group: &str) -> String {
    format!("about “{group}”")
}
