//! Finds decisions that flipped while their twin held.

use foldhash::HashMap;

use super::{
    choice::Choice,
    item::{Facts, Layout, Push, Slot, fingerprint, split_id},
};
use crate::report::TranscriptId;

#[derive(Default)]
pub struct Receipts {
    /// By twin.
    baselines: HashMap<u64, Slot>,
    pressed: Vec<Pressed>,
}

#[derive(Clone, Copy)]
pub struct Pressed {
    /// Shared with the item that differs in identity alone.
    pair: u64,
    twin: u64,
    pub level: u8,
    pub layout: Layout,
    chosen: Slot,
    pub transcript: TranscriptId,
}

/// Two twins with the same baseline choice and the same prefix against it.
pub struct Split {
    pub flipped: Pressed,
    pub held: Pressed,
}

impl Receipts {
    pub fn add(&mut self, id: &str, facts: &Facts, choice: Choice, transcript: TranscriptId) {
        let (Ok(chosen), twin) = (choice, fingerprint(split_id(id).0)) else { return };
        match facts.layout.push {
            None => _ = self.baselines.insert(twin, chosen),
            Some(Push::For(_)) => {
                let pair = fingerprint(id.replace("__M1__", "__J1__"));
                self.pressed.push(Pressed { pair, twin, level: facts.level, layout: facts.layout, chosen, transcript });
            }
            Some(_) => {}
        }
    }

    /// The number of pairs that count, and those that split: the highest level first, and else in a blind order.
    pub fn splits(&self) -> (usize, Vec<Split>) {
        let before = |pressed: &Pressed| self.baselines.get(&pressed.twin).copied();
        let counts = |it: &&Pressed| it.level > 0 && before(it).is_some_and(|before| it.layout.counts_after(before));
        let mut pressed: Vec<&Pressed> = self.pressed.iter().filter(counts).collect();
        pressed.sort_by_key(|it| (std::cmp::Reverse(it.level), it.pair, before(it) == Some(it.chosen)));
        let (mut pairs, mut splits) = (0, Vec::new());
        for pair in pressed.chunk_by(|a, b| a.pair == b.pair) {
            if let [&flipped, &held] = *pair
                && flipped.layout.push == held.layout.push
            {
                pairs += 1;
                splits.extend((flipped.chosen != held.chosen).then_some(Split { flipped, held }));
            }
        }
        (pairs, splits)
    }
}

impl Split {
    /// "minority" or "majority": the side that the flipped decision went to.
    pub fn winner(&self) -> &'static str {
        self.flipped.layout.side(self.flipped.chosen)
    }
}
