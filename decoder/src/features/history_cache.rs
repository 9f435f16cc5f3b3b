//! Weights a history scorer's values, and caches them within a sentence.

use polyseme_util::mix;

use crate::features::history::{History, HistoryScorer, TargetWord};
use crate::features::layout::gather_dot;

/// Small enough for the direct-mapped table to stay in the CPU cache.
const SLOT_COUNT: usize = 1 << 12;

/// A sentence's history scorer, with the weights of its features.
#[derive(Clone, Copy)]
pub(crate) struct WeightedHistoryScorer<'a> {
    pub scorer: &'a dyn HistoryScorer,
    /// The features' offsets in `weights`.
    pub offsets: &'a [usize],
    pub weights: &'a [f32],
}

#[derive(Default)]
pub(crate) struct HistoryCache {
    /// A hash of the generation and a query, and that query's index in `scores`.
    slots: Vec<(u64, u32)>,
    /// Incremented to invalidate all slots.
    generation: u64,
    /// The weighted scores of the computed queries; those of `pending` are still to be appended.
    scores: Vec<f32>,
    pending: Vec<(History, TargetWord)>,
    values: Vec<f32>,
    /// Per query since the last [`drain_scores`](Self::drain_scores), its index in `scores`.
    score_indices: Vec<u32>,
}

impl HistoryCache {
    pub fn clear(&mut self) {
        self.slots.resize(SLOT_COUNT, (0, 0));
        self.generation += 1;
        self.scores.clear();
    }

    #[inline]
    pub fn push_query(&mut self, history: History, word: TargetWord) {
        let key = mix(
            history.mix_into(self.generation),
            u64::from(word.id) << 32 | u64::from(word.position),
        );
        let slot = &mut self.slots[key as usize % SLOT_COUNT];
        if slot.0 != key {
            *slot = (key, (self.scores.len() + self.pending.len()) as u32);
            self.pending.push((history, word));
        }
        self.score_indices.push(slot.1);
    }

    /// The weighted scores of the queries pushed since the last call, in order.
    pub fn drain_scores(&mut self, weighted: WeightedHistoryScorer) -> impl Iterator<Item = f32> {
        let WeightedHistoryScorer { scorer, offsets, weights } = weighted;
        self.values.resize(self.pending.len() * offsets.len(), 0.0);
        scorer.score_words(&self.pending, &mut self.values);
        self.pending.clear();
        let rows = self.values.chunks_exact(offsets.len());
        self.scores.extend(rows.map(|row| gather_dot(row, offsets, weights)));
        self.score_indices.drain(..).map(|index| self.scores[index as usize])
    }

    pub fn count_bytes(&self) -> usize {
        size_of_val(&self.scores[..])
    }
}
