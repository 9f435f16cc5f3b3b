//! WER, PER and CDER, and the statistics that they share with TER: the minimum edit count over the
//! references, divided by the mean reference length.

use smallvec::{SmallVec, smallvec};

use super::multi_reference::compute_mean_length;
use super::positions::{BLOCK_BITS, Positions};
use super::symbols::Symbol;

/// Edits, mean reference length.
pub const STATISTIC_COUNT: usize = 2;

/// An edit distance, as a function of hypothesis, reference and alphabet size.
pub type Distance = fn(&[Symbol], &[Symbol], usize) -> usize;

pub fn compute_statistics(
    distance: Distance,
    hypothesis: &[Symbol],
    references: &[Vec<Symbol>],
    alphabet_size: usize,
) -> [f64; STATISTIC_COUNT] {
    let edits =
        references.iter().map(|reference| distance(hypothesis, reference, alphabet_size)).min();
    [edits.expect("there is a reference") as f64, compute_mean_length(references)]
}

pub fn score(total: &[f64]) -> f64 {
    match (total[0], total[1]) {
        (edits, length) if length > 0.0 => 100.0 * edits / length,
        (edits, _) if edits > 0.0 => 100.0,
        _ => 0.0,
    }
}

/// Levenshtein distances to one reference, by the bit-vector method of Myers (1999).
pub struct Levenshtein {
    positions: Positions,
    length: usize,
}

impl Levenshtein {
    pub fn new(reference: &[Symbol], alphabet_size: usize) -> Self {
        Self { positions: Positions::new(reference, alphabet_size), length: reference.len() }
    }

    pub fn compute_distance(&self, hypothesis: &[Symbol]) -> usize {
        // Per column, the horizontal delta carried between blocks, as bits for (+1, -1).
        let mut carries: SmallVec<[(u8, u8); 128]> = smallvec![(1, 0); hypothesis.len()];
        let mut distance = hypothesis.len();
        for (block, masks) in self.positions.blocks().enumerate() {
            let (mut vertical_positive, mut vertical_negative) = (!0u64, 0u64);
            for (&symbol, carries) in hypothesis.iter().zip(&mut carries) {
                let (positive_carry, negative_carry) = (u64::from(carries.0), u64::from(carries.1));
                let equal = masks[symbol as usize];
                let vertical = equal | vertical_negative;
                let equal = equal | negative_carry;
                let horizontal = ((equal & vertical_positive).wrapping_add(vertical_positive)
                    ^ vertical_positive)
                    | equal;
                let (horizontal_positive, horizontal_negative) = (
                    vertical_negative | !(horizontal | vertical_positive),
                    vertical_positive & horizontal,
                );
                *carries = ((horizontal_positive >> 63) as u8, (horizontal_negative >> 63) as u8);
                let (horizontal_positive, horizontal_negative) = (
                    horizontal_positive << 1 | positive_carry,
                    horizontal_negative << 1 | negative_carry,
                );
                (vertical_positive, vertical_negative) = (
                    horizontal_negative | !(vertical | horizontal_positive),
                    horizontal_positive & vertical,
                );
            }
            let padding = BLOCK_BITS.saturating_sub(self.length - block * BLOCK_BITS) as u32;
            let count = |bits: u64| bits.unbounded_shl(padding).count_ones() as usize;
            distance = distance + count(vertical_positive) - count(vertical_negative);
        }
        distance
    }
}

pub fn count_wer_edits(hypothesis: &[Symbol], reference: &[Symbol], alphabet_size: usize) -> usize {
    Levenshtein::new(reference, alphabet_size).compute_distance(hypothesis)
}

/// The position-independent edit count.
pub fn count_per_edits(hypothesis: &[Symbol], reference: &[Symbol], alphabet_size: usize) -> usize {
    let mut unmatched_counts = vec![0u32; alphabet_size];
    reference.iter().for_each(|&symbol| unmatched_counts[symbol as usize] += 1);
    let mut matches = 0;
    for &symbol in hypothesis {
        let match_increment = unmatched_counts[symbol as usize].min(1);
        unmatched_counts[symbol as usize] -= match_increment;
        matches += match_increment as usize;
    }
    hypothesis.len().max(reference.len()) - matches
}

/// Edit distance with jumps in the hypothesis at the cost of one edit (Leusch et al. 2006).
///
/// Jumps bound every cell of a row by the row's minimum plus 1, so a row is represented by its
/// minimum and the bit set of the cells that equal it.
pub fn count_cder_edits(
    hypothesis: &[Symbol],
    reference: &[Symbol],
    alphabet_size: usize,
) -> usize {
    let positions = Positions::new(hypothesis, alphabet_size);
    // Bit i is the cell after word i. `start_is_minimal` is the cell before the first word.
    let mut minimal_cells = vec![0u64; positions.blocks().len()];
    let mut shifted = minimal_cells.clone();
    let (mut start_is_minimal, mut minimum) = (true, 0);
    for &symbol in reference {
        let equal = || positions.blocks().map(|masks| masks[symbol as usize]);
        let mut carry = u64::from(start_is_minimal);
        for (shifted, cells) in shifted.iter_mut().zip(&minimal_cells) {
            (*shifted, carry) = (cells << 1 | carry, cells >> 63);
        }
        let has_match = shifted.iter().zip(equal()).any(|(cells, equal)| cells & equal != 0);
        for ((cells, shifted), equal) in minimal_cells.iter_mut().zip(&shifted).zip(equal()) {
            *cells = if has_match { shifted & equal } else { *cells | shifted | equal };
        }
        start_is_minimal &= !has_match;
        minimum += usize::from(!has_match);
    }
    let end_is_minimal = match hypothesis.len().checked_sub(1) {
        Some(last) => minimal_cells[last / BLOCK_BITS] >> (last % BLOCK_BITS) & 1 == 1,
        None => true,
    };
    minimum + usize::from(!end_is_minimal)
}

#[cfg(test)]
mod tests {
    use super::super::positions::generate_sentence;
    use super::*;

    fn compute_distance_naively(
        hypothesis: &[Symbol],
        reference: &[Symbol],
        jump_cost: usize,
    ) -> usize {
        let mut row: Vec<usize> = (0..=hypothesis.len()).map(|cost| cost.min(jump_cost)).collect();
        for word in reference {
            let mut next = vec![row[0] + 1];
            for (column, other) in hypothesis.iter().enumerate() {
                let substitution = row[column] + usize::from(word != other);
                next.push(substitution.min(row[column + 1] + 1).min(next[column] + 1));
            }
            let cost_after_jump = next.iter().min().unwrap() + jump_cost;
            row = next.into_iter().map(|cost| cost.min(cost_after_jump)).collect();
        }
        row[hypothesis.len()]
    }

    #[test]
    fn bit_parallel_distances_match_dynamic_programming() {
        let mut rng = fastrand::Rng::with_seed(2);
        for trial in 0..600 {
            let (max_length, alphabet_size) = ([4, 20, 200][trial % 3], rng.u32(2..40));
            let [hypothesis, reference] =
                [(); 2].map(|_| generate_sentence(&mut rng, max_length, alphabet_size));
            assert_eq!(
                count_wer_edits(&hypothesis, &reference, 40),
                compute_distance_naively(&hypothesis, &reference, 1000)
            );
            assert_eq!(
                count_cder_edits(&hypothesis, &reference, 40),
                compute_distance_naively(&hypothesis, &reference, 1)
            );
        }
    }
}
