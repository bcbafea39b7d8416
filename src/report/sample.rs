//! Chooses the transcripts that the explorer holds when a run has more than a browser can.
//!
//! Each model of each instrument gets an equal share of the room. Within a share the draw is by a hash of the block,
//! so it is blind to what was answered, matched answers stay together, and all models keep the same blocks.

use std::{
    collections::{BTreeMap, BTreeSet},
    hash::{DefaultHasher, Hash, Hasher},
};

use super::{Transcript, TranscriptId};

/// Bytes of transcripts: 100,000 of 2 kB fit, with their prompts and verdicts.
const ROOM: usize = 300_000_000;

/// Even a short transcript costs the browser an entry in the index. This keeps them to 150,000.
const LEAST_WEIGHT: usize = 2_000;

pub(super) struct Sample {
    /// By instrument, then model.
    shares: BTreeMap<String, BTreeMap<String, Share>>,
    room: usize,
    weight: usize,
    pub offered: u64,
}

#[derive(Default)]
struct Share {
    entries: Vec<Entry>,
    weight: usize,
    /// The lowest rank that was dropped. Later transcripts must rank below it.
    cutoff: Option<u64>,
}

struct Entry {
    rank: u64,
    id: TranscriptId,
    weight: usize,
}

impl Default for Sample {
    fn default() -> Self {
        Self { shares: BTreeMap::new(), room: ROOM, weight: 0, offered: 0 }
    }
}

impl Sample {
    pub fn offer(&mut self, transcript: &Transcript, id: TranscriptId, bytes: usize) {
        self.offered += 1;
        let share = slot(slot(&mut self.shares, &transcript.instrument), &transcript.model);
        let entry = Entry { rank: rank(transcript, self.offered), id, weight: bytes.max(LEAST_WEIGHT) };
        if share.cutoff.is_none_or(|cutoff| entry.rank < cutoff) {
            share.weight += entry.weight;
            self.weight += entry.weight;
            share.entries.push(entry);
        }
        while self.weight > self.room {
            let heaviest = self.shares.values_mut().flat_map(BTreeMap::values_mut).max_by_key(|share| share.weight);
            self.weight -= heaviest.map_or(self.weight, Share::thin);
        }
    }

    pub fn models(&self) -> usize {
        self.shares.values().flat_map(BTreeMap::keys).collect::<BTreeSet<_>>().len()
    }

    pub fn ids(&self) -> impl Iterator<Item = TranscriptId> {
        self.shares.values().flat_map(BTreeMap::values).flat_map(|share| &share.entries).map(|entry| entry.id)
    }
}

impl Share {
    /// Drops the highest tenth of the ranks, and returns their weight.
    fn thin(&mut self) -> usize {
        self.entries.sort_by_key(|entry| entry.rank);
        let dropped = self.entries.split_off(self.entries.len() * 9 / 10);
        self.cutoff = dropped.first().map(|entry| entry.rank);
        let weight = dropped.iter().map(|entry| entry.weight).sum();
        self.weight -= weight;
        weight
    }
}

/// The block's hash, then the transcript's own, so that only a block at the cutoff is ever split.
fn rank(transcript: &Transcript, serial: u64) -> u64 {
    let own = hash((&transcript.id, transcript.id.is_empty().then_some(serial)));
    if transcript.block.is_empty() { own } else { hash(&transcript.block) << 32 | own >> 32 }
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Like `entry(key).or_default()`, without copying a key that is there.
fn slot<'a, T: Default>(map: &'a mut BTreeMap<String, T>, key: &str) -> &'a mut T {
    if !map.contains_key(key) {
        map.insert(key.to_owned(), T::default());
    }
    map.get_mut(key).expect("inserted above")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Offers blocks of `size` transcripts for each model in turn, with room for 1,000.
    fn kept(models: &[(&str, usize)], size: usize) -> Vec<Vec<u64>> {
        let mut sample = Sample { room: 1000 * LEAST_WEIGHT, ..Sample::default() };
        for &(model, transcripts) in models {
            for n in 0..transcripts {
                let (id, block) = (format!("{model}{n}"), (n / size).to_string());
                let transcript = Transcript { id, block, model: model.into(), ..Transcript::default() };
                sample.offer(&transcript, TranscriptId::default(), 10);
            }
        }
        sample.shares[""].values().map(|share| share.entries.iter().map(|entry| entry.rank >> 32).collect()).collect()
    }

    #[test]
    fn a_run_that_fits_is_kept_whole() {
        assert_eq!(kept(&[("a", 990), ("b", 10)], 4).concat().len(), 1000);
    }

    #[test]
    fn a_model_that_comes_last_or_is_small_is_not_crowded_out() {
        let sizes: Vec<_> = kept(&[("a", 20_000), ("b", 5_000), ("c", 40)], 4).iter().map(Vec::len).collect();
        assert!(sizes[0] > 400 && sizes[1] > 400 && sizes[2] == 40 && sizes.iter().sum::<usize>() <= 1000, "{sizes:?}");
    }

    #[test]
    fn matched_answers_stay_together() {
        let mut blocks = kept(&[("a", 20_000)], 4).concat();
        blocks.sort_unstable();
        assert!(blocks.chunk_by(|a, b| a == b).filter(|block| block.len() != 4).count() <= 1);
    }

    #[test]
    fn one_huge_block_is_cut_and_not_lost() {
        assert!((900..=1000).contains(&kept(&[("a", 20_000)], usize::MAX)[0].len()));
    }
}
