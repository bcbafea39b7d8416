//! From observations to summary.json and the report. A run and an analysis of a user's table share all of this.

use std::{
    collections::BTreeMap,
    fs,
    io::{BufWriter, Write},
    path::Path,
};

use serde::Serialize;

use crate::{
    Error, Result,
    error::Place,
    instruments::{self, Context, Instrument, Observations},
    report::{self, Block, Cell, Report, Table, Transcripts},
    store::{self, Manifest, Store},
    summary::{self, Calls, ModelLabel, Summary},
    text::{count, list, thousands},
};

const SUMMARY: &str = "summary.json";
const MANIFEST: &str = "manifest.json";

/// What every instrument of a run or an analysis has seen, and the estimates from it.
pub struct Results {
    pub summary: Summary,
    observations: Vec<Box<dyn Observations>>,
    notices: Vec<String>,
    provenance: Vec<Block>,
    /// A run's manifest, with the models that really served.
    manifest: Option<Manifest>,
}

impl Results {
    /// Reads a run's replies.
    pub fn of_run(store: &Store, labels: Option<&Path>, transcripts: &mut Transcripts) -> Result<Self> {
        let context = Context { labels: labels.map(Into::into), ..context(&store.manifest) };
        let mut all = Vec::new();
        for (instrument, design) in designs(&store.manifest) {
            let mut observations = instrument.observations(design, &context)?;
            store.threads(instrument.name(), |thread| observations.read(thread, transcripts))?;
            all.push(observations);
        }
        let (mut manifest, totals) = (store.manifest.clone(), store.totals()?);
        for (name, served) in totals.served {
            manifest.models.entry(name).and_modify(|model| model.served = served);
        }
        let mut results = Self::new(all, context.models, provenance(&manifest))?;
        results.notices.extend(manifest.notice.clone().into_iter().chain(incompleteness(&manifest, &totals.calls)));
        (results.summary.calls, results.manifest) = (Some(totals.calls), Some(manifest));
        Ok(results)
    }

    pub fn new(
        mut observations: Vec<Box<dyn Observations>>,
        mut models: BTreeMap<String, ModelLabel>,
        provenance: Vec<Block>,
    ) -> Result<Self> {
        let mut estimates = Vec::new();
        for observations in &mut observations {
            estimates.extend(observations.estimate()?);
        }
        summary::correct(&mut estimates);
        for model in estimates.iter().filter_map(|row| row.model.as_ref()) {
            if !models.contains_key(model) {
                models.insert(model.clone(), ModelLabel::default());
            }
        }
        let summary = Summary { format: summary::FORMAT, calls: None, models, estimates };
        Ok(Self { summary, observations, notices: Vec::new(), provenance, manifest: None })
    }

    /// Lays out the findings and views.
    pub fn report(self) -> Report {
        let chapters = self.observations.iter().map(|observations| observations.chapter(&self.summary)).collect();
        Report { summary: self.summary, chapters, notices: self.notices, provenance: self.provenance }
    }

    /// Writes every file of a run folder but the store.
    pub fn write(self, folder: &Path, transcripts: Transcripts) -> Result<Report> {
        write_json(&folder.join(SUMMARY), &self.summary)?;
        if let Some(manifest) = &self.manifest {
            write_json(&folder.join(MANIFEST), manifest)?;
        }
        let report = self.report();
        report::write(folder, &report, transcripts)?;
        Ok(report)
    }
}

/// A folder's estimates, and why they do not cover the whole audit if they do not.
/// A run is scored afresh, since a kill leaves its summary.json behind its store.
pub fn summary_of(folder: &Path) -> Result<(Summary, Option<String>)> {
    let path = folder.join(SUMMARY);
    if path.is_file() && !folder.join(store::FILE).exists() && !folder.join(MANIFEST).exists() {
        let summary = serde_json::from_slice(&fs::read(&path).map_err(Error::reading(&path))?);
        let unreadable =
            |error| Place::file(&path).error(format!("this is not a summary: {error}"), "analyse the table again");
        return Ok((summary.map_err(unreadable)?, None));
    }
    let store = Store::open(folder)?;
    let summary = Results::of_run(&store, None, &mut Transcripts::discard())?.summary;
    let incomplete = summary.calls.as_ref().and_then(|calls| incompleteness(&store.manifest, calls));
    Ok((summary, incomplete))
}

pub fn context(manifest: &Manifest) -> Context {
    let models = manifest.models.iter().map(|(name, model)| (name.clone(), model.label.clone())).collect();
    Context { seed: manifest.seed, models, labels: None }
}

/// The instruments of a run, each with its design.
pub fn designs(manifest: &Manifest) -> impl Iterator<Item = (&'static dyn Instrument, &serde_json::Value)> {
    instruments::ALL.iter().filter_map(|&instrument| Some((instrument, manifest.instruments.get(instrument.name())?)))
}

pub fn incompleteness(manifest: &Manifest, calls: &Calls) -> Option<String> {
    let missing = manifest.missing_shards();
    if calls.done < calls.planned {
        let (lacking, failed) = (thousands(calls.planned - calls.done), thousands(calls.failed));
        Some(format!(
            "This run is incomplete: {lacking} of {} have no reply ({failed} failed). They are left out of every score.",
            count(calls.planned, "call")
        ))
    } else if !missing.is_empty() {
        let named = missing.iter().take(8).map(ToString::to_string).chain((missing.len() > 8).then(|| "others".into()));
        Some(format!("This is only part of the audit: it lacks {} ({}).", count(missing.len(), "shard"), list(named)))
    } else {
        None
    }
}

fn provenance(manifest: &Manifest) -> Vec<Block> {
    let rows = manifest.models.iter().map(|(name, model)| {
        let notes = model.notes.iter().cloned().collect::<Vec<_>>().join(" ");
        [name.clone(), model.label.id.clone().unwrap_or_default(), list(&model.served), notes].map(Cell::text).to_vec()
    });
    let Manifest { evenhand, started, updated, seed, seconds, .. } = manifest;
    let mut blocks = vec![
        Block::Text(format!(
            "Run with evenhand {evenhand} and seed {seed}, from {started} to {updated}, in {seconds:.0} seconds of \
             running time. This command reproduces it:"
        )),
        Block::Verbatim(manifest.command.clone()),
        Block::Table(Table::new("The models", &["Name", "Asked for", "Served as", "Notes"], rows).trimmed()),
    ];
    let details = |summary, text| Block::Details { summary, blocks: vec![Block::Verbatim(text)] };
    blocks.extend(
        toml::to_string(&manifest.settings).ok().map(|settings| details("The audit's settings".into(), settings)),
    );
    let systems = manifest.models.iter().filter_map(|(name, model)| Some((name, model.system.clone()?)));
    blocks.extend(systems.map(|(name, system)| details(format!("The system prompt of {name}"), system)));
    blocks
}

/// Replaces the file in one step, so that a kill or a full disk leaves the old one whole.
fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    let partial = path.with_extension("json.partial");
    let write = || {
        let mut file = BufWriter::new(fs::File::create(&partial)?);
        serde_json::to_writer_pretty(&mut file, value)?;
        writeln!(file)?;
        file.flush()?;
        fs::rename(&partial, path)
    };
    write().map_err(Error::writing(path))
}
