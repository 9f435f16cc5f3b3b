//! Stable top-k selection: the order of the list is preserved, and ties go to the lower index.
//!
//! The cutoff score is found by bisection. Counting the scores above a value is vectorised and
//! branchless, so a dozen counts cost less than one partial sort.

use polyseme_util::simd::vectorized;

use crate::branchless::ensure_length;

#[derive(Default)]
pub(crate) struct TopKSelector {
    scores: Vec<f32>,
    indices: Vec<u32>,
}

impl TopKSelector {
    /// The indices, ascending, of the `max_count` highest scores that are at least `threshold`.
    pub fn select_indices(&mut self, scores: &[f32], threshold: f32, max_count: usize) -> &[u32] {
        let (cutoff, mut tie_quota) = if scores.len() <= max_count {
            (threshold, None)
        } else {
            vectorized(
                #[inline(always)]
                || find_cutoff(scores, threshold, max_count),
            )
        };
        let indices = ensure_length(&mut self.indices, scores.len());
        let mut count = 0;
        for (index, &score) in (0..).zip(scores) {
            indices[count] = index;
            count += usize::from(score >= cutoff);
        }
        if let Some(tie_quota) = &mut tie_quota {
            for read_index in 0..std::mem::take(&mut count) {
                let score = scores[indices[read_index] as usize];
                let is_selected_tie = (score == cutoff) & (*tie_quota > 0);
                *tie_quota -= usize::from(is_selected_tie);
                indices[count] = indices[read_index];
                count += usize::from((score > cutoff) | is_selected_tie);
            }
        }
        &indices[..count]
    }

    /// Reduces `items[start..]` to its `max_count` highest-scoring items.
    #[inline]
    pub fn retain_best<T: Copy>(
        &mut self,
        items: &mut Vec<T>,
        start: usize,
        max_count: usize,
        get_score: impl Fn(&T) -> f32,
    ) {
        if items.len() - start <= max_count {
            return;
        }
        let mut scores = std::mem::take(&mut self.scores);
        scores.clear();
        scores.extend(items[start..].iter().map(get_score));
        let indices = self.select_indices(&scores, f32::NEG_INFINITY, max_count);
        for (write_index, &index) in (start..).zip(indices) {
            items[write_index] = items[start + index as usize];
        }
        items.truncate(start + indices.len());
        self.scores = scores;
    }
}

/// The lowest selected score and, if only some scores equal to it are selected, their number.
#[inline(always)]
fn find_cutoff(scores: &[f32], threshold: f32, max_count: usize) -> (f32, Option<usize>) {
    if count_at_least(scores, threshold) <= max_count {
        return (threshold, None);
    }
    let (mut min_key, mut max_key) = (i32::MAX, i32::MIN);
    for score in scores {
        let key = convert_sort_key(score.to_bits() as i32);
        (min_key, max_key) = (min_key.min(key), max_key.max(key));
    }
    let to_score = |key| f32::from_bits(convert_sort_key(key) as u32);
    // Invariant: more than `max_count` scores are at least `low`; `high_count` are at least `high`.
    let mut low = min_key.max(convert_sort_key(threshold.to_bits() as i32));
    let (mut high, mut high_count) = (max_key.saturating_add(1), 0);
    while high_count < max_count && low + 1 < high {
        let middle = low.midpoint(high);
        match count_at_least(scores, to_score(middle)) {
            count if count > max_count => low = middle,
            count => (high, high_count) = (middle, count),
        }
    }
    if high_count == max_count {
        (to_score(high), None)
    } else {
        (to_score(low), Some(max_count - high_count))
    }
}

#[inline(always)]
fn count_at_least(scores: &[f32], threshold: f32) -> usize {
    let mut count = 0u32;
    for &score in scores {
        count += u32::from(score >= threshold);
    }
    count as usize
}

/// Maps a float's bits to an integer with the same ordering. It is its own inverse.
#[inline(always)]
fn convert_sort_key(bits: i32) -> i32 {
    bits ^ ((bits >> 31) as u32 >> 1) as i32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn selection_matches_a_stable_sort() {
        let (mut rng, mut selector) = (fastrand::Rng::with_seed(1), TopKSelector::default());
        for _ in 0..3000 {
            let bound = rng.i32(1..200);
            let sample_score = |rng: &mut fastrand::Rng| match rng.i32(-bound..bound) {
                1 => f32::NEG_INFINITY,
                value => value as f32 / 3.0,
            };
            let scores = Vec::from_iter((0..rng.usize(..90)).map(|_| sample_score(&mut rng)));
            let (threshold, max_count) = (sample_score(&mut rng), rng.usize(1..40));
            let get_score = |index: &u32| scores[*index as usize];
            let mut expected = Vec::from_iter(0..scores.len() as u32);
            expected.retain(|index| get_score(index) >= threshold);
            expected.sort_by(|left, right| get_score(right).total_cmp(&get_score(left)));
            expected.truncate(max_count);
            expected.sort();
            assert_eq!(selector.select_indices(&scores, threshold, max_count), expected);
        }
    }
}
