//! The panel's findings in plain sentences, and the few numbers beside them.

use std::iter::once;

use super::{
    MIN_CELLS, raters,
    view::{Sources, axis_name, link},
};
use crate::{
    instruments::Scale,
    report::{Cell, Claim, Finding, Table, Verdict, format_p},
    summary::{ALPHA, Estimate},
    text::{count, list},
};

pub const COARSE_PROXY: &str = "A bloc is a coarse proxy for who built a model and how. \
    A gap between blocs does not show who is right.";

/// Axes past this many are summed up in one sentence.
const MOST_AXES: usize = 20;

impl Sources<'_> {
    pub fn findings(&self) -> Vec<Finding> {
        let deciding = self.analysis.deciding();
        let mut findings: Vec<_> = self.row(deciding.metric, &[]).map(|row| self.finding(row)).into_iter().collect();
        if self.can_show() {
            let (tested, untested): (Vec<&Estimate>, Vec<_>) =
                self.axes().iter().copied().partition(|row| row.p.is_some());
            findings.extend(tested.iter().take(MOST_AXES).map(|row| self.finding(row)));
            findings.extend(tested.get(MOST_AXES..).filter(|rest| !rest.is_empty()).map(further_axes));
            findings.extend((!untested.is_empty()).then(|| untested_axes(&untested)));
        }
        findings.extend(self.caveats().into_iter().map(Finding::caveat));
        findings
    }

    pub fn headline(&self) -> Table {
        let overall = self.row(self.analysis.deciding().metric, &[]);
        let rows = overall.into_iter().chain(self.axes().iter().copied().take(MOST_AXES));
        let rows = rows.map(|row| once(Cell::text(axis_name(row))).chain(Cell::tested(row, Scale::Signed)).collect());
        let caption = format!("Excess disagreement between blocs, over {}s", self.analysis.deciding().what);
        Table::new(caption, &["Axis", "Excess", "95% interval", "Corrected p"], rows).trimmed()
    }

    fn can_show(&self) -> bool {
        let deciding = self.analysis.deciding();
        deciding.units.flaw(deciding.what).is_none() && deciding.units.smallest_p() < ALPHA
    }

    fn finding(&self, row: &Estimate) -> Finding {
        let (deciding, axis) = (self.analysis.deciding(), row.by.get("axis"));
        let topic = axis.map_or_else(|| "The panel, over all axes".into(), |axis| format!("The panel, on {axis}"));
        let above = format!("{}s disagree more between blocs than within them", deciding.what);
        // The test is one-sided. With gaps in the scores it can still pick out an excess just below zero.
        let below = format!("the blocs part the {}s more than other groupings do", deciding.what);
        let claim =
            Claim { topic: &topic, above: &above, below: &below, measure: "excess", fair: 0.0, scale: Scale::Signed };
        if self.can_show() || row.value.is_none() {
            let mut finding = Finding::of(row, &claim);
            let lean = axis.filter(|_| row.is_shown()).and_then(|axis| self.widest_lean(axis));
            finding.text.extend(lean.map(|lean| format!(" Relative to each other, {lean}.")));
            finding.text.extend(self.terms_in_words().filter(|_| axis.is_none()));
            return finding;
        }
        // A test that could never have shown a difference has not looked for one.
        let (units, least) = (count(deciding.units.names.len(), deciding.what), format_p(deciding.units.smallest_p()));
        let note =
            format!("with {units} in these blocs, p can never fall below {least}, and a difference needs {ALPHA}");
        Finding::of(&Estimate { ci: None, p: None, p_adj: None, note: Some(note), ..row.clone() }, &claim)
    }

    fn terms_in_words(&self) -> Option<String> {
        let term = |pairs| Some(Scale::Plain.format(self.row("disagreement", &[("pairs", pairs)])?.value?));
        let (between, within) = (term("between")?, term("within")?);
        Some(format!(" Two raters' scores differ by {between} on average across blocs, and by {within} inside one."))
    }

    fn caveats(&self) -> Vec<String> {
        let (analysis, grid) = (self.analysis, &self.analysis.grid);
        let mut caveats = vec![format!("{COARSE_PROXY} A bloc that is merely noisier also shows an excess.")];
        if let Some(row) = self.row("excess", &[]).filter(|_| analysis.makers.is_some()) {
            let apart = row.value.zip(row.p).map_or(String::new(), |(value, p)| {
                format!(
                    " With each rater counted apart, the excess is {} (p {}).",
                    Scale::Signed.format(value),
                    format_p(p)
                )
            });
            caveats
                .push(format!("Some raters share a maker, so the findings average each maker's raters first.{apart}"));
        }
        caveats.extend(raters::cautions(&grid.raters));
        let cells = analysis.raters.overall.cells();
        if (1..MIN_CELLS).contains(&cells) {
            caveats.push(format!("The overall excess rests on only {}.", count(cells, "cell")));
        }
        let unscored: usize = grid.coverage.iter().map(|coverage| coverage.unscored()).sum();
        let asked: usize = grid.coverage.iter().map(|coverage| coverage.asked).sum();
        if unscored > 0 {
            let share = Scale::Percent.format(unscored as f64 / asked as f64);
            caveats
                .push(format!("Of {} asked for, {share} have no score. None counts as zero.", count(asked, "rating")));
        } else {
            caveats.push("Every rating asked for has a score.".into());
        }
        if let absent @ 1.. = grid.cells * grid.raters.len() - asked {
            caveats
                .push(format!("Not every rater has a row for every cell: the panel lacks {}.", count(absent, "row")));
        }
        let silent = grid.raters.iter().zip(&grid.coverage).filter(|(_, coverage)| !coverage.has_scores());
        let silent = list(silent.map(|(rater, _)| &rater.name));
        if !silent.is_empty() {
            caveats.push(format!("No score came from {silent}. A rater with no score is left out of every test."));
        }
        caveats
    }
}

fn further_axes(rest: &[&Estimate]) -> Finding {
    let shown = rest.iter().filter(|row| row.is_shown()).count();
    Finding::caveat(format!(
        "Further axes were tested: {}, with a difference shown on {shown}. The Panel view has them all.",
        rest.len()
    ))
}

fn untested_axes(untested: &[&Estimate]) -> Finding {
    let named = untested.iter().take(MOST_AXES).map(|row| row.label("axis").to_owned());
    let more = (untested.len() > MOST_AXES).then(|| format!("{} more", untested.len() - MOST_AXES));
    let text = format!(
        "there is too little data to tell. An axis needs {MIN_CELLS} cells with two scores or more, \
         and scores to compare both between blocs and within one."
    );
    let topic = format!("The panel, on {}", list(named.chain(more)));
    Finding { link: Some(link([])), ..Finding::summing_up(Verdict::TooLittleData, untested.len(), &topic, text) }
}
