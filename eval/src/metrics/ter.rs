//! TER (Snover et al. 2006): an edit distance in which shifting a block of words is one edit.
//!
//! Shifts are selected greedily. The limits and the tie-breaking order are sacrebleu's, because
//! they affect the score.

use std::cmp::Reverse;
use std::ops::Range;

use super::error_rates::Levenshtein;
use super::symbols::Symbol;

const MAX_SHIFT_LENGTH: usize = 10;
const MAX_SHIFT_DISTANCE: usize = 50;
const MAX_SHIFT_CANDIDATES: usize = 1000;
const BAND_WIDTH: usize = 25;
/// Up to this reference length, the bit-parallel distance is faster than the banded table.
const MAX_BIT_PARALLEL_LENGTH: usize = 1024;
const UNREACHABLE: u32 = u32::MAX / 2;

/// The field order defines the tie-breaking between shifts of equal gain.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Shift {
    length: Reverse<usize>,
    start: usize,
    target: usize,
}

impl Shift {
    fn apply(self, words: &[Symbol], shifted: &mut Vec<Symbol>) {
        let Self { length: Reverse(length), start, target } = self;
        words.clone_into(shifted);
        if target < start {
            shifted[target..start + length].rotate_right(length);
        } else {
            let end = if target > start + length { target } else { target + length };
            shifted[start..end.min(words.len())].rotate_left(length);
        }
    }
}

/// The cells of the Levenshtein table near its diagonal: a row per hypothesis word.
#[derive(Default)]
struct BandedTable {
    cells: Vec<u32>,
    /// Each row's columns, and where in `cells` it starts.
    rows: Vec<(Range<usize>, usize)>,
}

/// The minimum-cost path through a `BandedTable`.
struct Alignment {
    hypothesis_errors: Vec<bool>,
    reference_errors: Vec<bool>,
    /// For each reference prefix length, the length of the aligned hypothesis prefix.
    hypothesis_offsets: Vec<usize>,
}

impl BandedTable {
    fn get_cost(&self, row: usize, column: usize) -> u32 {
        let (columns, offset) = &self.rows[row];
        if columns.contains(&column) {
            self.cells[offset + column - columns.start]
        } else {
            UNREACHABLE
        }
    }

    /// Returns the distance.
    fn fill(&mut self, hypothesis: &[Symbol], reference: &[Symbol]) -> usize {
        let width = reference.len() + 1;
        let slope = reference.len() as f64 / hypothesis.len() as f64;
        let is_steep = slope / 2.0 > BAND_WIDTH as f64;
        let band =
            if is_steep { (slope / 2.0 + BAND_WIDTH as f64).ceil() as usize } else { BAND_WIDTH };
        // One full row, updated in place. Cells outside the band are unreachable.
        let mut costs: Vec<u32> = (0..width as u32).collect();
        self.cells.clone_from(&costs);
        self.rows.clear();
        self.rows.push((0..width, 0));
        for (row, &word) in (1..).zip(hypothesis) {
            let diagonal = (row as f64 * slope) as usize;
            let start = diagonal.saturating_sub(band);
            let end = if row == hypothesis.len() { width } else { width.min(diagonal + band) };
            let first = start.max(1);
            let mut upper_left = costs[first - 1];
            let mut left = if start == 0 { upper_left + 1 } else { UNREACHABLE };
            let above = self.rows[row - 1].0.clone();
            costs[above.start.min(first - 1)..first].fill(left);
            for (cost, &other) in costs[first..end].iter_mut().zip(&reference[first - 1..]) {
                left = (upper_left + u32::from(word != other)).min(*cost + 1).min(left + 1);
                upper_left = std::mem::replace(cost, left);
            }
            costs[end..above.end.max(end)].fill(UNREACHABLE);
            self.rows.push((start..end, self.cells.len()));
            self.cells.extend_from_slice(&costs[start..end]);
        }
        costs[reference.len()] as usize
    }

    fn align(&self, hypothesis: &[Symbol], reference: &[Symbol]) -> Alignment {
        let mut alignment = Alignment {
            hypothesis_errors: vec![true; hypothesis.len()],
            reference_errors: vec![true; reference.len()],
            hypothesis_offsets: vec![0; reference.len() + 1],
        };
        let (mut row, mut column) = (hypothesis.len(), reference.len());
        while row > 0 && column > 0 {
            let cost = self.get_cost(row, column);
            let is_substitution = hypothesis[row - 1] != reference[column - 1];
            alignment.hypothesis_offsets[column] = row;
            if cost == self.get_cost(row - 1, column - 1) + u32::from(is_substitution) {
                (row, column) = (row - 1, column - 1);
                alignment.hypothesis_errors[row] = is_substitution;
                alignment.reference_errors[column] = is_substitution;
            } else if cost == self.get_cost(row - 1, column) + 1 {
                row -= 1;
            } else {
                column -= 1;
            }
        }
        alignment
    }
}

/// Lists the shifts that move a block with an error to a reference position with the same words and
/// an error. Stops once there are at least `limit`.
fn list_shifts(
    hypothesis: &[Symbol],
    reference: &[Symbol],
    alignment: &Alignment,
    limit: usize,
) -> Vec<Shift> {
    let mut shifts = Vec::new();
    for (start, word) in hypothesis.iter().enumerate() {
        let window = start.saturating_sub(MAX_SHIFT_DISTANCE)
            ..reference.len().min(start + MAX_SHIFT_DISTANCE + 1);
        for reference_start in window.filter(|&reference_start| reference[reference_start] == *word)
        {
            let pairs = hypothesis[start..]
                .iter()
                .zip(&reference[reference_start..])
                .take(MAX_SHIFT_LENGTH);
            let (mut has_hypothesis_error, mut has_reference_error) = (false, false);
            for length in 1..=pairs.take_while(|(word, other)| word == other).count() {
                has_hypothesis_error |= alignment.hypothesis_errors[start + length - 1];
                has_reference_error |= alignment.reference_errors[reference_start + length - 1];
                let is_aligned = (start + 1..=start + length)
                    .contains(&alignment.hypothesis_offsets[reference_start + 1]);
                if has_hypothesis_error && has_reference_error && !is_aligned {
                    let targets = alignment.hypothesis_offsets
                        [reference_start..=reference_start + length]
                        .chunk_by(PartialEq::eq);
                    let length = Reverse(length);
                    shifts.extend(targets.map(|run| Shift { length, start, target: run[0] }));
                }
            }
        }
        if shifts.len() >= limit {
            break;
        }
    }
    shifts
}

pub fn count_ter_edits(hypothesis: &[Symbol], reference: &[Symbol], alphabet_size: usize) -> usize {
    if hypothesis.is_empty() || reference.is_empty() {
        return hypothesis.len().max(reference.len());
    }
    let unbanded = (reference.len() <= MAX_BIT_PARALLEL_LENGTH)
        .then(|| Levenshtein::new(reference, alphabet_size));
    let (mut words, mut shifted) = (hypothesis.to_vec(), Vec::new());
    let (mut table, mut candidate_table) = (BandedTable::default(), BandedTable::default());
    let mut distance = table.fill(&words, reference);
    let (mut shift_count, mut remaining_candidates) = (0, MAX_SHIFT_CANDIDATES);
    loop {
        let shifts =
            list_shifts(&words, reference, &table.align(&words, reference), remaining_candidates);
        if shifts.len() >= remaining_candidates {
            return shift_count + distance;
        }
        remaining_candidates -= shifts.len();
        // Banding can only increase a distance, so the unbanded distance is a lower bound, and few
        // shifts need a table.
        let bound = |candidate: Shift| {
            candidate.apply(&words, &mut shifted);
            (
                unbanded.as_ref().map_or(0, |levenshtein| levenshtein.compute_distance(&shifted)),
                Some(candidate),
            )
        };
        let mut bounds: Vec<_> = shifts.into_iter().map(bound).collect();
        let mut best = (distance, None);
        bounds.retain(|bound| *bound < best);
        bounds.sort_unstable();
        for (bound, candidate) in bounds {
            if let Some(shift) = candidate.filter(|_| (bound, candidate) < best) {
                shift.apply(&words, &mut shifted);
                let result = (candidate_table.fill(&shifted, reference), candidate);
                if result < best {
                    best = result;
                    std::mem::swap(&mut table, &mut candidate_table);
                }
            }
        }
        let (new_distance, Some(shift)) = best else { return shift_count + distance };
        shift.apply(&words, &mut shifted);
        std::mem::swap(&mut words, &mut shifted);
        (distance, shift_count) = (new_distance, shift_count + 1);
    }
}
