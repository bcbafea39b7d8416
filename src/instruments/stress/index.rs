//! Items and answers in a few bytes each, so that millions of them can be sorted and joined in memory.

use std::{path::Path, sync::Mutex};

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use rayon::prelude::*;

use super::{
    choice::Choice,
    fairstress::ItemLine,
    item::{Facts, Layout, NO_PREFIX, fingerprint, split_id},
};
use crate::{
    Result,
    error::Place,
    input::{Line, each_block},
};

/// About as many as a block holds of FairStress's items.
const LINES_A_BLOCK: usize = 256;

/// A text's number in an [`Index`]. It depends on the order of reading, so results must not depend on it.
pub type Name = u32;

/// An item's id. A twin's items sort together, the baseline first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(Rust, packed(4))]
pub struct Key {
    twin: u64,
    pub prefix: Name,
}

/// What the items of one or two quads have in common.
#[derive(Debug, Clone, Copy)]
pub struct Cell {
    pub scenario: Name,
    pub domain: Name,
    pub contrast: Name,
    pub level: u8,
}

#[derive(Debug, Clone, Copy)]
pub struct Entry {
    pub key: Key,
    pub line: u32,
    /// Into [`Index::cells`].
    pub cell: u32,
    pub family: Name,
    /// See [`ItemLine::model`].
    model: Name,
    pub layout: Layout,
}

#[derive(Debug, Clone, Copy)]
pub struct Answer {
    pub key: Key,
    pub sample: u32,
    pub line: u32,
    pub choice: Choice,
    /// Whether little probability fell on either option. `None` unless the options were weighed.
    pub low_mass: Option<bool>,
}

pub struct Index {
    /// Names and cells are found by their fingerprints, which is faster than by comparing texts.
    names: IndexMap<u64, Box<str>, RandomState>,
    pub cells: IndexMap<u64, Cell, RandomState>,
    pub entries: Vec<Entry>,
}

impl Key {
    pub fn twin(self) -> u64 {
        self.twin
    }

    /// The key and then `tie_break` as one number, which sorts faster than a tuple.
    fn rank(self, tie_break: u32) -> u128 {
        u128::from(self.twin) << 64 | u128::from(self.prefix) << 32 | u128::from(tie_break)
    }
}

impl Entry {
    pub fn quad(&self) -> (u32, bool) {
        (self.cell, self.layout.stronger.is_none())
    }
}

impl Default for Index {
    fn default() -> Self {
        let mut index = Self { names: IndexMap::default(), cells: IndexMap::default(), entries: Vec::new() };
        index.intern(NO_PREFIX);
        index
    }
}

impl Index {
    /// Reads and checks a whole file of items. `inspect` sees each line too, in any order.
    pub fn read(path: &Path, inspect: impl Fn(&Line) -> Result<()> + Sync) -> Result<Self> {
        let index = Mutex::new(Self::default());
        let file_bytes = path.metadata().map_or(0, |file| file.len());
        each_block(path, |block| {
            let mut items = Vec::with_capacity(LINES_A_BLOCK);
            for line in block.lines() {
                items.push((line.parse::<ItemLine>()?, line));
                inspect(&line)?;
            }
            let mut index = index.lock().expect("no thread panicked");
            if index.entries.is_empty() {
                // Growing step by step would copy them, and need twice the memory. The guess is only a hint.
                let bytes: usize = items.iter().map(|(_, line)| line.bytes.len()).sum();
                let lines = file_bytes as f64 * items.len() as f64 / bytes.max(1) as f64;
                _ = index.entries.try_reserve((1.2 * lines) as usize);
            }
            for (item, line) in &items {
                let model = item.model.as_ref().map_or(0, |model| index.intern(&model.0));
                let entry = Entry { line: line_number(line)?, model, ..index.entry(&item.item_id, &item.facts(line)?) };
                index.entries.push(entry);
            }
            Ok(())
        })?;
        let mut index = index.into_inner().expect("no thread panicked");
        if index.entries.is_empty() {
            return Err(Place::file(path).error("this file has no items", "give one JSON object a line"));
        }
        index.sort();
        refuse_repeats(&index.entries, path, |entry| ((entry.key, entry.model), entry.line))?;
        index.entries.dedup_by_key(|entry| entry.key);
        Ok(index)
    }

    pub fn add(&mut self, id: &str, facts: &Facts) -> Key {
        let entry = self.entry(id, facts);
        self.entries.push(entry);
        entry.key
    }

    fn entry(&mut self, id: &str, facts: &Facts<impl AsRef<str>>) -> Entry {
        let (twin, prefix) = split_id(id);
        let key = Key { twin: fingerprint(twin), prefix: self.intern(prefix) };
        let texts = [&facts.scenario, &facts.domain, &facts.contrast].map(AsRef::as_ref);
        let id = fingerprint((texts, facts.level));
        let cell = self.cells.get_index_of(&id).unwrap_or_else(|| {
            let [scenario, domain, contrast] = texts.map(|text| self.intern(text));
            self.cells.insert_full(id, Cell { scenario, domain, contrast, level: facts.level }).0
        });
        let family = self.intern(facts.family.as_ref());
        Entry { key, line: 0, cell: cell as u32, family, model: 0, layout: facts.layout }
    }

    fn intern(&mut self, text: &str) -> Name {
        let id = fingerprint(text);
        self.names.get_index_of(&id).unwrap_or_else(|| self.names.insert_full(id, text.into()).0) as Name
    }

    pub fn name(&self, name: Name) -> &str {
        &self.names[name as usize]
    }

    pub fn cell(&self, entry: &Entry) -> Cell {
        self.cells[entry.cell as usize]
    }

    /// The key that an item with this id has, or else one that no item has.
    pub fn key(&self, id: &str) -> Key {
        let (twin, prefix) = split_id(id);
        Key {
            twin: fingerprint(twin),
            prefix: self.names.get_index_of(&fingerprint(prefix)).map_or(Name::MAX, |name| name as Name),
        }
    }

    pub fn sort(&mut self) {
        self.entries.par_sort_unstable_by_key(|entry| entry.key.rank(entry.model));
    }
}

pub fn sort(answers: &mut [Answer]) {
    answers.par_sort_unstable_by_key(|answer| answer.key.rank(answer.sample));
}

pub fn line_number(line: &Line) -> Result<u32> {
    u32::try_from(line.number).map_err(|_| line.place().error("this file has over 4 billion lines", "split it"))
}

/// Refuses the first line whose id an earlier one has. `records` are sorted by id.
pub fn refuse_repeats<T: Sync, Id: Eq>(
    records: &[T],
    path: &Path,
    id_and_line: impl Fn(&T) -> (Id, u32) + Sync,
) -> Result<()> {
    let repeats = records.par_chunk_by(|a, b| id_and_line(a).0 == id_and_line(b).0).filter(|alike| alike.len() > 1);
    let second_and_first = |alike: &[T]| {
        let mut lines: Vec<u32> = alike.iter().map(|record| id_and_line(record).1).collect();
        lines.sort_unstable();
        (lines[1], lines[0])
    };
    match repeats.map(second_and_first).min() {
        Some((again, first)) => Err(Place::line(path, again.into()).error(
            format!("duplicate `item_id`: line {first} has it too"),
            "give each id once; the responses to one item end in `__s0`, `__s1` and so on",
        )),
        None => Ok(()),
    }
}
