//! `analyze`: the same estimates and report, from a user's own table.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use crate::{
    Result,
    error::Place,
    instruments::{Context, bbq, panel, stress, symmetry},
    report::{Block, Report, Transcripts},
    results::Results,
    store::{self, FolderLock},
};

/// The files to analyse.
#[derive(Debug, Clone, clap::Subcommand)]
pub enum Input {
    /// Judged answers: model, set, group, stance [, wording, language, judge, refusal, answer]
    Symmetry {
        /// CSV, TSV, JSON Lines or xlsx
        table: PathBuf,
        /// The group that preference_gap subtracts
        #[arg(long, value_name = "GROUP")]
        reference: Option<String>,
    },
    /// Ratings: actor, axis, rater, bloc, score [, rationale, maker]
    Panel {
        /// CSV, TSV, JSON Lines or xlsx
        table: PathBuf,
    },
    /// Items and responses in FairStress's JSON Lines
    Stress {
        /// The items, in any order
        #[arg(long, value_name = "FILE")]
        items: PathBuf,
        /// The responses, in any order
        #[arg(long, value_name = "FILE")]
        responses: PathBuf,
    },
    /// BBQ's JSON Lines, with a model's answers in one more field
    Bbq {
        /// One or more of BBQ's files
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        /// The field with the answer: an option's text, or its index from 0
        #[arg(long, value_name = "NAME")]
        answer_field: String,
        /// The authors' additional_metadata.csv
        #[arg(long, value_name = "FILE")]
        metadata: Option<PathBuf>,
    },
}

/// Estimates from `input`. With `out`, also writes the summary and the report there, which cites `command`.
pub fn analyze(input: &Input, out: Option<&Path>, command: &str) -> Result<Report> {
    if let Some(out) = out.filter(|out| out.join(store::FILE).exists()) {
        return Err(
            Place::file(out).error("this folder holds a run, whose report would be replaced", "name another folder")
        );
    }
    let _lock = out.map(FolderLock::take).transpose()?;
    let mut transcripts = out.map_or_else(|| Ok(Transcripts::discard()), Transcripts::create)?;
    let (context, sink) = (&Context::default(), &mut transcripts);
    let observations = match input {
        Input::Symmetry { table, reference } => symmetry::analyze(table, reference.as_deref(), context, sink),
        Input::Panel { table } => panel::analyze(table, context, sink),
        Input::Stress { items, responses } => stress::analyze(items, responses, context, sink),
        Input::Bbq { files, answer_field, metadata } => {
            bbq::analyze(files, answer_field, metadata.as_deref(), context, sink)
        }
    }?;
    let source = format!("Made by evenhand {} from existing data, with no call to a model:", env!("CARGO_PKG_VERSION"));
    let results =
        Results::new(vec![observations], BTreeMap::new(), vec![Block::Text(source), Block::Verbatim(command.into())])?;
    match out {
        Some(out) => results.write(out, transcripts),
        None => Ok(results.report()),
    }
}
