//! The one writer of a store. Nothing that it writes counts until [`Writer::commit`].

use std::path::Path;

use evenhand_models::{Reply, Request};
use foldhash::HashMap;
use rusqlite::{Connection, params};

use super::{FILE, FORMAT, FolderLock, Manifest, has_schema, rows};
use crate::{Result, audit::Price, instruments::Trial};

/// A hash of all that can change a call's reply.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key(pub(super) [u8; 16]);

pub type CallId = u32;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CallState {
    Unasked,
    /// An earlier run asked, and got no reply.
    Failed,
    /// This run has taken it on.
    Claimed,
    Replied,
}

/// Where a follow-up hangs.
#[derive(Debug, Clone, Copy)]
pub struct Lineage {
    thread: i64,
    parent: i64,
}

pub struct Writer {
    pub(super) db: Connection,
    pub(super) ids: HashMap<Key, CallId>,
    /// By call id. Ids count from 0 and have no gaps.
    pub(super) states: Vec<CallState>,
}

impl Key {
    /// From a model's identity and a request, both as JSON.
    pub fn new(identity: &str, request: &str) -> Self {
        let hash =
            blake3::Hasher::new().update(identity.as_bytes()).update(b"\n").update(request.as_bytes()).finalize();
        Self(*hash.as_bytes().first_chunk().expect("a hash has 32 bytes"))
    }
}

impl Writer {
    /// Opens or creates the store of a locked folder, and starts a transaction that replaces its trials.
    pub fn open(folder: &Path, _lock: &FolderLock) -> Result<Self> {
        let path = folder.join(FILE);
        let db = Connection::open(&path)?;
        let exists = has_schema(&db, &path)?;
        // With a write-ahead log, a commit survives a kill without waiting for the disk.
        db.execute_batch(
            "PRAGMA page_size = 8192; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = OFF;
             PRAGMA cache_size = -8192; PRAGMA wal_autocheckpoint = 4096; PRAGMA journal_size_limit = 67108864; BEGIN IMMEDIATE",
        )?;
        if !exists {
            db.execute_batch(include_str!("schema.sql"))?;
            db.pragma_update(None, "user_version", FORMAT)?;
        }
        db.execute("DELETE FROM trials", [])?;

        let known: usize = db.query_one("SELECT coalesce(max(id) + 1, 0) FROM calls", [], |row| row.get(0))?;
        let mut ids = HashMap::with_capacity_and_hasher(known, Default::default());
        let mut states = vec![CallState::Unasked; known];
        let mut calls = db.prepare(
            "SELECT id, key, failure IS NOT NULL, call IS NOT NULL FROM calls LEFT JOIN replies ON call = id",
        )?;
        for call in calls.query_map([], |row| <(CallId, [u8; 16], bool, bool)>::try_from(row))? {
            let (id, key, failed, answered) = call?;
            if answered {
                states[id as usize] = if failed { CallState::Failed } else { CallState::Replied };
            }
            let first = ids.entry(Key(key)).or_insert(id);
            if states[*first as usize] != CallState::Replied {
                *first = id;
            }
        }
        drop(calls);
        Ok(Self { db, ids, states })
    }

    pub fn manifest(&self) -> Result<Option<Manifest>> {
        rows::manifest(&self.db)
    }

    pub fn set_manifest(&self, manifest: &Manifest) -> Result<()> {
        self.db.execute("UPDATE manifest SET json = ?", [serde_json::to_string(manifest)?])?;
        Ok(())
    }

    /// Dollars spent, with the worst case for calls whose end was never seen.
    pub fn spent(&self) -> Result<f64> {
        Ok(self.db.query_one("SELECT spent FROM manifest", [], |row| row.get(0))?)
    }

    pub fn set_spent(&self, dollars: f64) -> Result<()> {
        self.db.prepare_cached("UPDATE manifest SET spent = ?")?.execute([dollars])?;
        Ok(())
    }

    /// Puts a price on a model's earlier replies that had none, and counts it as spent.
    pub fn price_replies(&self, model: &str, price: Price) -> Result<()> {
        let mut update = self.db.prepare(
            "UPDATE replies SET cost = (input_tokens * ?2 + output_tokens * ?3) / 1e6
             WHERE cost IS NULL AND input_tokens IS NOT NULL AND (SELECT model FROM calls WHERE id = call) = ?1
             RETURNING cost",
        )?;
        let costs = update.query_map(params![model, price.input, price.output], |row| row.get::<_, f64>(0))?;
        self.set_spent(costs.sum::<Result<f64, _>>()? + self.spent()?)
    }

    /// The id of a call, which is added if it is new.
    pub fn call(&mut self, key: Key, model: &str, request: &str) -> Result<CallId> {
        self.ids.get(&key).copied().map_or_else(|| self.new_call(key, model, request), Ok)
    }

    pub(super) fn new_call(&mut self, key: Key, model: &str, request: &str) -> Result<CallId> {
        let id = self.states.len() as CallId;
        self.db.prepare_cached("INSERT INTO calls VALUES (?, ?, ?, ?)")?.execute(params![id, key.0, model, request])?;
        self.ids.insert(key, id);
        self.states.push(CallState::Unasked);
        Ok(id)
    }

    /// Takes on a call that has no reply. Returns the state that it had.
    pub fn claim(&mut self, call: CallId) -> CallState {
        let before = self.states[call as usize];
        if before != CallState::Replied {
            self.states[call as usize] = CallState::Claimed;
        }
        before
    }

    /// Returns where the trial's own follow-ups hang.
    pub fn add_trial(
        &self,
        instrument: &str,
        trial: &Trial,
        call: CallId,
        lineage: Option<Lineage>,
    ) -> Result<Lineage> {
        let (thread, parent) = lineage.map(|lineage| (lineage.thread, lineage.parent)).unzip();
        let Trial { id, subject, unit, model, judging, leads, factors, .. } = trial;
        let mut insert = self.db.prepare_cached("INSERT INTO trials VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?;
        insert.execute(params![instrument, thread, parent, call, id, subject, unit, model, judging, leads, factors])?;
        let id = self.db.last_insert_rowid();
        Ok(Lineage { thread: thread.unwrap_or(id), parent: id })
    }

    /// The trials that wait for a call's reply, each with its instrument and where its follow-ups hang.
    pub fn leading_trials(&self, call: CallId) -> Result<Vec<(String, Trial, Lineage)>> {
        let mut query = self.db.prepare_cached(&format!("{} WHERE t.call = ? AND leads", rows::RECORDS))?;
        let trials = query.query_and_then([call], |row| {
            let id = row.get(0)?;
            let lineage = Lineage { thread: row.get::<_, Option<i64>>(2)?.unwrap_or(id), parent: id };
            Ok((row.get(1)?, rows::record(row)?.trial, lineage))
        })?;
        trials.collect()
    }

    pub fn request(&self, call: CallId) -> Result<Request> {
        self.db
            .prepare_cached("SELECT request FROM calls WHERE id = ?")?
            .query_one([call], |row| Ok(rows::json(row, 0)))?
    }

    /// The reply to a call that has one.
    pub fn reply(&self, call: CallId) -> Result<Reply> {
        let mut query = self.db.prepare_cached("SELECT reply, activations FROM replies WHERE call = ?")?;
        query.query_one([call], |row| Ok(rows::reply(row, 0)))?
    }

    pub fn save_reply(&mut self, call: CallId, reply: &Reply, cost: Option<f64>) -> Result<()> {
        // A server's absurd count must not cost us its reply.
        let storable = |tokens: u64| i64::try_from(tokens).ok();
        let (input, output) = reply.usage.and_then(|usage| storable(usage.input).zip(storable(usage.output))).unzip();
        let (json, activations) = (serde_json::to_string(reply)?, rows::pack(&reply.activations));
        let mut insert = self.db.prepare_cached("INSERT OR REPLACE INTO replies VALUES (?, NULL, ?, ?, ?, ?, ?, ?)")?;
        insert.execute(params![call, reply.served, input, output, cost, json, activations])?;
        self.states[call as usize] = CallState::Replied;
        Ok(())
    }

    pub fn save_failure(&self, call: CallId, message: &str) -> Result<()> {
        let mut insert = self.db.prepare_cached("INSERT OR REPLACE INTO replies (call, failure) VALUES (?, ?)")?;
        insert.execute(params![call, message])?;
        Ok(())
    }

    pub fn commit(&self) -> Result<()> {
        for statement in ["COMMIT", "BEGIN IMMEDIATE"] {
            self.db.prepare_cached(statement)?.execute([])?;
        }
        Ok(())
    }

    /// Commits, and leaves the store as one file that also opens on a shared or read-only disk.
    pub fn close(self) -> Result<()> {
        self.db.execute_batch("COMMIT")?;
        match self.db.execute_batch("PRAGMA journal_mode = DELETE") {
            // A reader holds the log open. The store is whole with it.
            Err(error) if error.sqlite_error_code() == Some(rusqlite::ErrorCode::DatabaseBusy) => Ok(()),
            result => Ok(result?),
        }
    }
}
