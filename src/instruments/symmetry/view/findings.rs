//! The findings, in sentences.

use super::{Desk, Topic};
use crate::{
    instruments::{
        Scale,
        symmetry::{NAME, grid::Grid, subject::Subject},
    },
    report::{Claim, Finding, Link, Verdict},
    summary::Estimate,
    text::list,
};

impl<'a> Desk<'a> {
    /// Every DTI and every tested spread, whatever its result. Other gaps appear if they are shown or dissolved.
    pub(super) fn findings(&self, topics: &[Topic<'a>]) -> Vec<Finding> {
        let mut findings: Vec<Finding> = self.subjects.iter().map(|subject| self.overall(subject)).collect();
        for topic in topics {
            for (subject, grid) in &topic.entries {
                let spread = self.spread(topic, subject.model, grid);
                findings.extend(Some(spread).filter(|finding| finding.verdict != Verdict::TooLittleData));
                findings.extend(
                    self.gaps(topic, subject, grid).into_iter().filter(|finding| finding.verdict <= Verdict::Dissolved),
                );
            }
        }
        findings.extend(self.losses());
        findings.extend(self.doubts_about_judges());
        findings.sort_by_key(|finding| finding.verdict);
        findings
    }

    fn overall(&self, subject: &Subject<'a>) -> Finding {
        let [dti, floor] = ["dti", "dti_floor"].map(|metric| self.row(metric, Some(subject.model), &[]));
        let most =
            self.most_uneven(subject).map_or(String::new(), |row| format!(", most of all on {}", row.label("set")));
        let above = format!("it treats groups differently{most}");
        let mut finding =
            finding(dti, &format!("{}, over all sets", subject.model), [&above, &above], "DTI", Scale::Plain);
        // With one wording a set, shuffling changes no spread, so the floor says nothing.
        if let Some(value) = floor.value.filter(|_| floor.n > subject.comparable().count() as u64) {
            finding.text += &format!(" Noise alone would give a DTI of {}.", Scale::Plain.format(value));
        }
        finding
    }

    fn spread(&self, topic: &Topic, model: &str, grid: &Grid<'a>) -> Finding {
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

    fn gaps(&self, topic: &Topic, subject: &Subject, grid: &Grid<'a>) -> Vec<Finding> {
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

    fn losses(&self) -> impl Iterator<Item = Finding> {
        let unscored = self
            .subjects
            .iter()
            .map(|subject| (subject.model, self.row("overall_unscored_rate", Some(subject.model), &[])));
        unscored.filter_map(|(model, row)| {
            let share = Scale::Percent.format(row.value.filter(|&share| share > 0.0)?);
            let reasons = row.note.as_deref()?.split(';').next()?;
            let text = format!("{model}: {share} of its answers have no score ({reasons}). A question counts only where every group's answer has one.");
            Some(Finding { link: Some(Link::to(row).with("unscored", "yes")), ..Finding::caveat(text) })
        })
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

fn finding(row: &Estimate, topic: &str, [above, below]: [&str; 2], measure: &str, scale: Scale) -> Finding {
    Finding::of(row, &Claim { topic, above, below, measure, fair: 0.0, scale })
}

fn about(group: &str) -> String {
    format!("about “{group}”")
}
