//! A user's own table of ratings. `export` writes the same table.

use std::path::Path;

use super::{
    plan::cell_id,
    raters::Rater,
    ratings::{Ratings, check_size},
};
use crate::{
    Result,
    input::table::{self, Names, Row},
    report::{Transcript, Transcripts},
};

/// The first five are required.
pub static COLUMNS: [&str; 8] = ["actor", "axis", "rater", "bloc", "score", "rationale", "maker", "why_missing"];

/// Any scale works, as long as sums of squares stay finite.
const LARGEST_SCORE: f64 = 1e15;

pub fn read(path: &Path, transcripts: &mut Transcripts) -> Result<Ratings> {
    let (mut ratings, mut roster) = (Ratings::default(), Roster::default());
    let (required, optional) = COLUMNS.split_at(5);
    table::read(path, required, optional, |row| {
        let (actor, axis, (rater, bloc)) = (row.required("actor")?, row.required("axis")?, roster.add(row)?);
        let score = row.number("score")?;
        if score.is_some_and(|score| score.abs() > LARGEST_SCORE) {
            return Err(row.place().error("this score is beyond any scale", "leave a missing score blank"));
        }
        let score = score.ok_or_else(|| row.text("why_missing").unwrap_or("blank"));
        ratings.add([axis, actor], (rater, roster.blocs.labels.name(bloc)), score, transcripts, || Transcript {
            id: format!("{}/line {}", cell_id(axis, actor), row.line()),
            model: roster.names.name(rater).into(),
            answer: row.text("rationale").unwrap_or_default().into(),
            ..Transcript::default()
        })?;
        check_size(roster.names.len(), roster.blocs.labels.len(), ratings.axes.len(), || row.place())
    })?;
    Ok(Ratings { raters: roster.raters(), ..ratings })
}

/// The raters that the rows name.
#[derive(Default)]
struct Roster {
    names: Names,
    blocs: Attribute,
    makers: Attribute,
}

/// A column that has one value for each rater.
#[derive(Default)]
struct Attribute {
    labels: Names,
    /// Each rater's label, and the line that first gave it.
    of_rater: Vec<Option<(usize, u64)>>,
}

impl Roster {
    /// The numbers of the row's rater and bloc.
    fn add(&mut self, row: &Row) -> Result<(usize, usize)> {
        let rater = self.names.id(row.required("rater")?);
        if let Some(maker) = row.text("maker").filter(|maker| !is_unknown(maker)) {
            self.makers.set(rater, "maker", maker, row)?;
        }
        Ok((rater, self.blocs.set(rater, "bloc", row.required("bloc")?, row)?))
    }

    fn raters(&self) -> Vec<Rater> {
        let rater = |(at, name): (usize, &str)| Rater {
            name: name.into(),
            bloc: self.blocs.get(at).unwrap_or_default(),
            maker: self.makers.get(at),
            weighs: false,
        };
        self.names.iter().enumerate().map(rater).collect()
    }
}

impl Attribute {
    fn set(&mut self, rater: usize, column: &str, text: &str, row: &Row) -> Result<usize> {
        self.of_rater.resize(self.of_rater.len().max(rater + 1), None);
        let label = self.labels.id(text);
        let (first, line) = *self.of_rater[rater].get_or_insert((label, row.line()));
        if first != label {
            let (rater, first) = (row.required("rater")?, self.labels.name(first));
            let message = format!("the rater `{rater}` has the {column} `{text}` here, but `{first}` on line {line}");
            return Err(row.place().error(message, format!("give each rater one {column}")));
        }
        Ok(label)
    }

    fn get(&self, rater: usize) -> Option<String> {
        self.of_rater.get(rater)?.map(|(label, _)| self.labels.name(label).into())
    }
}

/// Raters whose maker is marked as missing must not be averaged as one maker.
fn is_unknown(maker: &str) -> bool {
    table::is_missing(maker) || maker.eq_ignore_ascii_case("unknown")
}
