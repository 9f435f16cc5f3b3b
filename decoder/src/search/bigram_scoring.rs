//! Scores the bigrams of an adaptation that cross phrase boundaries. Those inside a phrase are part
//! of its table entry's estimate.

use crate::branchless::ensure_length;
use crate::features::adaptation::BigramScores;
use crate::search::context::SearchContext;
use crate::search::edges::Edge;
use crate::search::expansions::Expansion;

/// The state is the last target word. All lists are empty if the sentence has no bigram scores.
#[derive(Default)]
pub(super) struct BigramScorer {
    /// Per table entry, its first and last word, unless it has none.
    entry_words: Vec<Option<(u32, u32)>>,
    hypothesis_words: Vec<u32>,
    expansion_words: Vec<u32>,
}

impl BigramScorer {
    pub fn reset(&mut self, context: &SearchContext) {
        self.entry_words.clear();
        self.hypothesis_words.clear();
        self.expansion_words.clear();
        if context.bigrams.is_some() {
            self.entry_words.extend(context.table.entries.iter().map(|entry| {
                let option = &context.cache.options[entry.option_index as usize];
                let words = &context.cache.words[option.word_range(0)];
                Some((words.first()?.id, words.last()?.id))
            }));
            self.hypothesis_words.push(BigramScores::BOUNDARY_ID);
        }
    }

    /// The last word of an expansion of the current stack.
    #[inline]
    pub fn get_state(&self, expansion_index: usize) -> Option<u32> {
        self.expansion_words.get(expansion_index).copied()
    }

    #[inline]
    pub fn push_hypothesis(&mut self, expansion_index: usize) {
        self.hypothesis_words.extend(self.get_state(expansion_index));
    }

    /// Adds to each expansion's `lm_correction`.
    pub fn score_expansions(
        &mut self,
        context: &SearchContext,
        edges: &[Edge],
        expansions: &mut [Expansion],
        is_final: bool,
    ) {
        let Some((bigrams, weight)) = context.bigrams else { return };
        let states = ensure_length(&mut self.expansion_words, expansions.len());
        for (expansion, state) in expansions.iter_mut().zip(states) {
            *state = self.hypothesis_words[edges[expansion.edge as usize].hypothesis as usize];
            if let Some((first_word, last_word)) = self.entry_words[expansion.entry as usize] {
                expansion.lm_correction += weight * bigrams.get_score(*state, first_word);
                *state = last_word;
            }
            if is_final {
                expansion.lm_correction +=
                    weight * bigrams.get_score(*state, BigramScores::BOUNDARY_ID);
            }
        }
    }
}
