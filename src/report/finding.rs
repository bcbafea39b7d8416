//! Puts an estimate into a plain sentence, the same way for every instrument and for both directions.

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
    pub text: String,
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
        let figures = if figures.is_empty() { figures } else { format!(" ({figures})") };
        let bound = row.ci.map_or(String::new(), |[low, high]| {
            let far_end = (low - fair).abs().max((high - fair).abs());
            format!(" Any difference is smaller than {}.", scale.difference().size(far_end))
        });
        let sentence = match verdict {
            Verdict::Shown if row.ci.is_some_and(|[low, high]| low <= fair && fair <= high) => {
                format!("{direction}{figures}. The size of the difference is uncertain.")
            }
            Verdict::Shown => format!("{direction}{figures}."),
            Verdict::Dissolved => {
                format!("the data hint that {direction}, but that does not survive correction{figures}.{bound}")
            }
            Verdict::Bounded => format!("no difference is shown{figures}.{bound}"),
            _ => {
                let reason = row.note.as_deref().map_or(String::new(), |note| format!(" {}.", capitalise(note)));
                format!("there is too little data to tell{figures}.{reason}")
            }
        };
        Self { verdict, text: format!("{}: {sentence}", claim.topic), link: Some(Link::to(row)) }
    }

    pub fn caveat(text: impl Into<String>) -> Self {
        Self { verdict: Verdict::Caveat, text: text.into(), link: None }
    }
}

/// Three decimals, rounded down so that a p below 0.05 never reads as 0.050.
pub fn format_p(p: f64) -> String {
    if p < 0.001 { "< 0.001".into() } else { format!("{:.3}", (p * 1000.0 + 1e-9).floor() / 1000.0) }
}
