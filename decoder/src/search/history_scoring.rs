//! Scores expansions with the history scorer. As with the language models, only the first words of
//! a target phrase are scored again.

use crate::branchless::{ensure_length, fast_max};
use crate::features::history::{HISTORY_LENGTH, History};
use crate::features::history_cache::HistoryCache;
use crate::search::context::SearchContext;
use crate::search::edges::Edge;
use crate::search::expansions::Expansion;

/// All lists are empty if the sentence has no history scorer.
#[derive(Default)]
pub(super) struct HistoryStates {
    hypothesis_states: Vec<History>,
    expansion_states: Vec<History>,
    /// The expansions that reach the threshold, and those that each query belongs to.
    retained: Vec<u32>,
    query_expansions: Vec<u32>,
    cache: HistoryCache,
}

impl HistoryStates {
    pub fn reset(&mut self, context: &SearchContext) {
        self.hypothesis_states.clear();
        self.expansion_states.clear();
        if context.history_scorer.is_some() {
            self.hypothesis_states.push(History::START);
            self.cache.clear();
        }
    }

    pub fn count_bytes(&self) -> usize {
        size_of_val(&self.hypothesis_states[..]) + self.cache.count_bytes()
    }

    /// The history after an expansion of the current stack.
    #[inline]
    pub fn get_state(&self, expansion_index: usize) -> Option<&History> {
        self.expansion_states.get(expansion_index)
    }

    #[inline]
    pub fn push_hypothesis(&mut self, expansion_index: usize) {
        self.hypothesis_states.extend(self.expansion_states.get(expansion_index));
    }

    /// Adds to each expansion's `lm_correction`. The scorer is slow, so this comes after the
    /// language models, and prunes the expansions that they have made hopeless.
    pub fn score_expansions(
        &mut self,
        context: &SearchContext,
        edges: &[Edge],
        expansions: &mut [Expansion],
        is_final: bool,
    ) {
        let Some(weighted) = context.history_scorer else { return };
        let entry_words = &context.history_words.words;
        let best_score =
            expansions.iter().map(Expansion::total_score).fold(f32::NEG_INFINITY, fast_max);
        let margin = if is_final { f32::INFINITY } else { context.limits.history_margin };
        let states = ensure_length(&mut self.expansion_states, expansions.len());
        self.retained.clear();
        for (index, expansion) in expansions.iter_mut().enumerate() {
            if expansion.total_score() >= best_score - margin {
                states[index] =
                    self.hypothesis_states[edges[expansion.edge as usize].hypothesis as usize];
                expansion.lm_correction -=
                    context.history_words.boundary_scores[expansion.entry as usize];
                self.retained.push(index as u32);
            } else {
                expansion.lm_correction = f32::NEG_INFINITY;
            }
        }
        // In lockstep, so that the queries of one hypothesis and span are adjacent.
        let mut word_index = 0;
        while !self.retained.is_empty() {
            self.retained.retain(|&index| {
                let words = &entry_words[expansions[index as usize].entry as usize];
                let Some(&word) = words.get(word_index) else { return false };
                if word_index < HISTORY_LENGTH {
                    self.cache.push_query(states[index as usize], word);
                    self.query_expansions.push(index);
                }
                states[index as usize].push(word);
                word_index + 1 < words.len()
            });
            word_index += 1;
        }
        for (score, index) in self.cache.drain_scores(weighted).zip(self.query_expansions.drain(..))
        {
            expansions[index as usize].lm_correction += score;
        }
    }
}
