//! `compare`: what changed between two runs, or between two models of one run.

mod change;

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

pub use change::Change;
use foldhash::HashSet;
use serde::Serialize;

use crate::{
    Error, Result,
    instruments::{self, Gauge, Instrument},
    report::{Cell, Table, Transcripts},
    results::{context, incompleteness},
    store::Store,
    summary::{self, Estimate, ModelLabel},
    text::{count, list, suggest},
};

/// summary.json's shape, in which each value is new minus old.
#[derive(Debug, Serialize)]
pub struct Comparison {
    format: u32,
    calls: Option<()>,
    models: BTreeMap<String, ModelLabel>,
    pub estimates: Vec<Change>,
    /// What was left out, and why.
    pub warnings: Vec<String>,
    /// Both runs are complete, and every gap of the old side has a value on the new one.
    pub complete: bool,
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
    let mut comparison = Comparison {
        format: summary::FORMAT,
        calls: None,
        models: context(&stores[1].manifest).models,
        estimates: Vec::new(),
        warnings: Vec::new(),
        complete: true,
    };
    for (store, folder) in stores.iter().zip([Some(old), new].into_iter().flatten()) {
        if let Some(why) = incompleteness(&store.manifest, &store.totals()?.calls) {
            comparison.warnings.push(format!("{}: {why}", folder.display()));
            comparison.complete = false;
        }
    }
    for (store, name) in stores.iter().zip(models.into_iter().flat_map(<[&str; 2]>::from)) {
        if !store.manifest.models.contains_key(name) {
            return Err(Error::input(
                format!("the run has no model `{name}`"),
                suggest(name, store.manifest.models.keys()),
            ));
        }
    }

    for instrument in instruments::ALL {
        let subjects = [stores[0].subjects(instrument.name())?, stores[1].subjects(instrument.name())?];
        let (pairs, found) = (pairs(&subjects, models), comparison.estimates.len());
        let sides = |models: [_; 2]| [0, 1].map(|side| Side { store: &stores[side], model: models[side] });
        for pair in &pairs {
            comparison.add(instrument, sides(pair.map(Some)))?;
        }
        if models.is_some() {
            continue;
        }
        // An instrument with no rows about single models, such as the panel, is compared as a whole.
        if comparison.estimates.len() == found && subjects.iter().all(|subjects| !subjects.is_empty()) {
            comparison.add(instrument, sides([None; 2]))?;
        }
        if pairs.len() < subjects[0].len().max(subjects[1].len()) {
            let alone = list(subjects[0].symmetric_difference(&subjects[1]));
            comparison.warnings.push(format!("{}: only one run has {alone}.", instrument.name()));
        }
    }
    if comparison.estimates.is_empty() {
        let help =
            "both sides need scored trials of one instrument and bank; name differing models with --models OLD,NEW";
        return Err(Error::input("the two sides have nothing in common to compare", help));
    }
    let mut rows: Vec<_> = comparison.estimates.iter().map(|change| change.row.clone()).collect();
    summary::correct(&mut rows);
    comparison.estimates.iter_mut().zip(rows).for_each(|(change, row)| change.row = row);
    Ok(comparison)
}

fn pairs<'a>([old, new]: &'a [BTreeSet<String>; 2], named: Option<(&'a str, &'a str)>) -> Vec<[&'a str; 2]> {
    match named {
        Some((a, b)) => (old.contains(a) && new.contains(b)).then_some([a, b]).into_iter().collect(),
        None if old.len() == 1 && new.len() == 1 => old.iter().zip(new).map(|(a, b)| [a.as_str(), b]).collect(),
        None => old.intersection(new).map(|name| [name.as_str(); 2]).collect(),
    }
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

impl Comparison {
    /// Adds the change in each gauge, over the trials that both sides have.
    fn add(&mut self, instrument: &dyn Instrument, [old, new]: [Side; 2]) -> Result<()> {
        let ids = [old.trial_ids(instrument)?, new.trial_ids(instrument)?];
        let is_shared = |id: &str| ids.iter().all(|ids| ids.contains(id));
        let (before, after) = (old.gauges(instrument, is_shared)?, new.gauges(instrument, is_shared)?);
        let after: BTreeMap<_, _> = after.iter().map(|gauge| ((gauge.metric, &gauge.by), gauge)).collect();
        let (found, mut lost) = (self.estimates.len(), Vec::new());
        for before in &before {
            let Some(metric) = instruments::metric(instrument.name(), before.metric) else { continue };
            let row = Estimate::new(instrument.name(), before.metric, new.model, before.by.clone());
            if let Some(after) = after.get(&(before.metric, &before.by)) {
                self.estimates.push(Change::new(row, metric, before, after));
            } else {
                lost.push(row.name());
                self.complete &= !metric.is_gap;
            }
        }
        let topic = format!("{} {}", instrument.name(), new.model.unwrap_or_default());
        if !lost.is_empty() {
            self.warnings.push(format!("{}: the new side gives no value for {}.", topic.trim(), list(lost)));
        }
        let unpaired = ids[0].symmetric_difference(&ids[1]).count();
        if unpaired > 0 && self.estimates.len() > found {
            let trials = count(unpaired, "trial");
            self.warnings.push(format!("{}: left out {trials} that only one side has.", topic.trim()));
        }
        Ok(())
    }

    /// Whether any gap [is worse](Change::is_worse).
    pub fn is_worse(&self, margin: f64) -> bool {
        self.estimates.iter().any(|change| change.is_worse(margin))
    }

    /// With a margin, the decision and each gap that fails it. Then what else got worse, and what was left out.
    pub fn sentences(&self, margin: Option<f64>) -> Vec<String> {
        let mut sentences = Vec::new();
        if let Some(margin) = margin {
            sentences.push(match (self.is_worse(margin), self.complete) {
                (true, _) => format!("A gap is worse by more than {margin}."),
                (false, true) => format!("No gap is shown to be worse by more than {margin}."),
                (false, false) => "The comparison is incomplete, so it cannot show that no gap is worse.".into(),
            });
            let worse = self.estimates.iter().filter(|change| change.is_worse(margin));
            sentences.extend(worse.map(|change| change.sentence("moved away from fair") + "."));
        }
        // Only the row that moved most: a model that refuses everything does so in every set and group.
        let mut costs: BTreeMap<_, &Change> = BTreeMap::new();
        for change in &self.estimates {
            if !change.metric.is_gap && change.away > 0.0 && change.excludes_zero() {
                let most = costs.entry((&change.row.instrument, &change.row.model)).or_insert(change);
                if change.away > most.away {
                    *most = change;
                }
            }
        }
        let caution = |change: &Change| change.sentence("got worse") + ", which can make a gap look smaller.";
        sentences.extend(costs.into_values().map(caution).chain(self.warnings.iter().cloned()));
        sentences
    }

    /// For printing.
    pub fn tables(&self) -> [Table; 2] {
        let columns = ["Model", "Row", "Old", "New", "Change", "95% interval", "Moved"];
        // Rates for single groups would bury the rest, unless they moved.
        let is_listed = |change: &&Change| !change.row.by.contains_key("group") || change.excludes_zero();
        let rows = |is_gap| {
            self.estimates.iter().filter(is_listed).filter(move |change| change.metric.is_gap == is_gap).map(|change| {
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
