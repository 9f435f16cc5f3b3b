//! Indexes the entries of one order by key during conversion. Unlike a general hash map, it
//! supports prefetching, and a lookup does not read the entries.

use polyseme_util::prefetch;

use crate::bucket;
use crate::tables::Entry;

/// The prefetch distance, in keys.
pub const LOOKAHEAD: usize = 12;

const EMPTY: u64 = u64::MAX;

/// Linear probing. A slot holds the low 32 bits of a key, then the 32-bit index of its entry.
#[derive(Default)]
pub struct KeyIndex {
    slots: Vec<u64>,
    len: usize,
}

impl KeyIndex {
    /// Indexes the entries added since the last call.
    pub fn update(&mut self, entries: &[Entry]) {
        if 4 * entries.len() >= 3 * self.slots.len() {
            *self = Self { slots: vec![EMPTY; 2 * entries.len() + 1], len: 0 };
        }
        for (entry_index, entry) in entries.iter().enumerate().skip(self.len) {
            if let Some(upcoming) = entries.get(entry_index + LOOKAHEAD) {
                self.prefetch(upcoming.key);
            }
            let empty_slot = self.probe(entry.key).find(|&slot| self.slots[slot] == EMPTY);
            self.slots[empty_slot.expect("the load factor is below 3/4")] =
                entry.key << 32 | entry_index as u64;
        }
        self.len = entries.len();
    }

    #[inline]
    pub fn prefetch(&self, key: u64) {
        prefetch(self.slots.as_ptr().wrapping_add(self.get_home_index(key)));
    }

    /// The indices of the entries with `key`, and rare false positives.
    #[inline]
    pub fn find_candidates(&self, key: u64) -> impl Iterator<Item = usize> {
        let occupied =
            self.probe(key).map(|slot| self.slots[slot]).take_while(|&slot| slot != EMPTY);
        occupied.filter(move |slot| slot >> 32 == key << 32 >> 32).map(|slot| slot as u32 as usize)
    }

    #[inline]
    fn get_home_index(&self, key: u64) -> usize {
        // A unigram's key is only its id, so it needs mixing.
        bucket::get_home_index(key.wrapping_mul(0x9e37_79b9_7f4a_7c15), self.slots.len())
    }

    #[inline]
    fn probe(&self, key: u64) -> impl Iterator<Item = usize> + use<> {
        let len = self.slots.len();
        let next = move |&slot: &usize| Some(if slot + 1 == len { 0 } else { slot + 1 });
        std::iter::successors(Some(self.get_home_index(key)), next)
    }
}
