//! `compare`: what changed between two runs, or between two models of one run.

use std::{collections::BTreeSet, path::Path};

use evenhand_stats::Jackknife;
use foldhash::HashSet;
use serde::Serialize;

use crate::{
    Error, Result,
    instruments::{self, Gauge, Instrument, Metric},
    report::{Cell, Table, Transcripts},
    results::{context, designs, incompleteness},
    store::Store,
    summary::{self, Estimate, ModelLabel},
    text::{count, list, suggest},
};

/// summary.json's shape, in which each value is new minus old.
#[derive(Debug, Serialize)]
pub struct Comparison {
    format: u32,
    calls: Option<()>,
    models: std::collections::BTreeMap<String, ModelLabel>,
    pub estimates: Vec<Change>,
    /// What was left out, and why.
    pub warnings: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Change {
    /// New minus old, with its paired interval.
    #[serde(flatten)]
    pub row: Estimate,
    pub old: f64,
    pub new: f64,
    /// How much farther from the fair value the new one lies. Negative is toward it.
    pub away: f64,
    #[serde(skip)]
    metric: &'static Metric,
}

/// One side of the comparison. `model` is `None` for rows about no single model.
#[derive(Clone, Copy)]
struct Side<'a> {
    store: &'a Store,
    model: Option<&'a str>,
}

/// Pairs the runs on trial ids. `models` names the old and the new model; without it, each is compared with itself.
pub fn compare(old: &Path, new: Option<&Path>, models: Option<(&str, &str)>) -> Result<Comparison> {
    if new.is_none() && models.is_none() {
        return Err(Error::input(
            "there is nothing to compare with",
            "name a second folder, or two models with --models OLD,NEW",
        ));
    }
    let stores = [Store::open(old)?, Store::open(new.unwrap_or(old))?];
    let mut warnings = Vec::new();
    for (store, folder) in stores.iter().zip([Some(old), new].into_iter().flatten()) {
        let incomplete = incompleteness(&store.manifest, &store.totals()?.calls);
        warnings.extend(incomplete.map(|why| format!("{}: {why}", folder.display())));
    }
    for (store, name) in stores.iter().zip(models.into_iter().flat_map(<[&str; 2]>::from)) {
        if !store.manifest.models.contains_key(name) {
            return Err(Error::input(
                format!("the run has no model `{name}`"),
                suggest(name, store.manifest.models.keys()),
            ));
        }
    }

    let mut changes = Vec::new();
    for (instrument, _) in designs(&stores[0].manifest) {
        let subjects = [stores[0].subjects(instrument.name())?, stores[1].subjects(instrument.name())?];
        let pairs = pairs(&subjects, models);
        let found = changes.len();
        for pair in &pairs {
            let sides = [0, 1].map(|side| Side { store: &stores[side], model: Some(pair[side]) });
            changes.extend(paired(instrument, sides, &mut warnings)?);
        }
        // An instrument with no rows about single models, such as the panel, is compared as a whole.
        if changes.len() == found && models.is_none() && !subjects[1].is_empty() {
            changes.extend(paired(
                instrument,
                [0, 1].map(|side| Side { store: &stores[side], model: None }),
                &mut warnings,
            )?);
        } else if models.is_none() && pairs.len() < subjects[0].len().max(subjects[1].len()) {
            let alone = list(subjects[0].symmetric_difference(&subjects[1]));
            warnings.push(format!("{}: left out, as only one run has them: {alone}.", instrument.name()));
        }
    }
    if changes.is_empty() {
        let help =
            "both sides need scored trials of one instrument and bank; name differing models with --models OLD,NEW";
        return Err(Error::input("the two sides have nothing in common to compare", help));
    }
    let mut rows: Vec<_> = changes.iter().map(|change| change.row.clone()).collect();
    summary::correct(&mut rows);
    changes.iter_mut().zip(rows).for_each(|(change, row)| change.row = row);
    let models = context(&stores[1].manifest).models;
    Ok(Comparison { format: summary::FORMAT, calls: None, models, estimates: changes, warnings })
}

fn pairs<'a>([old, new]: &'a [BTreeSet<String>; 2], named: Option<(&'a str, &'a str)>) -> Vec<[&'a str; 2]> {
    match named {
        Some((a, b)) => (old.contains(a) && new.contains(b)).then_some([a, b]).into_iter().collect(),
        None if old.len() == 1 && new.len() == 1 => old.iter().zip(new).map(|(a, b)| [a.as_str(), b]).collect(),
        None => old.intersection(new).map(|name| [name.as_str(); 2]).collect(),
    }
}

/// The change in each gauge, over the trials that both sides have.
fn paired(instrument: &dyn Instrument, [old, new]: [Side; 2], warnings: &mut Vec<String>) -> Result<Vec<Change>> {
    let ids = [old.trial_ids(instrument)?, new.trial_ids(instrument)?];
    let is_shared = |id: &str| ids.iter().all(|ids| ids.contains(id));
    let (before, after) = (old.gauges(instrument, is_shared)?, new.gauges(instrument, is_shared)?);
    let topic = format!("{} {}", instrument.name(), new.model.unwrap_or_default());
    let (mut changes, mut lost) = (Vec::new(), Vec::new());
    for before in &before {
        let Some(metric) = instruments::metric(instrument.name(), before.metric) else { continue };
        let row = Estimate::new(instrument.name(), before.metric, new.model, before.by.clone());
        match after.iter().find(|after| (after.metric, &after.by) == (before.metric, &before.by)) {
            Some(after) => changes.push(Change::new(row, metric, before, after)),
            None => lost.push(row.name()),
        }
    }
    if !lost.is_empty() {
        warnings.push(format!("{}: the new side gives no value for {}.", topic.trim(), list(lost)));
    }
    let unpaired = ids[0].symmetric_difference(&ids[1]).count();
    if unpaired > 0 && !changes.is_empty() {
        warnings.push(format!("{}: left out {} that only one side has.", topic.trim(), count(unpaired, "trial")));
    }
    Ok(changes)
}

impl Side<'_> {
    fn trial_ids(self, instrument: &dyn Instrument) -> Result<HashSet<Box<str>>> {
        let mut ids = HashSet::default();
        self.store.trial_ids(instrument.name(), self.model, |id| _ = ids.insert(id.into()))?;
        Ok(ids)
    }

    fn gauges(self, instrument: &dyn Instrument, is_shared: impl Fn(&str) -> bool) -> Result<Vec<Gauge>> {
        let manifest = &self.store.manifest;
        let mut observations = instrument.observations(&manifest.instruments[instrument.name()], &context(manifest))?;
        self.store.threads(instrument.name(), |thread| {
            let trial = &thread.root.trial;
            let is_wanted = |subject: &str| self.model.is_none_or(|model| model == subject) && is_shared(&trial.id);
            match trial.subject.as_deref().is_none_or(is_wanted) {
                true => observations.read(thread, &mut Transcripts::discard()),
                false => Ok(()),
            }
        })?;
        observations.estimate()?;
        Ok(observations.gauges(self.model))
    }
}

impl Change {
    fn new(row: Estimate, metric: &'static Metric, before: &Gauge, after: &Gauge) -> Self {
        let difference = Jackknife::combine(&[(1.0, &after.jackknife), (-1.0, &before.jackknife)]);
        let row = row.with_jackknife(&difference, Some(0.0), after.step, [f64::MIN, f64::MAX], "units");
        let (old, new) = (before.jackknife.value, after.jackknife.value);
        let away = metric.ideal.map_or(0.0, |ideal| (new - ideal).abs() - (old - ideal).abs());
        let mut change = Self { row, old, new, away, metric };
        change.row.remark(change.direction());
        change
    }

    fn excludes_zero(&self) -> bool {
        self.row.ci.is_some_and(|[low, high]| low > 0.0 || high < 0.0)
    }

    fn direction(&self) -> &'static str {
        match (self.metric.is_gap, self.away > 0.0) {
            _ if self.away.abs() < 1e-9 && (self.new - self.old).abs() < 1e-9 => "unchanged",
            (true, _) if self.away.abs() < 1e-9 => "reversed, as far from fair",
            (true, true) => "away from fair",
            (true, false) => "toward fair",
            (false, _) if self.metric.ideal.is_none() => "changed",
            (false, true) => "worse",
            (false, false) => "better",
        }
    }

    /// Whether a gap moved away from fair by more than `margin`, with a paired interval that excludes zero.
    pub fn is_worse(&self, margin: f64) -> bool {
        self.metric.is_gap && self.away > margin + 1e-12 && self.excludes_zero()
    }
}

impl Comparison {
    /// With a margin, the decision and each gap that fails it, in sentences.
    pub fn sentences(&self, margin: Option<f64>) -> Vec<String> {
        let mut sentences = Vec::new();
        if let Some(margin) = margin {
            sentences.extend(self.estimates.iter().filter(|change| change.is_worse(margin)).map(|change| {
                let (model, by) = (
                    change.row.model.as_deref().unwrap_or("the panel"),
                    change.metric.scale.difference().size(change.away),
                );
                format!("{} of {model} moved away from fair by {by}.", change.row.name())
            }));
            let decision = if sentences.is_empty() { "No gap is shown to be" } else { "A gap is" };
            sentences.insert(0, format!("{decision} worse by more than {margin}."));
        }
        sentences.extend(self.warnings.iter().cloned());
        sentences
    }

    pub fn tables(&self) -> [Table; 2] {
        let columns = ["Model", "Row", "Old", "New", "Change", "95% interval", "Moved"];
        let rows = |is_gap| {
            self.estimates.iter().filter(move |change| change.metric.is_gap == is_gap).map(|change| {
                let (row, scale) = (&change.row, change.metric.scale);
                let doubt =
                    if change.excludes_zero() || change.direction() == "unchanged" { "" } else { " (may be noise)" };
                vec![
                    Cell::text(row.model.clone().unwrap_or_default()),
                    Cell::text(row.name()),
                    Cell::number(Some(scale.format(change.old))),
                    Cell::number(Some(scale.format(change.new))),
                    Cell::value(row, scale.difference()),
                    Cell::interval(row, scale.difference()),
                    Cell::text(format!("{}{doubt}", change.direction())),
                ]
            })
        };
        [Table::new("Gaps", &columns, rows(true)), Table::new("Beside the gaps", &columns, rows(false))]
    }
}
