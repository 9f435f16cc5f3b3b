//! The weighted sums of all sense scorers' jump and inversion features for one sentence.

use crate::coverage::Coverage;
use crate::features::layout::gather_dot;
use crate::features::sense_scores::{SenseScores, compute_inversion_row, compute_jump_row};
use crate::features::weighted_models::WeightedModels;

/// Indexed by the rows of [`SenseScores`]. A table is empty if no scorer has such a feature.
#[derive(Default)]
pub(crate) struct OrderScores {
    jumps: Vec<f32>,
    inversions: Vec<f32>,
}

impl OrderScores {
    pub fn build(&mut self, weighted: &WeightedModels, sense_scores: &[SenseScores]) {
        let accumulate = |sums: &mut Vec<f32>, values: &[f32], offsets: &[usize]| {
            if !offsets.is_empty() {
                sums.resize(values.len() / offsets.len(), 0.0);
                for (sum, row) in sums.iter_mut().zip(values.chunks_exact(offsets.len())) {
                    *sum += gather_dot(row, offsets, &weighted.weights);
                }
            }
        };
        self.jumps.clear();
        self.inversions.clear();
        for (scores, offsets) in sense_scores.iter().zip(&weighted.layout.offsets.scorers) {
            accumulate(&mut self.jumps, &scores.jumps, &offsets.jumps);
            accumulate(&mut self.inversions, &scores.inversions, &offsets.inversions);
        }
    }

    #[inline]
    pub fn score_jump(&self, from: usize, to: usize) -> f32 {
        if self.jumps.is_empty() { 0.0 } else { self.jumps[compute_jump_row(from, to)] }
    }

    /// The score of the inversions that result from translating `span` next.
    #[inline]
    pub fn score_inversions(&self, coverage: Coverage, span: &std::ops::Range<usize>) -> f32 {
        if self.inversions.is_empty() {
            return 0.0;
        }
        let pairs = coverage.iter_inversions(span);
        let rows = pairs.filter_map(|(left, right)| compute_inversion_row(left, right));
        rows.map(|row| self.inversions[row]).sum()
    }
}
