//! Future cost estimation. Unlike Moses', it includes lexicalised reordering and the jumps between
//! gaps. As in Moses, a future cost is a score: higher is better.

use std::ops::Range;

use crate::branchless::fast_max;
use crate::coverage::Coverage;
use crate::features::orientation::{Orientation, PerOrientation};
use crate::search::context::SearchContext;

/// The orientation of the next phrase as an index, or [`SENTENCE_END`] if there is none.
pub(super) type Exit = usize;
const MONOTONE: Exit = Orientation::Monotone as usize;
const DISCONTINUOUS_RIGHT: Exit = Orientation::DiscontinuousRight as usize;
const SENTENCE_END: Exit = 4;
const EXIT_COUNT: usize = 5;
/// The block size in which the per-entry columns are read, and so the length of their padding.
pub(super) const LANES: usize = 20;
const UNREACHABLE: PerOrientation<f32> = [f32::NEG_INFINITY; 4];

#[derive(Default)]
pub(super) struct FutureCostTable {
    /// By orientation and table entry: the entry's estimate plus its backward reordering score.
    pub backward_estimates: PerOrientation<Vec<f32>>,
    /// By exit and table entry: the forward reordering score.
    pub forward_scores: [Vec<f32>; EXIT_COUNT],
    /// By span, exit and orientation: the maximum sum of those two over the span's entries.
    pub span_estimates: Vec<[PerOrientation<f32>; EXIT_COUNT]>,
    /// By start: the best monotone translation of the rest of the sentence.
    suffix_costs: Vec<PerOrientation<f32>>,
    /// By start and length: the best monotone translation of a gap, followed by a jump to the right.
    gap_costs: Vec<PerOrientation<f32>>,
    max_gap_length: usize,
}

/// Sets each of `maxima` to at least the corresponding score plus `offset`.
#[inline]
fn update_maxima(maxima: &mut PerOrientation<f32>, scores: &PerOrientation<f32>, offset: f32) {
    for (maximum, score) in maxima.iter_mut().zip(scores) {
        *maximum = fast_max(score + offset, *maximum);
    }
}

impl FutureCostTable {
    pub fn build(&mut self, context: &SearchContext) {
        let SearchContext { table, cache, sentence_length: length, .. } = *context;
        for column in self.backward_estimates.iter_mut().chain(&mut self.forward_scores) {
            column.clear();
            column.resize(table.entries.len() + LANES, 0.0);
        }
        self.span_estimates.clear();
        self.span_estimates.extend(table.spans.iter().map(|span| {
            let mut maxima = [UNREACHABLE; EXIT_COUNT];
            for index in span.entries.clone() {
                let entry = &table.entries[index];
                let scores = &cache.options[entry.option_index as usize].reordering;
                let estimates = scores.backward.map(|score| score + entry.estimate);
                for orientation in 0..estimates.len() {
                    self.backward_estimates[orientation][index] = estimates[orientation];
                    self.forward_scores[orientation][index] = scores.forward[orientation];
                    update_maxima(
                        &mut maxima[orientation],
                        &estimates,
                        scores.forward[orientation],
                    );
                }
                update_maxima(&mut maxima[SENTENCE_END], &estimates, 0.0);
            }
            maxima
        }));

        self.max_gap_length = context.distortion_limit.min(length);
        self.suffix_costs.clear();
        self.suffix_costs.resize(length, UNREACHABLE);
        self.gap_costs.clear();
        self.gap_costs.resize(length * self.max_gap_length, UNREACHABLE);
        for start in (0..length).rev() {
            for span in table.spans_starting_at(start) {
                let (estimates, end) = (&self.span_estimates[span], table.spans[span].source.end);
                if end == length {
                    update_maxima(&mut self.suffix_costs[start], &estimates[SENTENCE_END], 0.0);
                    continue;
                }
                let jump_score = context.score_jump(end, end);
                let suffix_cost = jump_score + self.suffix_costs[end][MONOTONE];
                update_maxima(&mut self.suffix_costs[start], &estimates[MONOTONE], suffix_cost);
                for gap_end in end..length.min(start + self.max_gap_length + 1) {
                    let (exit, remaining_cost) = if gap_end == end {
                        (DISCONTINUOUS_RIGHT, 0.0)
                    } else {
                        (
                            MONOTONE,
                            jump_score + self.gap_costs[self.gap_index(&(end..gap_end))][MONOTONE],
                        )
                    };
                    let index = self.gap_index(&(start..gap_end));
                    update_maxima(&mut self.gap_costs[index], &estimates[exit], remaining_cost);
                }
            }
        }
    }

    #[inline]
    fn gap_index(&self, gap: &Range<usize>) -> usize {
        gap.start * self.max_gap_length + gap.len() - 1
    }

    /// The estimated score of translating the gaps of `coverage` from left to right after
    /// `last_span`, and the exit from `last_span` that this implies.
    #[inline]
    pub fn compute_future_cost(
        &self,
        context: &SearchContext,
        coverage: Coverage,
        last_span: &Range<usize>,
    ) -> (f32, Exit) {
        let (mut total, mut exit, mut previous) = (0.0, SENTENCE_END, last_span.clone());
        for gap in coverage.iter_gaps(context.sentence_length) {
            let orientation = Orientation::from_spans(&previous, &gap) as usize;
            let costs = if gap.end == context.sentence_length {
                &self.suffix_costs[gap.start]
            } else {
                &self.gap_costs[self.gap_index(&gap)]
            };
            total += costs[orientation] + context.score_jump(previous.end, gap.start);
            if exit == SENTENCE_END {
                exit = orientation;
            }
            previous = gap;
        }
        (total, exit)
    }
}
