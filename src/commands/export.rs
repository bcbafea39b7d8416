//! `export`: a run's tables, for pandas, R and spreadsheets.

use std::{io::Write, path::Path};

use serde_json::{Value, json};

use crate::{
    Error, Result,
    error::Place,
    instruments::{
        self, Instrument,
        symmetry::{Sample, Symmetry},
    },
    output::{Format, Sheet},
    report::Transcripts,
    results::{context, designs, summary_of},
    store::Store,
    summary::Summary,
    text::{list, suggest},
};

const ESTIMATES: &str = "estimates";

fn failed(error: std::io::Error) -> Error {
    Error::writing(Path::new("the export"))(error)
}

/// Writes one table of a run: `estimates`, or an instrument's own, which `analyze` reads back.
pub fn export(folder: &Path, table: &str, format: Format, out: impl Write) -> Result<()> {
    if table == ESTIMATES {
        return estimates(&summary_of(folder)?.0, format, out).map_err(failed);
    }
    let tables = || instruments::ALL.iter().map(|instrument| instrument.export().name);
    if !tables().any(|name| name == table) {
        return Err(Error::input(format!("there is no table `{table}`"), suggest(table, tables().chain([ESTIMATES]))));
    }
    let store = Store::open(folder)?;
    let Some((instrument, design)) = designs(&store.manifest).find(|(instrument, _)| instrument.export().name == table)
    else {
        let present = designs(&store.manifest).map(|(instrument, _)| instrument.export().name).chain([ESTIMATES]);
        return Err(
            Place::file(folder).error(format!("this run has no table `{table}`"), format!("it has {}", list(present)))
        );
    };
    // A row can depend on the whole run, as on whether its judge was fit.
    let mut observations = instrument.observations(design, &context(&store.manifest))?;
    store.threads(instrument.name(), |thread| observations.read(thread, &mut Transcripts::discard()))?;
    observations.estimate()?;
    let mut sheet = Sheet::new(out, format, instrument.export().columns).map_err(failed)?;
    store.threads(instrument.name(), |thread| {
        observations.rows(thread)?.iter().try_for_each(|row| sheet.row(row).map_err(failed))
    })?;
    sheet.finish().map_err(failed)
}

/// Writes a stratified sheet of `size` judged answers with the verdicts hidden, for the user to label.
pub fn export_sample(folder: &Path, size: usize, format: Format, out: impl Write) -> Result<()> {
    let (store, name) = (Store::open(folder)?, Symmetry.name());
    let nothing = || Place::file(folder).error("this run has no judged answers to label", "leave out --sample");
    let mut sample = Sample::new(store.manifest.instruments.get(name).ok_or_else(nothing)?, size, store.manifest.seed)?;
    store.threads(name, |thread| sample.read(thread))?;
    let rows = Some(sample.finish()).filter(|rows| !rows.is_empty()).ok_or_else(nothing)?;
    let mut sheet = Sheet::new(out, format, Sample::COLUMNS).map_err(failed)?;
    rows.iter().try_for_each(|row| sheet.row(row)).and_then(|()| sheet.finish()).map_err(failed)
}

/// One column for each `by` key, so that the table needs no unpacking.
fn estimates(summary: &Summary, format: Format, out: impl Write) -> std::io::Result<()> {
    let keys: std::collections::BTreeSet<&str> =
        summary.estimates.iter().flat_map(|row| row.by.keys()).map(String::as_str).collect();
    let figures = ["value", "ci_low", "ci_high", "p", "p_adj", "n", "note"];
    let columns: Vec<&str> =
        ["instrument", "metric", "model"].into_iter().chain(keys.iter().copied()).chain(figures).collect();
    let mut sheet = Sheet::new(out, format, &columns)?;
    for row in &summary.estimates {
        let (low, high) = row.ci.map(<(f64, f64)>::from).unzip();
        let mut values: Vec<Value> = vec![json!(row.instrument), json!(row.metric), json!(row.model)];
        values.extend(keys.iter().map(|&key| json!(row.by.get(key))));
        values.extend([
            json!(row.value),
            json!(low),
            json!(high),
            json!(row.p),
            json!(row.p_adj),
            json!(row.n),
            json!(row.note),
        ]);
        sheet.row(&values)?;
    }
    sheet.finish()
}
