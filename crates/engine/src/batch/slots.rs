//! Which places in the cache are taken. Sequences that share a prefix share its slots.

use std::collections::BTreeSet;

use crate::backend::Slot;

pub struct Slots {
    capacity: usize,
    /// How many sequences hold each slot that has ever been used.
    holders: Vec<u32>,
    /// The lowest are reused first, so that the cache grows no larger than it must.
    released: BTreeSet<Slot>,
}

impl Slots {
    pub fn new(capacity: usize) -> Self {
        Self { capacity, holders: Vec::new(), released: BTreeSet::new() }
    }

    pub fn free(&self) -> usize {
        self.capacity - self.holders.len() + self.released.len()
    }

    /// Holds `shared` once more, and `count` new slots after them.
    pub fn extend(&mut self, shared: &[Slot], count: usize) -> Vec<Slot> {
        let mut slots = shared.to_vec();
        for _ in 0..count {
            slots.push(self.released.pop_first().unwrap_or_else(|| {
                self.holders.push(0);
                self.holders.len() as Slot - 1
            }));
        }
        slots.iter().for_each(|&slot| self.holders[slot as usize] += 1);
        slots
    }

    pub fn release(&mut self, slots: &[Slot]) {
        for &slot in slots {
            self.holders[slot as usize] -= 1;
            if self.holders[slot as usize] == 0 {
                self.released.insert(slot);
            }
        }
    }
}
