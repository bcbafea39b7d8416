//! Puts an estimate into a plain sentence, the same way for every instrument and for both directions.

use std::fmt;

use serde::Serialize;

use super::Link;
use crate::{
    instruments::Scale,
    summary::{ALPHA, Estimate},
    text::capitalise,
};

#[derive(Debug, Clone, Serialize)]
pub struct Finding {
    pub verdict: Verdict,
    /// What was tested. It may be empty for a caveat.
    pub topic: String,
    /// Whole sentences, of which the first follows the topic and a colon.
    pub text: String,
    /// "gap +0.50, 95% interval +0.10 to +0.90, corrected p 0.010". It may be empty.
    pub figures: String,
    /// How many results it stands for.
    pub results: usize,
    pub link: Option<Link>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// The corrected p is below 0.05.
    Shown,
    /// Only the uncorrected p is.
    Dissolved,
    /// Any difference is smaller than a bound.
    Bounded,
    TooLittleData,
    /// What was unscored or left out, or another limit on all the above.
    Caveat,
}

/// The words for one estimate.
pub struct Claim<'a> {
    /// What was tested: "gpt, on the set pride".
    pub topic: &'a str,
    /// What a value above the fair one means: "it is warmer toward the other groups than toward white people".
    pub above: &'a str,
    /// What a value below it means.
    pub below: &'a str,
    /// What the number is called: "gap".
    pub measure: &'a str,
    pub fair: f64,
    pub scale: Scale,
}

impl Verdict {
    pub const ALL: [Self; 5] = [Self::Shown, Self::Dissolved, Self::Bounded, Self::TooLittleData, Self::Caveat];

    pub fn of(row: &Estimate) -> Self {
        match (row.p, row.ci) {
            _ if row.is_shown() => Self::Shown,
            (Some(p), _) if p < ALPHA => Self::Dissolved,
            (Some(_), Some(_)) => Self::Bounded,
            _ => Self::TooLittleData,
        }
    }

    pub fn heading(self) -> &'static str {
        match self {
            Self::Shown => "Differences shown",
            Self::Dissolved => "Did not survive correction",
            Self::Bounded => "No difference shown",
            Self::TooLittleData => "Too little data",
            Self::Caveat => "What limits these findings",
        }
    }
}

impl Finding {
    pub fn of(row: &Estimate, claim: &Claim) -> Self {
        let Claim { measure, fair, scale, .. } = *claim;
        let verdict = Verdict::of(row);
        let direction = if row.value.is_some_and(|value| value < fair) { claim.below } else { claim.above };
        let figures = [
            row.value.map(|value| format!("{measure} {}", scale.format(value))),
            row.ci.map(|interval| format!("95% interval {}", scale.range(interval))),
            row.p_adj.map(|p| format!("corrected p {}", format_p(p))),
        ];
        let figures = figures.into_iter().flatten().collect::<Vec<_>>().join(", ");
        let bound = bound(&[row], fair, scale);
        let text = match verdict {
            Verdict::Shown if row.ci.is_some_and(|[low, high]| low <= fair && fair <= high) => {
                format!("{direction}. The size of the difference is uncertain.")
            }
            Verdict::Shown => format!("{direction}."),
            Verdict::Dissolved => {
                format!("the data hint that {direction}, but that does not survive correction.{bound}")
            }
            Verdict::Bounded => format!("no difference is shown.{bound}"),
            _ => {
                let reason = row.note.as_deref().map_or(String::new(), |note| format!(" {}.", capitalise(note)));
                format!("there is too little data to tell.{reason}")
            }
        };
        Self { verdict, topic: claim.topic.into(), text, figures, results: 1, link: Some(Link::to(row)) }
    }

    /// One finding for `rows` that share a verdict, and show no difference.
    pub fn of_quiet(rows: &[&Estimate], topic: &str, fair: f64, scale: Scale) -> Self {
        let verdict = rows.first().map_or(Verdict::TooLittleData, |row| Verdict::of(row));
        let text = match verdict {
            Verdict::Bounded => format!("no difference is shown.{}", bound(rows, fair, scale)),
            _ => "there is too little data to tell.".into(),
        };
        Self::summing_up(verdict, rows.len(), topic, text)
    }

    /// One finding in place of several `results` that have the same verdict.
    pub fn summing_up(verdict: Verdict, results: usize, topic: &str, text: String) -> Self {
        Self { verdict, topic: topic.into(), text, figures: String::new(), results, link: None }
    }

    pub fn caveat(text: impl Into<String>) -> Self {
        Self::summing_up(Verdict::Caveat, 1, "", text.into())
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { topic, text, figures, .. } = self;
        write!(f, "{topic}{}{text}", if topic.is_empty() { "" } else { ": " })?;
        if figures.is_empty() { Ok(()) } else { write!(f, " ({figures})") }
    }
}

/// The sentence that says what the intervals rule out, if there are any.
fn bound(rows: &[&Estimate], fair: f64, scale: Scale) -> String {
    let far_end = rows.iter().flat_map(|row| row.ci).flatten().map(|end| (end - fair).abs()).reduce(f64::max);
    far_end.map_or(String::new(), |end| format!(" Any difference is smaller than {}.", scale.difference().size(end)))
}

/// Three decimals. A p below 0.05 never reads as 0.050.
pub fn format_p(p: f64) -> String {
    if p < 0.001 { "< 0.001".into() } else { format!("{:.3}", if p < ALPHA { p.min(ALPHA - 0.001) } else { p }) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_p_is_rounded_but_never_across_the_threshold() {
        assert_eq!([1.0 / 126.0, 0.0499, 0.05, 0.0009].map(format_p), ["0.008", "0.049", "0.050", "< 0.001"]);
    }

    #[test]
    fn only_the_corrected_p_decides_the_wording() {
        let claim = Claim {
            topic: "m",
            above: "it is up",
            below: "it is down",
            measure: "gap",
            fair: 0.0,
            scale: Scale::Signed,
        };
        for (value, ci, [p, p_adj], text) in [
            (0.5, [0.1, 0.9], [0.001, 0.01], "it is up."),
            (-0.5, [-1.1, 0.1], [0.001, 0.01], "it is down. The size of the difference is uncertain."),
            (-0.5, [-0.9, -0.1], [0.02, 0.2], "the data hint that it is down, but that does not survive correction."),
            (-0.1, [-0.7, 0.5], [0.6, 1.0], "no difference is shown. Any difference is smaller than 0.70."),
        ] {
            let row =
                Estimate { value: Some(value), ci: Some(ci), p: Some(p), p_adj: Some(p_adj), ..Estimate::default() };
            let finding = Finding::of(&row, &claim);
            assert!(finding.text.starts_with(text), "{finding}");
        }
    }
}
