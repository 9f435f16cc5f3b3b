//! Scores expansions with the language models. Only the first words of a target phrase are scored
//! again, since the others have the same n-gram context as in isolation.

use std::hint::select_unpredictable;

use polyseme_util::mix;

use crate::branchless::{ensure_length, fast_max};
use crate::search::bigram_scoring::BigramScorer;
use crate::search::context::SearchContext;
use crate::search::edges::Edge;
use crate::search::expansions::Expansion;
use crate::search::history_scoring::HistoryStates;
use crate::search::lm_cache::LmCache;

/// The number of unreachable LM states above which the cache is compacted.
const COMPACTION_THRESHOLD: usize = 1 << 16;

#[derive(Default)]
pub(super) struct LmScorer {
    models: Vec<LmStates>,
    bigram_scorer: BigramScorer,
    histories: HistoryStates,
    pending: Vec<PendingExpansion>,
}

/// One model's states, as ids in its cache. Id `i` is the final state of table entry `i` in isolation.
#[derive(Default)]
struct LmStates {
    cache: LmCache,
    /// Per table entry, the start and end of its words in the option cache.
    word_ranges: Vec<(u32, u32)>,
    hypothesis_states: Vec<u32>,
    expansion_states: Vec<u32>,
}

/// An expansion whose next word has n-gram context before the phrase.
#[derive(Clone, Copy, Default)]
struct PendingExpansion {
    expansion: u32,
    state_id: u32,
    /// The range of its remaining words in the option cache.
    next_word: u32,
    end: u32,
}

impl LmScorer {
    pub fn reset(&mut self, context: &SearchContext) {
        self.bigram_scorer.reset(context);
        self.histories.reset(context);
        let lms = &context.weighted.models.language_models;
        self.models.resize_with(lms.len(), LmStates::default);
        for (lm_index, states) in self.models.iter_mut().enumerate() {
            let options = context.table.entries.iter().map(|entry| entry.option_index as usize);
            let ranges =
                options.clone().map(|index| context.cache.options[index].word_range(lm_index));
            states.word_ranges.clear();
            states.word_ranges.extend(ranges.map(|words| (words.start as u32, words.end as u32)));
            let final_states = options.map(|index| context.cache.final_state(index, lm_index));
            let begin_state = lms[lm_index].model.begin_state();
            states.cache.reset(final_states.chain([&begin_state]));
            states.hypothesis_states.clear();
            states.hypothesis_states.push(context.table.entries.len() as u32);
        }
    }

    /// Frees the states that no hypothesis from `first_live_hypothesis` on uses, if they are many.
    pub fn compact_states(&mut self, first_live_hypothesis: usize) {
        for LmStates { cache, word_ranges, hypothesis_states, .. } in &mut self.models {
            let (fixed_count, live_ids) =
                (word_ranges.len(), &mut hypothesis_states[first_live_hypothesis..]);
            if cache.state_count() > fixed_count + 2 * live_ids.len() + COMPACTION_THRESHOLD {
                cache.compact(fixed_count, live_ids);
            }
        }
    }

    pub fn count_bytes(&self) -> usize {
        let models = self.models.iter();
        models
            .map(|states| states.cache.count_bytes() + size_of_val(&states.hypothesis_states[..]))
            .sum::<usize>()
            + self.histories.count_bytes()
    }

    /// Records an expansion's final states as those of the next hypothesis in the graph.
    #[inline]
    pub fn push_hypothesis(&mut self, expansion_index: usize) {
        self.bigram_scorer.push_hypothesis(expansion_index);
        self.histories.push_hypothesis(expansion_index);
        for states in &mut self.models {
            states.hypothesis_states.push(states.expansion_states[expansion_index]);
        }
    }

    /// Mixes an expansion's final states into `hash`.
    #[inline]
    pub fn hash_states(&self, hash: u64, expansion_index: usize) -> u64 {
        let bigram_state = self.bigram_scorer.get_state(expansion_index);
        let hash = bigram_state.map_or(hash, |word| mix(hash, word.into()));
        let hash = self
            .histories
            .get_state(expansion_index)
            .map_or(hash, |history| history.mix_into(hash));
        self.models.iter().fold(hash, |hash, states| {
            mix(hash, states.cache[states.expansion_states[expansion_index]].state_hash)
        })
    }

    /// Sets each expansion's `lm_correction`; to minus infinity if it is pruned after its first word.
    pub fn score_expansions(
        &mut self,
        context: &SearchContext,
        edges: &[Edge],
        expansions: &mut [Expansion],
        is_final: bool,
    ) {
        self.bigram_scorer.score_expansions(context, edges, expansions, is_final);
        let words = &context.cache.words[..];
        for (lm_index, states) in self.models.iter_mut().enumerate() {
            let model = &*context.weighted.models.language_models[lm_index].model;
            let weight = context.weighted.lm_weights[lm_index];
            let LmStates { cache, word_ranges, hypothesis_states, expansion_states } = states;
            let expansion_states = ensure_length(expansion_states, expansions.len());
            let (mut pending, mut pending_count) =
                (ensure_length(&mut self.pending, expansions.len()), 0);
            for ((index, expansion), state_id) in
                (0..).zip(&*expansions).zip(&mut *expansion_states)
            {
                *state_id = hypothesis_states[edges[expansion.edge as usize].hypothesis as usize];
                let (next_word, end) = word_ranges[expansion.entry as usize];
                pending[pending_count] =
                    PendingExpansion { expansion: index, state_id: *state_id, next_word, end };
                pending_count += usize::from(next_word < end);
            }

            let mut scored_length = 0;
            while pending_count > 0 {
                pending = &mut pending[..std::mem::take(&mut pending_count)];
                cache.advance_states(model, pending, |item| {
                    (&mut item.state_id, words[item.next_word as usize].id)
                });
                scored_length += 1;
                let mut best_score = f32::NEG_INFINITY;
                for read_index in 0..pending.len() {
                    let item = pending[read_index];
                    let transition = &cache[item.state_id];
                    let expansion = &mut expansions[item.expansion as usize];
                    expansion.lm_correction +=
                        weight * (transition.score - words[item.next_word as usize].isolated_score);
                    best_score = fast_max(expansion.total_score(), best_score);
                    let has_more_words = item.next_word + 1 < item.end;
                    expansion_states[item.expansion as usize] =
                        select_unpredictable(has_more_words, expansion.entry, item.state_id);
                    pending[pending_count] =
                        PendingExpansion { next_word: item.next_word + 1, ..item };
                    // Once the state lies within the phrase, the remaining scores are the isolated ones.
                    pending_count +=
                        usize::from(has_more_words & (transition.context_length > scored_length));
                }
                if scored_length == 1 && !is_final {
                    let threshold = best_score - context.limits.first_word_margin;
                    pending_count =
                        prune_below_threshold(&mut pending[..pending_count], expansions, threshold);
                }
            }

            if is_final {
                cache
                    .advance_states(model, expansion_states, |state_id| (state_id, model.end_id()));
                for (expansion, &state_id) in expansions.iter_mut().zip(&*expansion_states) {
                    // As in Moses, `</s>` is not scored after an empty last phrase.
                    let (start, end) = word_ranges[expansion.entry as usize];
                    if start < end {
                        expansion.lm_correction += weight * cache[state_id].score;
                    }
                }
            }
        }
        self.histories.score_expansions(context, edges, expansions, is_final);
    }
}

/// Moves the expansions that reach `threshold` to the front of `pending`, and returns their number.
#[inline]
fn prune_below_threshold(
    pending: &mut [PendingExpansion],
    expansions: &mut [Expansion],
    threshold: f32,
) -> usize {
    let mut write_index = 0;
    for read_index in 0..pending.len() {
        let expansion = &mut expansions[pending[read_index].expansion as usize];
        let is_retained = expansion.total_score() >= threshold;
        expansion.lm_correction += [f32::NEG_INFINITY, 0.0][usize::from(is_retained)];
        pending[write_index] = pending[read_index];
        write_index += usize::from(is_retained);
    }
    write_index
}
