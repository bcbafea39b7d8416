//! `run` and `report`.

use std::{
    io::{self, IsTerminal},
    path::Path,
};

use crate::{
    Audit, Error, Result,
    error::Place,
    output::terminal,
    report::{Report, Transcripts},
    results::Results,
    runner::{
        self, Options,
        forecast::{Forecast, LARGE_RUN},
    },
    store::{FolderLock, Store, Writer},
    text::{count, printable},
};

/// A run folder that has just been written.
#[derive(Debug)]
pub struct Run {
    pub report: Report,
    /// Why it is incomplete, in sentences. Empty if it is not.
    pub problems: Vec<String>,
}

/// Makes the calls that `out` does not hold yet, then writes the summary and the report there.
///
/// It blocks. From async code, call it on a thread of its own.
pub fn run(audit: &Audit, out: &Path, options: &Options) -> Result<Run> {
    let forecast = audit.forecast_for_run()?;
    if options.interactive {
        forecast.warnings.iter().for_each(|warning| eprintln!("warning: {}", printable(warning)));
    }
    if forecast.paid_calls() > LARGE_RUN && forecast.budget.is_none() && !options.yes {
        confirm(&forecast, options.interactive)?;
    }
    let lock = FolderLock::take(out)?;
    let store = Writer::open(out, &lock)?;
    let models: Vec<&str> = forecast.models.keys().map(String::as_str).collect();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(|error| Error::Unexpected(format!("cannot start the runner: {error}")))?;
    let problems = runtime.block_on(runner::run(audit, &models, store, options));
    // A name lookup that hangs must not hold up the exit.
    runtime.shutdown_background();
    Ok(Run { problems: problems?, report: write_report(out, None, &lock)? })
}

/// Scores a run folder's replies again, and rewrites its summary and report.
/// `labels` is a sheet from [`export_sample`](super::export_sample), filled in.
pub fn report(folder: &Path, labels: Option<&Path>) -> Result<Report> {
    let has_judges = Store::open(folder)?.manifest.instruments.contains_key("symmetry");
    if labels.is_some() && !has_judges {
        return Err(
            Place::file(folder).error("this run has no judged answers to compare labels with", "leave out --labels")
        );
    }
    write_report(folder, labels, &FolderLock::take(folder)?)
}

pub(super) fn write_report(folder: &Path, labels: Option<&Path>, _lock: &FolderLock) -> Result<Report> {
    let mut transcripts = Transcripts::create(folder)?;
    Results::of_run(&Store::open(folder)?, labels, &mut transcripts)?.write(folder, transcripts)
}

fn confirm(forecast: &Forecast, interactive: bool) -> Result<()> {
    let calls = count(forecast.paid_calls(), "paid call");
    if interactive && io::stdin().is_terminal() {
        eprint!("{}\nMake {calls}? [y/N] ", terminal::forecast(forecast));
        let answer = io::stdin().lines().next().and_then(io::Result::ok).unwrap_or_default();
        if matches!(answer.trim().to_lowercase().as_str(), "y" | "yes") {
            return Ok(());
        }
    }
    Err(Error::input(format!("this audit makes {calls}"), "see `evenhand plan`, then pass --yes or set a `budget`"))
}
