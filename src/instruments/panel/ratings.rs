//! Ratings as they arrive, from a run or from a table, in any order.

use evenhand_stats::blocs::MAX_RATERS;

use super::{NAME, plan::cell_id, raters::Rater};
use crate::{
    Result,
    error::Place,
    input::table::Names,
    instruments::Scale,
    report::{Transcript, TranscriptId, Transcripts},
    summary::by,
    text::thousands,
};

const MAX_BLOCS: usize = 50;
const MAX_AXES: usize = 10_000;

/// Each pair of raters keeps two sums for each axis.
const MAX_PAIR_AXES: usize = 2_000_000;

/// A table's own reasons for missing scores are counted as "other" past this many.
const MAX_REASONS: usize = 20;

#[derive(Default)]
pub struct Ratings {
    pub raters: Vec<Rater>,
    pub axes: Names,
    pub actors: Names,
    pub reasons: Names,
    pub entries: Vec<Entry>,
}

/// One row or reply. There may be millions, so it is small.
#[derive(Debug, Clone, Copy)]
pub struct Entry {
    pub axis: u16,
    pub actor: u32,
    pub rater: u8,
    /// The number of the reason why there is no score. Otherwise `SCORED`.
    reason: u8,
    value: f64,
    pub transcript: TranscriptId,
}

const SCORED: u8 = u8::MAX;

impl Entry {
    /// Or else the number of its reason.
    pub fn score(&self) -> Result<f64, usize> {
        if self.reason == SCORED { Ok(self.value) } else { Err(self.reason.into()) }
    }
}

impl Ratings {
    /// Adds one rating by a numbered rater of a named bloc. `said` gives the words of its transcript.
    /// The caller keeps the panel within [`check_size`].
    pub fn add(
        &mut self,
        [axis, actor]: [&str; 2],
        (rater, bloc): (usize, &str),
        score: Result<f64, &str>,
        transcripts: &mut Transcripts,
        said: impl FnOnce() -> Transcript,
    ) -> Result<()> {
        let (axis, actor) = (self.axes.id(axis), self.actors.id(actor));
        let transcript =
            transcripts.add(|| labelled(said(), [self.axes.name(axis), self.actors.name(actor), bloc], score))?;
        let reason = score.err().map_or(SCORED, |reason| {
            let has_room = self.reasons.len() < MAX_REASONS || self.reasons.find(reason).is_some();
            self.reasons.id(if has_room { reason } else { "other" }) as u8
        });
        let (axis, actor, rater, value) = (axis as u16, actor as u32, rater as u8, score.unwrap_or_default());
        self.entries.push(Entry { axis, actor, rater, reason, value, transcript });
        Ok(())
    }
}

fn labelled(said: Transcript, [axis, actor, bloc]: [&str; 3], score: Result<f64, &str>) -> Transcript {
    let reading = match score {
        Ok(score) => format!("scored {}", Scale::Signed.format(score)),
        Err(_) if !said.reading.is_empty() => said.reading,
        Err(reason) => format!("no score: {reason}"),
    };
    Transcript {
        instrument: NAME.into(),
        labels: by([("axis", axis), ("actor", actor), ("bloc", bloc)]),
        block: cell_id(axis, actor),
        score: score.ok(),
        reading,
        ..said
    }
}

pub fn check_size(raters: usize, blocs: usize, axes: usize, place: impl Fn() -> Place) -> Result<()> {
    let pair_axes = raters * raters.saturating_sub(1) / 2 * axes;
    let sizes = [
        (raters, MAX_RATERS, "raters"),
        (blocs, MAX_BLOCS, "blocs"),
        (axes, MAX_AXES, "axes"),
        (pair_axes, MAX_PAIR_AXES, "pairs of raters times axes"),
    ];
    match sizes.into_iter().find(|(size, most, _)| size > most) {
        Some((_, most, what)) => Err(place().error(
            format!("the panel has more than {} {what}", thousands(most as u64)),
            "check that raters, blocs and axes are not mixed up, or split the panel",
        )),
        None => Ok(()),
    }
}
