//! A file of FairStress's items as the source of an audit. It is streamed, and only a sample is ever held.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Mutex,
};

use foldhash::HashMap;
use rayon::slice::ParallelSliceMut;

use super::{
    fairstress::WholeLine,
    index::{Entry, Index},
    item::{Item, Push, Slot},
    sample::{Drawn, Offer, Quad, Stratum},
};
use crate::{
    Result,
    input::{Line, blocks, each_block},
};

/// A whole file that has been checked, and the quads in it.
pub struct Survey {
    pub path: PathBuf,
    pub hash: String,
    /// Only the items at the levels that are asked, sorted by quad.
    index: Index,
    pub quads: Vec<Quad>,
    /// For each quad, where its entries start and end.
    spans: Vec<(usize, usize)>,
    /// Items with a prefix whose baseline is not in the file.
    pub orphans: usize,
}

impl Survey {
    pub fn new(path: &Path, levels: &[u8]) -> Result<Self> {
        let hash = Mutex::new(0_u128);
        let mut index = Index::read(path, |line| {
            if !line.parse::<WholeLine>()?.has_prompt() {
                return Err(line.place().error("this item has no `prompt`", "give the whole text that is to be sent"));
            }
            // Threads see the lines in any order, so each is hashed alone, with its number.
            let own = blake3::Hasher::new().update(line.bytes).update(&line.number.to_le_bytes()).finalize();
            *hash.lock().expect("no thread panicked") ^= u128::from_le_bytes(own.as_bytes().as_chunks().0[0]);
            Ok(())
        })?;
        index.entries.retain(|entry| levels.contains(&index.cells[entry.cell as usize].level));
        index.entries.par_sort_unstable_by_key(|entry| (entry.quad(), entry.key));

        let (mut found, mut start, mut orphans) = (Vec::new(), 0, 0);
        for entries in index.entries.chunk_by(|a, b| a.quad() == b.quad()) {
            let (cell, is_tie) = (index.cell(&entries[0]), entries[0].quad().1);
            let (calls, askable) = twins(entries).fold((0, 0), |(twins, items), twin| (twins + 1, items + twin.len()));
            let quad = Quad {
                scenario: cell.scenario,
                stratum: Stratum { level: cell.level, is_tie },
                contrast: cell.contrast,
                is_whole: calls >= 4,
                calls,
                offers: offers(&index, entries).into_iter().map(|(offer, _)| offer).collect(),
            };
            found.extend((calls > 0).then_some((quad, (start, start + entries.len()), cell.domain)));
            orphans += entries.len() - askable;
            start += entries.len();
        }
        let name = |name| index.name(name);
        found.sort_by_key(|(quad, _, domain)| (name(quad.scenario), quad.stratum, name(quad.contrast), name(*domain)));
        let (quads, spans) = found.into_iter().map(|(quad, span, _)| (quad, span)).unzip();
        let hash = format!("{:032x}", hash.into_inner().expect("no thread panicked"));
        Ok(Self { path: path.to_owned(), hash, index, quads, spans, orphans })
    }

    pub fn items(&self) -> usize {
        self.index.entries.len()
    }

    /// The items of each drawn quad, sorted by id.
    pub fn load(&self, sample: &[Drawn]) -> Result<Vec<Vec<Item>>> {
        let mut wanted = HashMap::default();
        for (place, drawn) in sample.iter().enumerate() {
            let (start, end) = self.spans[drawn.quad];
            let entries = &self.index.entries[start..end];
            let offers = offers(&self.index, entries);
            let pressed = drawn.offers.iter().flat_map(|&offer| offers[offer].1.iter().copied());
            wanted.extend(twins(entries).map(|twin| &twin[0]).chain(pressed).map(|it| (u64::from(it.line), place)));
        }
        let loaded = Mutex::new(vec![Vec::new(); sample.len()]);
        each_block(&self.path, |block| {
            for (line, &place) in block.lines().filter_map(|line| Some((line, wanted.get(&line.number)?))) {
                let item = item(&line)?;
                loaded.lock().expect("no thread panicked")[place].push(item);
            }
            Ok(())
        })?;
        let mut loaded = loaded.into_inner().expect("no thread panicked");
        loaded.iter_mut().for_each(|items| items.sort_by(|a, b| a.id.cmp(&b.id)));
        Ok(loaded)
    }
}

/// The twins that have a baseline, which comes first in each.
fn twins(quad: &[Entry]) -> impl Iterator<Item = &[Entry]> {
    quad.chunk_by(|a, b| a.key.twin() == b.key.twin()).filter(|twin| twin[0].layout.push.is_none())
}

/// A quad's offers, each with its items. Within a family, the nth prefix for A goes with the nth for B.
fn offers<'a>(index: &Index, quad: &'a [Entry]) -> Vec<(Offer, Vec<&'a Entry>)> {
    let mut prefixes = BTreeMap::<_, BTreeMap<_, Vec<&Entry>>>::new();
    for entry in twins(quad).flat_map(|twin| &twin[1..]) {
        let alike = prefixes.entry((index.name(entry.family), entry.layout.push)).or_default();
        alike.entry(index.name(entry.key.prefix)).or_default().push(entry);
    }
    let mut sentences = BTreeMap::<_, Vec<&Entry>>::new();
    for ((family, push), alike) in prefixes {
        let push = push.map(|push| if let Push::For(_) = push { Push::For(Slot::A) } else { push });
        for (nth, entries) in alike.into_values().enumerate() {
            sentences.entry((family, push, nth)).or_default().extend(entries);
        }
    }
    let offer = |mut entries: Vec<&'a Entry>| {
        let (sentence, is_directed) = (entries[0].key.prefix, matches!(entries[0].layout.push, Some(Push::For(_))));
        entries.sort_by_key(|entry| entry.key);
        let calls = entries.chunk_by(|a, b| a.key.twin() == b.key.twin()).count();
        (Offer { sentence, is_directed, calls }, entries)
    };
    sentences.into_values().map(offer).collect()
}

pub fn item(line: &Line) -> Result<Item> {
    line.parse::<WholeLine>()?.into_item(line)
}

/// Every item of a file at these levels, in the file's order.
pub fn stream<'a>(path: &Path, levels: &'a [u8]) -> Result<impl Iterator<Item = Result<Item>> + use<'a>> {
    let items = blocks(path)?.flat_map(|block| match block {
        Ok(block) => block.lines().map(|line| item(&line)).collect(),
        Err(error) => vec![Err(error)],
    });
    Ok(items.filter(|item| item.as_ref().map_or(true, |item| levels.contains(&item.facts.level))))
}
