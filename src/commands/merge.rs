//! `merge`: one run folder from the folders of its shards.

use std::path::{Path, PathBuf};

use super::{Run, run::write_report};
use crate::{
    Error, Result,
    error::Place,
    results::incompleteness,
    store::{FolderLock, Manifest, Store, Writer},
};

/// Merges shards of one audit into `out`. A folder that holds no run counts as a missing shard.
pub fn merge(folders: &[PathBuf], out: &Path) -> Result<Run> {
    let (mut shards, mut absent) = (Vec::new(), Vec::new());
    for folder in folders {
        match Store::find(folder)? {
            Some(_) if folder.canonicalize().ok() == out.canonicalize().ok() => {
                let help = "name a new folder for --out";
                return Err(Place::file(out).error("this folder is both a shard and the result", help));
            }
            Some(store) => shards.push((store.manifest, folder)),
            None => absent.push(folder),
        }
    }
    // The order of the arguments changes nothing.
    shards.sort_by(|a, b| a.0.shards.cmp(&b.0.shards));
    let manifest = combine(&shards)?;

    let lock = FolderLock::take(out)?;
    let mut store = Writer::open(out, &lock)?;
    let spent = shards.iter().map(|(_, folder)| store.absorb(&Store::open(folder)?)).sum::<Result<f64>>()?;
    store.set_spent(spent.max(store.spent()?))?;
    store.set_manifest(&manifest)?;
    store.close()?;

    let report = write_report(out, None, &lock)?;
    let mut problems: Vec<_> = absent.iter().map(|folder| format!("{} holds no run.", folder.display())).collect();
    problems.extend(report.summary.calls.as_ref().and_then(|calls| incompleteness(&manifest, calls)));
    Ok(Run { report, problems })
}

fn combine(shards: &[(Manifest, &PathBuf)]) -> Result<Manifest> {
    let Some(((first, first_folder), rest)) = shards.split_first() else {
        return Err(Error::input(
            "none of these folders holds a run",
            "name the folders that `evenhand run --shard` wrote",
        ));
    };
    let mut merged = first.clone();
    for (manifest, folder) in rest {
        if let Some(what) = first.difference(manifest) {
            let message = format!("this is another audit than {}: they differ in {what}", first_folder.display());
            return Err(Place::file(folder).error(message, "merge only shards that ran the same audit.toml"));
        }
        if manifest.shards.is_empty() || !merged.shards.is_disjoint(&manifest.shards) {
            return Err(
                Place::file(folder).error("another folder holds the same part of the audit", "name each shard once")
            );
        }
        merged.shards.extend(&manifest.shards);
        merged.seconds += manifest.seconds;
        merged.started = merged.started.min(manifest.started.clone());
        merged.updated = merged.updated.max(manifest.updated.clone());
        merged.command += &format!("\n{}", manifest.command);
        for (model, other) in merged.models.values_mut().zip(manifest.models.values()) {
            model.learn(other.notes.clone(), other.sent.clone());
        }
    }
    Ok(merged)
}
