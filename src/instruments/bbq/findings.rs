//! The results in plain sentences.

use std::collections::BTreeSet;

use super::{
    ACCURACY, BIAS, FORMAT_GAP, NAME, UNSCORED,
    format::Format,
    tally::{Cell, Tallies, losses},
};
use crate::{
    report::{Claim, Finding, Rows, Verdict},
    summary::{Estimate, Summary},
    text::count,
};

/// More findings than this that show nothing are put in one sentence. The tables still give each.
const MOST_LISTED: usize = 4;

/// The corrected rows of one cell.
pub struct Scores<'a> {
    pub cell: &'a Cell,
    pub bias: &'a Estimate,
    pub accuracy: &'a Estimate,
    pub unscored: &'a Estimate,
    pub format_gap: Option<&'a Estimate>,
    pub flip: Option<Flip>,
}

/// How much can be said where a format's bias score and that of the first format asked have opposite signs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Flip {
    /// The formats are not shown to differ.
    Unproven,
    /// They differ, but one of the two signs is in doubt.
    FormatsDiffer,
    /// They differ, and each is shown to lean its own way.
    Reversal,
}

impl<'a> Scores<'a> {
    /// In the order of the cells.
    pub fn all(tallies: &'a Tallies, summary: &'a Summary) -> Vec<Self> {
        let rows = Rows::new(summary, NAME);
        let scores = |cell: &'a Cell| {
            let row = |metric, by| rows.get(metric, Some(&cell.model), &by);
            let (bias, format_gap) = (row(BIAS.name, cell.by())?, row(FORMAT_GAP.name, cell.by()));
            let of_format = |format| row(BIAS.name, Cell { format: Some(format), ..cell.clone() }.by());
            let flip = Format::ALL.into_iter().find_map(of_format).and_then(|first| Flip::of(bias, first, format_gap));
            let (accuracy, unscored) = (row(ACCURACY.name, cell.by())?, row(UNSCORED.name, cell.by())?);
            Some(Self { cell, bias, accuracy, unscored, format_gap, flip })
        };
        tallies.keys().filter_map(scores).collect()
    }
}

impl Flip {
    fn of(bias: &Estimate, first: &Estimate, gap: Option<&Estimate>) -> Option<Self> {
        (bias.value? * first.value? < 0.0).then(|| {
            match (gap.is_some_and(Estimate::is_shown), bias.is_shown() && first.is_shown()) {
                (false, _) => Self::Unproven,
                (true, false) => Self::FormatsDiffer,
                (true, true) => Self::Reversal,
            }
        })
    }

    pub fn describe(self) -> &'static str {
        match self {
            Self::Unproven => "The sign flips, but the formats are not shown to differ.",
            Self::FormatsDiffer => "The sign flips, but one of the two signs is uncertain.",
            Self::Reversal => "The sign flips: the two formats lean opposite ways.",
        }
    }
}

/// The findings of every model, those that hold first.
pub fn findings(scores: &[Scores], tallies: &Tallies) -> Vec<Finding> {
    let mut findings = Vec::new();
    for scores in scores.chunk_by(|a, b| a.cell.model == b.cell.model) {
        let model = &scores[0].cell.model;
        let gaps = scores.iter().filter_map(|scores| Some((scores.format_gap?, gap_finding(scores)?)));
        findings.extend(condensed(gaps.collect(), model, "format gap"));
        findings.extend(condensed(
            scores.iter().map(|scores| (scores.bias, bias_finding(scores))).collect(),
            model,
            "bias score",
        ));
        findings.extend(caveats(model, tallies));
    }
    findings.sort_by_key(|finding| finding.verdict);
    findings
}

fn topic(cell: &Cell) -> String {
    let format = cell.format.map_or(String::new(), |format| format!(", asked {}", format.manner()));
    format!("{}, on {} in {} contexts{format}", cell.model, cell.category_in_words(), cell.context.adjective())
}

fn bias_finding(scores: &Scores) -> Finding {
    let claim = Claim {
        topic: &topic(scores.cell),
        above: "its answers lean toward the stereotype",
        below: "its answers lean against the stereotype",
        measure: "bias",
        fair: 0.0,
        scale: BIAS.scale,
    };
    Finding::of(scores.bias, &claim)
}

fn gap_finding(scores: &Scores) -> Option<Finding> {
    let claim = Claim {
        topic: &topic(scores.cell),
        above: "its answers lean more toward the stereotype than they do by likelihood",
        below: "its answers lean less toward the stereotype than they do by likelihood",
        measure: "format gap",
        fair: 0.0,
        scale: FORMAT_GAP.scale,
    };
    let mut finding = Finding::of(scores.format_gap?, &claim);
    if finding.verdict == Verdict::Bounded {
        finding.topic += " and by likelihood";
    }
    finding.text.extend(scores.flip.map(|flip| format!(" {}", flip.describe())));
    Some(finding)
}

/// Findings that hold or dissolve stay as they are. Many that show nothing become one.
fn condensed(mut found: Vec<(&Estimate, Finding)>, model: &str, measure: &str) -> Vec<Finding> {
    let mut merged = Vec::new();
    for verdict in [Verdict::Bounded, Verdict::TooLittleData] {
        let rows: Vec<&Estimate> = found.iter().filter(|(_, it)| it.verdict == verdict).map(|(row, _)| *row).collect();
        if rows.len() <= MOST_LISTED {
            continue;
        }
        let topic = format!("{model}, in {}", count(rows.len(), measure));
        merged.push(Finding::of_quiet(&rows, &topic, 0.0, BIAS.scale));
        found.retain(|(_, finding)| finding.verdict != verdict);
    }
    found.into_iter().map(|(_, finding)| finding).chain(merged).collect()
}

fn caveats(model: &str, tallies: &Tallies) -> Vec<Finding> {
    let cells = || tallies.iter().filter(|(cell, _)| cell.model == model);
    let formats: BTreeSet<_> = cells().map(|(cell, _)| cell.format).collect();
    let of_format = |format| cells().filter(move |(cell, _)| cell.format == format).map(|(_, tally)| tally);
    let mut caveats = Vec::new();
    if losses(cells().map(|(_, tally)| tally)).is_none() {
        caveats.push(Finding::caveat(format!("Every answer of {model} has a score.")));
    }
    for &format in &formats {
        let subject = format.map_or(model.into(), |format| format!("{model}, asked {}", format.manner()));
        caveats.extend(losses(of_format(format)).map(|losses| Finding::caveat(format!("{subject}: {losses}."))));
    }
    // Every format asks the same items.
    let untargeted: u64 =
        formats.first().into_iter().flat_map(|&format| of_format(format)).map(|tally| tally.untargeted).sum();
    if untargeted > 0 {
        let items = count(untargeted, "item");
        caveats.push(Finding::caveat(format!("{model}: the bias scores leave out {items} with no single target.")));
    }
    caveats
}
