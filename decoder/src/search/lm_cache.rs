//! Caches one language model's queries within a sentence. Hypotheses that differ only in coverage
//! query the same (state, word) pairs.

use std::hint::select_unpredictable;

use polyseme_lm::{LanguageModel, State};
use polyseme_util::mix;

use crate::branchless::ensure_length;

/// Small enough for the direct-mapped table to stay in the CPU cache.
const SLOT_COUNT: usize = 1 << 12;

/// The result of a query. Its index in the cache is the id of the resulting state.
#[derive(Clone, Copy)]
pub(super) struct Transition {
    pub state_hash: u64,
    /// The log10 probability of the word.
    pub score: f32,
    /// The number of words in the resulting state.
    pub context_length: u32,
}

#[derive(Clone, Copy, Default)]
#[repr(C, packed(4))]
struct Slot {
    /// A hash of the generation, the input state and the word.
    cache_key: u64,
    state_id: u32,
}

pub(super) struct LmCache {
    transitions: Vec<Transition>,
    /// Parallel to `transitions`, with stale values beyond its length.
    states: Vec<State>,
    /// `(state_id, word)` of each cache miss in the current batch.
    pending_queries: Vec<(u32, u32)>,
    pending_scores: Vec<f32>,
    slots: Box<[Slot; SLOT_COUNT]>,
    /// Incremented to invalidate all slots.
    generation: u32,
}

impl Default for LmCache {
    fn default() -> Self {
        let (transitions, states, pending_queries, pending_scores, generation) = Default::default();
        let slots = Box::new([Slot::default(); _]);
        Self { transitions, states, pending_queries, pending_scores, slots, generation }
    }
}

impl LmCache {
    /// Empties the cache and assigns consecutive ids from 0 to `states`.
    pub fn reset<'a>(&mut self, states: impl Iterator<Item = &'a State>) {
        self.truncate(0);
        for state in states {
            self.push_state(state);
        }
    }

    /// Discards the states with ids from `fixed_count`, except `live_ids`, which are renumbered.
    pub fn compact(&mut self, fixed_count: usize, live_ids: &mut [u32]) {
        let live_states = Vec::from_iter(live_ids.iter().map(|&id| self.states[id as usize]));
        self.truncate(fixed_count);
        for (id, state) in live_ids.iter_mut().zip(&live_states) {
            *id = self.push_state(state);
        }
    }

    fn truncate(&mut self, state_count: usize) {
        self.generation = self.generation.wrapping_add(1);
        self.transitions.truncate(state_count);
    }

    #[inline]
    fn push_state(&mut self, state: &State) -> u32 {
        let id = self.transitions.len();
        self.transitions.push(Transition::new(0.0, state));
        ensure_length(&mut self.states, id + 1)[id] = *state;
        id as u32
    }

    pub fn state_count(&self) -> usize {
        self.transitions.len()
    }

    pub fn count_bytes(&self) -> usize {
        self.state_count() * (size_of::<Transition>() + size_of::<State>())
    }

    /// Advances each item's state id by one word; `get_query` returns both. The model is queried
    /// in one batch, so that its memory accesses overlap.
    #[inline]
    pub fn advance_states<T>(
        &mut self,
        model: &LanguageModel,
        items: &mut [T],
        get_query: impl Fn(&mut T) -> (&mut u32, u32),
    ) {
        let (transitions, slots) = (&self.transitions[..], &mut *self.slots);
        let (queries, mut miss_count) = (ensure_length(&mut self.pending_queries, items.len()), 0);
        let generation = u64::from(self.generation) << 32;
        for item in items {
            let (state_id, word) = get_query(item);
            let cache_key =
                mix(transitions[*state_id as usize].state_hash, generation | u64::from(word));
            let slot = &mut slots[cache_key as usize % SLOT_COUNT];
            let is_miss = { slot.cache_key } != cache_key;
            queries[miss_count] = (*state_id, word);
            *state_id = select_unpredictable(
                is_miss,
                (transitions.len() + miss_count) as u32,
                slot.state_id,
            );
            *slot = Slot { cache_key, state_id: *state_id };
            miss_count += usize::from(is_miss);
        }
        self.score_pending_queries(model, miss_count);
    }

    #[inline(never)]
    fn score_pending_queries(&mut self, model: &LanguageModel, count: usize) {
        for &(state_id, word) in &self.pending_queries[..count] {
            model.prefetch(&self.states[state_id as usize], word);
        }
        let first_new_id = self.transitions.len();
        ensure_length(&mut self.states, first_new_id + count);
        let (in_states, out_states) = self.states.split_at_mut(first_new_id);
        let scores = ensure_length(&mut self.pending_scores, count);
        for ((&(state_id, word), out_state), score) in
            self.pending_queries.iter().zip(&mut *out_states).zip(&mut *scores)
        {
            *score = model.score_into(&in_states[state_id as usize], word, out_state);
        }
        // A separate pass, since hashing a state right after writing it stalls store forwarding.
        self.transitions.extend(
            scores.iter().zip(out_states).map(|(&score, state)| Transition::new(score, state)),
        );
    }
}

impl Transition {
    #[inline]
    fn new(score: f32, state: &State) -> Self {
        Self { state_hash: state.hash_key(), score, context_length: state.len() as u32 }
    }
}

impl std::ops::Index<u32> for LmCache {
    type Output = Transition;

    #[inline]
    fn index(&self, state_id: u32) -> &Transition {
        &self.transitions[state_id as usize]
    }
}
