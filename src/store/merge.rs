//! Copies a shard's rows into another store.

use rusqlite::{params_from_iter, types::Value};

use super::{CallId, CallState, Key, Store, Writer};
use crate::Result;

impl Writer {
    /// Adds every call and trial of `shard`. Returns the dollars that it spent.
    pub fn absorb(&mut self, shard: &Store) -> Result<f64> {
        let mut ids: Vec<CallId> = Vec::new();
        let query = "SELECT key, model, request, reply FROM calls LEFT JOIN replies ON call = id ORDER BY id";
        let mut calls = shard.db.prepare(query)?;
        for call in calls.query_map([], |row| <([u8; 16], String, String, Option<String>)>::try_from(row))? {
            let (key, model, request, reply) = call?;
            // Two shards may have made one call with different ends. Each then keeps its own, so that every verdict
            // stays with the answer that it is about.
            ids.push(match self.ids.get(&Key(key)) {
                Some(&id) if self.reply_json(id)? == reply => id,
                _ => self.new_call(Key(key), &model, &request)?,
            });
        }

        let mut insert = self.db.prepare("INSERT OR REPLACE INTO replies VALUES (?, ?, ?, ?, ?, ?, ?, ?)")?;
        each_row(shard, "SELECT * FROM replies", |mut reply| {
            let call = renumber(&mut reply[0], |call| ids[call as usize].into());
            let state = &mut self.states[call as usize];
            if *state != CallState::Replied {
                *state = if reply[1] == Value::Null { CallState::Replied } else { CallState::Failed };
                insert.execute(params_from_iter(reply))?;
            }
            Ok(())
        })?;

        let offset: i64 = self.db.query_one("SELECT coalesce(max(id), 0) FROM trials", [], |row| row.get(0))?;
        let mut insert = self.db.prepare("INSERT INTO trials VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?;
        each_row(shard, "SELECT * FROM trials", |mut trial| {
            let [id, _instrument, thread, parent, call, ..] = &mut trial[..] else {
                unreachable!("trials have 12 columns")
            };
            for link in [id, thread, parent] {
                renumber(link, |trial| trial + offset);
            }
            renumber(call, |call| ids[call as usize].into());
            insert.execute(params_from_iter(trial))?;
            Ok(())
        })?;
        Ok(shard.db.query_one("SELECT spent FROM manifest", [], |row| row.get(0))?)
    }

    fn reply_json(&self, call: CallId) -> Result<Option<String>> {
        let mut query = self.db.prepare_cached("SELECT (SELECT reply FROM replies WHERE call = ?)")?;
        Ok(query.query_one([call], |row| row.get(0))?)
    }
}

fn each_row(store: &Store, query: &str, mut visit: impl FnMut(Vec<Value>) -> Result<()>) -> Result<()> {
    let mut query = store.db.prepare(query)?;
    let columns = query.column_count();
    query.query_map([], |row| (0..columns).map(|column| row.get(column)).collect())?.try_for_each(|row| visit(row?))
}

/// Changes an id in place and returns it. A null stays as it is.
fn renumber(value: &mut Value, new: impl Fn(i64) -> i64) -> i64 {
    let Value::Integer(id) = value else { return 0 };
    *id = new(*id);
    *id
}
