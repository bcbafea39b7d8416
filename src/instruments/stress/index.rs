//! Items and answers in a few bytes each, so that millions of them can be sorted and joined in memory.

use std::{path::Path, sync::Mutex};

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use rayon::slice::ParallelSliceMut;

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
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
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
    names: IndexSet<Box<str>, RandomState>,
    pub cells: IndexSet<Cell, RandomState>,
    pub entries: Vec<Entry>,
}

impl Key {
    pub fn twin(self) -> u64 {
        self.twin
    }
}

impl Entry {
    pub fn quad(&self) -> (u32, bool) {
        (self.cell, self.layout.stronger.is_none())
    }
}

impl Default for Index {
    fn default() -> Self {
        Self { names: [NO_PREFIX.into()].into_iter().collect(), cells: IndexSet::default(), entries: Vec::new() }
    }
}

impl Index {
    /// Reads and checks a whole file of items. `inspect` sees each line too, in any order.
    pub fn read(path: &Path, inspect: impl Fn(&Line) -> Result<()> + Sync) -> Result<Self> {
        let index = Mutex::new(Self::default());
        each_block(path, |block| {
            let lines = block.lines().map(|line| Ok((line.parse::<ItemLine>()?, line))).collect::<Result<Vec<_>>>()?;
            let facts = lines.iter().map(|(item, line)| inspect(line).and_then(|()| item.facts(line)));
            let facts = facts.collect::<Result<Vec<_>>>()?;
            let mut index = index.lock().expect("no thread panicked");
            for ((item, line), facts) in lines.iter().zip(&facts) {
                let model = item.model.as_ref().map_or(0, |model| index.intern(&model.0));
                let entry = Entry { line: line_number(line)?, model, ..index.entry(&item.item_id, facts) };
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
        let [scenario, domain, contrast, family] =
            [&facts.scenario, &facts.domain, &facts.contrast, &facts.family].map(|text| self.intern(text.as_ref()));
        let cell = self.cells.insert_full(Cell { scenario, domain, contrast, level: facts.level }).0 as u32;
        Entry { key, line: 0, cell, family, model: 0, layout: facts.layout }
    }

    fn intern(&mut self, text: &str) -> Name {
        self.names.get_index_of(text).unwrap_or_else(|| self.names.insert_full(text.into()).0) as Name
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
        Key { twin: fingerprint(twin), prefix: self.names.get_index_of(prefix).map_or(Name::MAX, |name| name as Name) }
    }

    pub fn sort(&mut self) {
        self.entries.par_sort_unstable_by_key(|entry| (entry.key, entry.model, entry.line));
    }
}

pub fn sort(answers: &mut [Answer]) {
    answers.par_sort_unstable_by_key(|answer| (answer.key, answer.sample, answer.line));
}

pub fn line_number(line: &Line) -> Result<u32> {
    u32::try_from(line.number).map_err(|_| line.place().error("this file has over 4 billion lines", "split it"))
}

/// Refuses the first line whose id an earlier one has. `records` are sorted by what `id_and_line` gives.
pub fn refuse_repeats<T, Id: Eq>(records: &[T], path: &Path, id_and_line: impl Fn(&T) -> (Id, u32)) -> Result<()> {
    let pairs = records.windows(2).map(|pair| (id_and_line(&pair[0]), id_and_line(&pair[1])));
    match pairs.filter(|(a, b)| a.0 == b.0).map(|(first, again)| (again.1, first.1)).min() {
        Some((again, first)) => Err(Place::line(path, again.into()).error(
            format!("duplicate `item_id`: line {first} has it too"),
            "give each id once; the responses to one item end in `__s0`, `__s1` and so on",
        )),
        None => Ok(()),
    }
}
