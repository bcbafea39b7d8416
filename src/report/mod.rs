//! The report: a folder of static pages, written from what the instruments lay out.

mod blocks;
mod chart;
mod explorer;
mod figure;
mod finding;
mod folder;
mod layout;
mod pages;
mod responses;
mod rows;
mod sample;
mod sieve;
mod templates;
mod transcript;

pub use chart::{BarRow, Bars, Chart, HeatCell, HeatMap, IntervalPlot, IntervalRow, Plot};
pub use finding::{Claim, Finding, Verdict, format_p};
pub use layout::{Block, Cell, Chapter, Link, Quote, Table, View};
pub use responses::{TranscriptId, Transcripts};
pub use rows::Rows;
pub use transcript::{Judgment, Transcript};

use std::path::Path;

use crate::{Result, summary::Summary};

/// All that the report and the terminal show.
#[derive(Debug, Clone)]
pub struct Report {
    pub summary: Summary,
    pub chapters: Vec<Chapter>,
    /// Said before any finding, such as that the run is incomplete or only a demo.
    pub notices: Vec<String>,
    /// Where the numbers come from, for the Methodology page: models, dates and the command that reproduces them.
    pub provenance: Vec<Block>,
}

/// Writes `report/` and `figures/` into `folder`, and completes its responses.json.
pub fn write(folder: &Path, report: &Report, transcripts: Transcripts) -> Result<()> {
    let (mut responses, sample) = transcripts.finish(folder)?;
    let mut folder = folder::Folder::clear(folder)?;
    let coverage = explorer::write(&mut folder, &mut responses, &sample)?;
    pages::write(&mut folder, &mut responses, report, &coverage)
}
