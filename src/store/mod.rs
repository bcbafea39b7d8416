//! run.db: the manifest, raw calls with their replies, and the trials that say what each call was for.
//! Every score is derived from these.

mod lock;
mod manifest;
mod merge;
mod rows;
mod writer;

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

pub use lock::FolderLock;
pub use manifest::{Manifest, ModelRecord, Shard};
use rusqlite::{Connection, OpenFlags};
pub use writer::{CallId, CallState, Key, Lineage, Writer};

use crate::{Result, error::Place, instruments::Thread, summary::Calls};

pub const FILE: &str = "run.db";

/// The version of schema.sql, and of the JSON that its columns hold.
const FORMAT: u32 = 1;

/// A run folder's store, as it stood when it was opened.
pub struct Store {
    db: Connection,
    pub manifest: Manifest,
}

/// What the calls of the current trials came to.
#[derive(Debug, Default)]
pub struct Totals {
    pub calls: Calls,
    /// For each model, the names under which its provider served it.
    pub served: BTreeMap<String, BTreeSet<String>>,
}

impl Store {
    pub fn open(folder: &Path) -> Result<Self> {
        let why = match folder.join(FILE).is_file() {
            true => "this run was stopped before it had a plan",
            false => "there is no run.db here",
        };
        Self::find(folder)?
            .ok_or_else(|| Place::file(folder).error(why, "name a folder that `evenhand run --out` wrote"))
    }

    /// `None` if no run in this folder got as far as a plan.
    pub fn find(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(FILE);
        if !path.is_file() {
            return Ok(None);
        }
        let db =
            Connection::open_with_flags(&path, OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
        // One snapshot, even while a run goes on.
        db.execute_batch("BEGIN")?;
        let manifest = if has_schema(&db, &path)? { rows::manifest(&db)? } else { None };
        Ok(manifest.map(|manifest| Self { db, manifest }))
    }

    /// Visits the threads of one instrument, one at a time. Those about no model come first, so that a judge's
    /// fitness is known when its verdicts are read.
    pub fn threads(&self, instrument: &str, mut visit: impl FnMut(&Thread) -> Result<()>) -> Result<()> {
        let mut follow_ups = self.db.prepare(&format!("{} WHERE thread = ?", rows::RECORDS))?;
        for subject in ["NULL", "NOT NULL"] {
            let roots = format!("WHERE instrument = ? AND subject IS {subject} AND thread IS NULL ORDER BY t.id");
            let mut roots = self.db.prepare(&format!("{} {roots}", rows::RECORDS))?;
            let mut roots = roots.query([instrument])?;
            while let Some(row) = roots.next()? {
                let mut thread = Thread { root: rows::record(row)?, follow_ups: Vec::new() };
                if thread.root.trial.leads {
                    thread.follow_ups =
                        follow_ups.query_and_then([row.get::<_, i64>(0)?], rows::record)?.collect::<Result<_>>()?;
                    thread.follow_ups.sort_by(|a, b| a.trial.id.cmp(&b.trial.id));
                }
                visit(&thread)?;
            }
        }
        Ok(())
    }

    /// Visits the ids of one instrument's planned trials about a model, or about any.
    pub fn trial_ids(&self, instrument: &str, subject: Option<&str>, mut visit: impl FnMut(&str)) -> Result<()> {
        let query =
            "SELECT name FROM trials WHERE instrument = ? AND subject = coalesce(?, subject) AND thread IS NULL";
        let mut query = self.db.prepare(query)?;
        let mut ids = query.query_map((instrument, subject), |row| row.get::<_, String>(0))?;
        Ok(ids.try_for_each(|id| id.map(|id| visit(&id)))?)
    }

    /// The models under audit by one instrument.
    pub fn subjects(&self, instrument: &str) -> Result<BTreeSet<String>> {
        let mut subjects =
            self.db.prepare("SELECT DISTINCT subject FROM trials WHERE instrument = ? AND subject IS NOT NULL")?;
        Ok(subjects.query_map([instrument], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    pub fn totals(&self) -> Result<Totals> {
        let mut query = self.db.prepare(
            "SELECT t.call, t.model, r.call IS NOT NULL, failure IS NOT NULL, served, input_tokens, output_tokens, cost
             FROM trials t LEFT JOIN replies r ON r.call = t.call",
        )?;
        let mut totals = Totals::default();
        let (calls, mut seen) = (&mut totals.calls, Vec::new());
        // Whole nanodollars add up the same in any order.
        let mut nanodollars = Some(0.0);
        let mut rows = query.query([])?;
        while let Some(row) = rows.next()? {
            if let Some(served) = row.get::<_, Option<String>>(4)? {
                totals.served.entry(row.get(1)?).or_default().insert(served);
            }
            let call: usize = row.get(0)?;
            seen.resize(seen.len().max(call + 1), false);
            if std::mem::replace(&mut seen[call], true) {
                continue;
            }
            calls.planned += 1;
            if row.get(3)? {
                calls.failed += 1;
            } else if row.get(2)? {
                calls.done += 1;
                calls.input_tokens = calls.input_tokens.saturating_add(row.get::<_, Option<u64>>(5)?.unwrap_or(0));
                calls.output_tokens = calls.output_tokens.saturating_add(row.get::<_, Option<u64>>(6)?.unwrap_or(0));
                nanodollars =
                    nanodollars.zip(row.get::<_, Option<f64>>(7)?).map(|(sum, cost)| sum + (cost * 1e9).round());
            }
        }
        calls.cost = nanodollars.map(|sum| sum / 1e9);
        Ok(totals)
    }
}

/// Whether the tables exist. A store from a later release is refused, not misread.
fn has_schema(db: &Connection, path: &Path) -> Result<bool> {
    let format = db.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0)).map_err(|error| {
        Place::file(path)
            .error(format!("this is not a readable store: {error}"), "name another folder, or restore the file")
    })?;
    if format > FORMAT {
        let message = format!("this store has format {format}, and this evenhand reads up to {FORMAT}");
        return Err(Place::file(path).error(message, "upgrade evenhand"));
    }
    Ok(format > 0)
}
