//! A sparse matrix built for look-ups without branches: each row is a small cuckoo hash table.

use polyseme_util::Ragged;

use crate::counts::PairCount;
use crate::matrix::{LANES, Lanes};

/// A column in the high half and the bits of its value in the low half.
type Slot = u64;

const EMPTY_SLOT: Slot = u64::MAX << 32;

#[inline(always)]
fn compute_hashes(column: u32) -> [u32; 2] {
    let mixed = (u64::from(column) + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mixed = (mixed ^ mixed >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93);
    [(mixed >> 32) as u32, (mixed >> 8) as u32]
}

/// Columns to be looked up in many rows.
#[derive(Default)]
pub struct Columns {
    /// Padded to whole vectors.
    ids: Vec<u32>,
    hashes: Vec<[u32; 2]>,
    /// Each column's two candidate slots in the most recently gathered row.
    loaded_slots: [Vec<Slot>; 2],
}

impl Columns {
    #[inline(always)]
    pub fn set(&mut self, ids: impl Iterator<Item = u32>) {
        self.ids.clear();
        self.ids.extend(ids);
        self.hashes.clear();
        self.hashes.extend(self.ids.iter().map(|&id| compute_hashes(id)));
        self.ids.resize(self.ids.len().next_multiple_of(LANES), 0);
        for loaded_slots in &mut self.loaded_slots {
            loaded_slots.clear();
            loaded_slots.resize(self.ids.len(), EMPTY_SLOT);
        }
    }
}

pub struct PairTable {
    /// The length of each row is a power of two.
    rows: Ragged<Slot>,
}

impl PairTable {
    /// `cells` are sorted and without repeats; their source is the row.
    pub fn new(row_count: usize, mut cells: &[PairCount]) -> Self {
        let (mut rows, mut slots) = (Ragged::default(), Vec::new());
        for row in 0..row_count as u32 {
            let len = cells.iter().take_while(|cell| cell.source == row).count();
            let mut size = (2 * len).next_power_of_two();
            loop {
                slots.clear();
                slots.resize(size, EMPTY_SLOT);
                if cells[..len].iter().all(|cell| insert(&mut slots, cell)) {
                    break;
                }
                size *= 2;
            }
            rows.push(slots.iter().copied());
            cells = &cells[len..];
        }
        Self { rows }
    }

    /// Writes the row's value in each of `columns` to `output`, with zero for an absent entry.
    #[inline(always)]
    pub fn gather_row(&self, row: u32, columns: &mut Columns, output: &mut [Lanes]) {
        let slots = &self.rows[row as usize];
        assert!(!slots.is_empty());
        // In one loop with the loads, the comparisons would become unpredictable branches.
        let [first, second] = &mut columns.loaded_slots;
        for ((first, second), hashes) in first.iter_mut().zip(&mut *second).zip(&columns.hashes) {
            *first = slots[hashes[0] as usize & (slots.len() - 1)];
            *second = slots[hashes[1] as usize & (slots.len() - 1)];
        }
        let loaded_slots = first.as_chunks::<LANES>().0.iter().zip(second.as_chunks::<LANES>().0);
        for ((output, ids), (first, second)) in
            output.iter_mut().zip(columns.ids.as_chunks::<LANES>().0).zip(loaded_slots)
        {
            *output = Lanes::from_fn(|lane| {
                let bits =
                    |slot: Slot| if (slot >> 32) as u32 == ids[lane] { slot as u32 } else { 0 };
                f32::from_bits(bits(first[lane]) | bits(second[lane]))
            });
        }
    }
}

/// Returns false, with one entry dropped, if the eviction chain is too long.
fn insert(slots: &mut [Slot], cell: &PairCount) -> bool {
    let mut pending = u64::from(cell.target) << 32 | u64::from(cell.count.to_bits());
    let mut evicted_from = usize::MAX;
    for _ in 0..64 {
        let candidates =
            compute_hashes((pending >> 32) as u32).map(|hash| hash as usize & (slots.len() - 1));
        let slot_index = if candidates[0] == evicted_from { candidates[1] } else { candidates[0] };
        pending = std::mem::replace(&mut slots[slot_index], pending);
        if pending == EMPTY_SLOT {
            return true;
        }
        evicted_from = slot_index;
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_cell_is_found_and_no_other() {
        let value = |row: u32, column: u32| match row > 0 && column.is_multiple_of(row * row) {
            true => (row + column) as f32,
            false => 0.0,
        };
        let cells: Vec<_> = (0..60)
            .flat_map(|source| (0..3000).map(move |target| (source, target)))
            .map(|(source, target)| PairCount { source, target, count: value(source, target) })
            .filter(|cell| cell.count > 0.0)
            .collect();
        let table = PairTable::new(60, &cells);
        let mut columns = Columns::default();
        columns.set(0..3000);
        let mut loaded_slots = vec![Lanes([f32::NAN; LANES]); 3000usize.div_ceil(LANES)];
        for row in 0..60 {
            table.gather_row(row, &mut columns, &mut loaded_slots);
            let expected = (0..3000).map(|column| value(row, column)).chain([0.0; 8]);
            assert!(loaded_slots.iter().flat_map(|lanes| lanes.0).eq(expected));
        }
    }
}
