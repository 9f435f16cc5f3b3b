//! The input and output of a sense scorer: spans, feature declarations and feature values.

use std::mem::take;
use std::ops::Range;
use std::sync::Arc;

use polyseme_phrase_table::{Candidates, PhraseTable};

use crate::features::history::HistoryScorer;
use crate::features::option_source::ProposedOption;

#[derive(Clone, Debug, PartialEq)]
pub struct SenseFeature {
    pub name: String,
    pub kind: SenseFeatureKind,
    /// The weight before tuning, on the scale of Moses' default weights.
    pub default_weight: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SenseFeatureKind {
    /// A value per candidate. Reports read a scorer's first such feature as the log probability
    /// of the candidate in its context, normalised over the span.
    Candidate,
    /// A value per jump from the end of one source phrase to the start of the next.
    Jump,
    /// A value per inversion: a pair of source words, in different phrases, whose right word is
    /// translated before the left one.
    Inversion,
    /// A value per target word, which the scorer's [`HistoryScorer`] computes during the search.
    /// Only one scorer of a decoder may have such features.
    TargetWord,
}

impl SenseFeature {
    pub fn per_candidate(name: &str, default_weight: f32) -> Self {
        Self { name: name.into(), kind: SenseFeatureKind::Candidate, default_weight }
    }

    pub fn per_jump(name: &str, default_weight: f32) -> Self {
        Self { name: name.into(), kind: SenseFeatureKind::Jump, default_weight }
    }

    pub fn per_inversion(name: &str, default_weight: f32) -> Self {
        Self { name: name.into(), kind: SenseFeatureKind::Inversion, default_weight }
    }

    pub fn per_target_word(name: &str, default_weight: f32) -> Self {
        Self { name: name.into(), kind: SenseFeatureKind::TargetWord, default_weight }
    }
}

/// A source phrase of the sentence and all its translations in one table.
pub struct Span<'a> {
    pub range: Range<usize>,
    pub candidates: &'a Candidates,
    /// The vocabulary of the candidates' word ids.
    pub table: &'a PhraseTable,
}

impl Span<'_> {
    /// The index of the first of `spans`, which are sorted by start and end, that is exactly `range`.
    #[inline]
    pub fn find_index(spans: &[Self], range: &Range<usize>) -> Option<usize> {
        let key = (range.start, range.end);
        let index = spans.partition_point(|span| (span.range.start, span.range.end) < key);
        spans.get(index).is_some_and(|span| span.range == *range).then_some(index)
    }
}

/// The maximum jump distance, in source words. Longer jumps get the score of this distance.
pub const MAX_SCORED_JUMP: usize = 15;
const JUMPS_PER_ORIGIN: usize = 2 * MAX_SCORED_JUMP + 1;

/// One scorer's feature values for one sentence. They are independent of the weights.
#[derive(Clone, Debug, Default)]
pub struct SenseScores {
    candidate_feature_count: usize,
    jump_feature_count: usize,
    inversion_feature_count: usize,
    /// The number of candidates before each span and each list of proposed options, and the total.
    span_starts: Vec<usize>,
    span_count: usize,
    candidates: Vec<f32>,
    /// Row-major, with one column per feature, as are `candidates` and `inversions`.
    pub(crate) jumps: Vec<f32>,
    pub(crate) inversions: Vec<f32>,
    pub(crate) history_scorer: Option<Arc<dyn HistoryScorer>>,
}

impl SenseScores {
    /// Zeros for `features`, over the spans of a sentence of `length` words.
    pub fn new(features: &[SenseFeature], length: usize, spans: &[Span]) -> Self {
        let count_features = |kind| features.iter().filter(|feature| feature.kind == kind).count();
        let candidate_feature_count = count_features(SenseFeatureKind::Candidate);
        let jump_feature_count = count_features(SenseFeatureKind::Jump);
        let inversion_feature_count = count_features(SenseFeatureKind::Inversion);
        let mut span_starts = vec![0];
        let mut total = 0;
        for span in spans {
            total += span.candidates.len();
            span_starts.push(total);
        }
        Self {
            candidate_feature_count,
            jump_feature_count,
            inversion_feature_count,
            span_starts,
            span_count: spans.len(),
            candidates: vec![0.0; total * candidate_feature_count],
            jumps: vec![0.0; (length + 1) * JUMPS_PER_ORIGIN * jump_feature_count],
            inversions: vec![0.0; length * MAX_SCORED_JUMP * inversion_feature_count],
            history_scorer: None,
        }
    }

    /// The candidate features, in the order declared, of one candidate of `spans[span]`.
    #[inline]
    pub fn candidate(&self, span: usize, candidate: usize) -> &[f32] {
        &self.candidates[self.candidate_range(span, candidate)]
    }

    #[inline]
    pub fn candidate_mut(&mut self, span: usize, candidate: usize) -> &mut [f32] {
        let range = self.candidate_range(span, candidate);
        &mut self.candidates[range]
    }

    /// Adds zeros for the options that each option source proposed.
    pub fn add_proposals(&mut self, proposals: &[Vec<ProposedOption>]) {
        let mut total = self.span_starts[self.span_count];
        for options in proposals {
            total += options.len();
            self.span_starts.push(total);
        }
        self.candidates.resize(total * self.candidate_feature_count, 0.0);
    }

    /// The candidate features of `proposals[source_index][option_index]`.
    pub fn proposal(&self, source_index: usize, option_index: usize) -> &[f32] {
        self.candidate(self.span_count + source_index, option_index)
    }

    pub fn proposal_mut(&mut self, source_index: usize, option_index: usize) -> &mut [f32] {
        self.candidate_mut(self.span_count + source_index, option_index)
    }

    /// The jump features, in the order declared, for starting a phrase at word `to` after one
    /// that ended just before word `from`. So `to == from` is monotone, and `from` is 0 at first.
    #[inline]
    pub fn jump(&self, from: usize, to: usize) -> &[f32] {
        &self.jumps[self.jump_range(from, to)]
    }

    #[inline]
    pub fn jump_mut(&mut self, from: usize, to: usize) -> &mut [f32] {
        let range = self.jump_range(from, to);
        &mut self.jumps[range]
    }

    /// The inversion features, in the order declared, for translating position `right` before
    /// position `left`. Words more than [`MAX_SCORED_JUMP`] apart have none.
    #[inline]
    pub fn inversion(&self, left: usize, right: usize) -> &[f32] {
        &self.inversions[self.inversion_range(left, right)]
    }

    #[inline]
    pub fn inversion_mut(&mut self, left: usize, right: usize) -> &mut [f32] {
        let range = self.inversion_range(left, right);
        &mut self.inversions[range]
    }

    #[inline]
    fn inversion_range(&self, left: usize, right: usize) -> Range<usize> {
        let count = self.inversion_feature_count;
        compute_inversion_row(left, right).map_or(0..0, |row| row * count..(row + 1) * count)
    }

    /// Provides the values of the [`TargetWord`](SenseFeatureKind::TargetWord) features, which are otherwise 0.
    pub fn set_history_scorer(&mut self, scorer: Arc<dyn HistoryScorer>) {
        self.history_scorer = Some(scorer);
    }

    /// Copies all but the candidates' values from `other`, which must have the same sentence and features.
    pub fn copy_order_scores(&mut self, other: &Self) {
        let (span_starts, candidates) = (take(&mut self.span_starts), take(&mut self.candidates));
        *self = Self { span_starts, span_count: self.span_count, candidates, ..other.clone() };
    }

    pub(crate) fn are_finite(&self) -> bool {
        self.candidates
            .iter()
            .chain(&self.jumps)
            .chain(&self.inversions)
            .all(|score| score.is_finite())
    }

    #[inline]
    fn candidate_range(&self, span: usize, candidate: usize) -> Range<usize> {
        let start = (self.span_starts[span] + candidate) * self.candidate_feature_count;
        start..start + self.candidate_feature_count
    }

    #[inline]
    fn jump_range(&self, from: usize, to: usize) -> Range<usize> {
        let start = compute_jump_row(from, to) * self.jump_feature_count;
        start..start + self.jump_feature_count
    }
}

#[inline]
pub(crate) fn compute_jump_row(from: usize, to: usize) -> usize {
    from * JUMPS_PER_ORIGIN + (to + MAX_SCORED_JUMP).saturating_sub(from).min(JUMPS_PER_ORIGIN - 1)
}

#[inline]
pub(crate) fn compute_inversion_row(left: usize, right: usize) -> Option<usize> {
    let words_between = right - left - 1;
    (words_between < MAX_SCORED_JUMP).then_some(left * MAX_SCORED_JUMP + words_between)
}
