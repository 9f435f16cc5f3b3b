//! Translation options with their context-independent scores, cached across sentences.

use std::cmp::Reverse;
use std::ops::Range;

use hashbrown::HashMap;
use polyseme_lm::State;
use polyseme_phrase_table::{Candidates, PhraseId};
use polyseme_util::vector::dot;

use crate::error::Result;
use crate::features::orientation::{Orientation, PerOrientation};
use crate::features::reordering::Direction;
use crate::features::weighted_models::WeightedModels;
use crate::options::lookup::PhraseMatch;
use crate::options::word_id_map::WordIdMap;

/// Above this many options, all but the most frequently used source phrases are evicted.
const MAX_CACHED_OPTIONS: usize = 100_000;
const PREFETCH_DISTANCE: usize = 16;

/// A target phrase for a source phrase. All scores are weighted.
#[derive(Clone, Copy, Default)]
pub(crate) struct TranslationOption {
    /// The table scores, the penalties, and the LM scores of the target phrase in isolation.
    pub estimate: f32,
    pub reordering: ReorderingScores,
    /// Its index among the source phrase's candidates.
    pub candidate_index: u32,
    /// The start of its words in the cache's `words`: one run of `word_count` per language model.
    words_start: u32,
    pub word_count: u32,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct ReorderingScores {
    pub backward: PerOrientation<f32>,
    pub forward: PerOrientation<f32>,
}

/// A target word in one language model's vocabulary.
#[derive(Clone, Copy)]
pub(crate) struct LmWord {
    pub id: u32,
    /// Its log10 probability given only the preceding words of its phrase.
    pub isolated_score: f32,
}

struct CacheEntry {
    options: Range<usize>,
    hit_count: u32,
}

#[derive(Default)]
pub(crate) struct TranslationOptionCache {
    pub options: Vec<TranslationOption>,
    /// The hierarchical models' part of each option's reordering scores; empty without such models.
    pub hierarchical_scores: Vec<ReorderingScores>,
    pub words: Vec<LmWord>,
    /// Per language model and scored option, the LM state after the target phrase in isolation.
    final_states: Vec<Vec<State>>,
    /// The number of options whose LM scores are computed.
    scored_count: usize,
    pending_options: Vec<u32>,
    /// Keyed by table index and source phrase.
    entries: HashMap<(usize, PhraseId), CacheEntry>,
    /// Per table and language model, a lazily filled map from table word ids to LM word ids.
    word_id_maps: Vec<WordIdMap>,
    candidates: Candidates,
}

impl TranslationOptionCache {
    /// Invalidates option indices, so it must be called between sentences.
    pub fn evict_if_full(&mut self) {
        if self.options.len() <= MAX_CACHED_OPTIONS {
            return;
        }
        let mut entries = Vec::from_iter(self.entries.drain());
        entries.sort_unstable_by_key(|(_, entry)| Reverse(entry.hit_count));
        let mut total = 0;
        entries.retain(|(_, entry)| {
            total += entry.options.len();
            total <= MAX_CACHED_OPTIONS / 2
        });

        // In storage order, options only move to lower indices, so compaction can be in place.
        entries.sort_unstable_by_key(|(_, entry)| entry.options.start);
        let (mut option_count, mut word_count) = (0, 0);
        for (key, CacheEntry { options, hit_count }) in entries {
            let moved_options = option_count..option_count + options.len();
            self.entries
                .insert(key, CacheEntry { options: moved_options, hit_count: hit_count / 2 });
            for index in options {
                let option = self.options[index];
                let words =
                    option.words_start as usize..option.word_range(self.final_states.len()).start;
                self.words.copy_within(words.clone(), word_count);
                self.options[option_count] =
                    TranslationOption { words_start: word_count as u32, ..option };
                self.final_states
                    .iter_mut()
                    .for_each(|states| states[option_count] = states[index]);
                if !self.hierarchical_scores.is_empty() {
                    self.hierarchical_scores[option_count] = self.hierarchical_scores[index];
                }
                (option_count, word_count) = (option_count + 1, word_count + words.len());
            }
        }
        self.options.truncate(option_count);
        self.hierarchical_scores.truncate(option_count);
        self.words.truncate(word_count);
        self.final_states.iter_mut().for_each(|states| states.truncate(option_count));
        self.scored_count = option_count;
    }

    #[inline]
    pub fn final_state(&self, option_index: usize, lm_index: usize) -> &State {
        &self.final_states[lm_index][option_index]
    }

    /// The indices of a source phrase's options, in candidate order. Newly loaded options lack
    /// their LM scores until [`score_in_isolation`](Self::score_in_isolation).
    pub fn get_or_load(
        &mut self,
        weighted: &WeightedModels,
        phrase_match: &PhraseMatch,
    ) -> Result<Range<usize>> {
        let PhraseMatch { table_index, phrase_id, .. } = *phrase_match;
        if let Some(entry) = self.entries.get_mut(&(table_index, phrase_id)) {
            entry.hit_count = entry.hit_count.saturating_add(1);
            return Ok(entry.options.clone());
        }
        let table = &weighted.models.tables[table_index].table;
        let lms = &weighted.models.language_models;
        let table_weights =
            &weighted.weights[weighted.layout.offsets.tables[table_index]..][..table.score_count()];
        let mut candidates = std::mem::take(&mut self.candidates);
        table.read_candidates(phrase_id, &mut candidates)?;
        self.word_id_maps.resize_with(weighted.models.tables.len() * lms.len(), WordIdMap::default);

        let start = self.options.len();
        for (index, candidate) in candidates.iter().enumerate() {
            let words_start = self.words.len();
            for (lm_index, lm) in lms.iter().enumerate() {
                let word_ids = &mut self.word_id_maps[table_index * lms.len() + lm_index];
                let ids = word_ids.map_words(table, candidate.words(), |word| lm.get_word_id(word));
                self.words.extend(ids.map(|id| LmWord { id, isolated_score: 0.0 }));
            }
            let option = TranslationOption {
                estimate: dot(candidate.scores(), table_weights),
                candidate_index: index as u32,
                words_start: words_start as u32,
                word_count: candidate.words().len() as u32,
                ..TranslationOption::default()
            };
            self.push_option(weighted, option, |model_index| candidate.reordering(model_index));
        }
        self.candidates = candidates;
        let options = start..self.options.len();
        self.entries.insert(
            (table_index, phrase_id),
            CacheEntry { options: options.clone(), hit_count: 0 },
        );
        Ok(options)
    }

    /// Adds an option for the current sentence only, and returns its index. `score` excludes the
    /// word and phrase penalties and the LM scores.
    pub fn add_transient_option<'a>(
        &mut self,
        weighted: &WeightedModels,
        words: &[String],
        score: f32,
        get_reordering_scores: impl Fn(usize) -> Option<&'a [f32]>,
    ) -> usize {
        let (index, words_start) = (self.options.len(), self.words.len() as u32);
        for lm in &weighted.models.language_models {
            let ids = words.iter().map(|word| lm.get_word_id(word));
            self.words.extend(ids.map(|id| LmWord { id, isolated_score: 0.0 }));
        }
        let option = TranslationOption {
            estimate: score,
            words_start,
            word_count: words.len() as u32,
            ..TranslationOption::default()
        };
        self.push_option(weighted, option, get_reordering_scores);
        self.score_in_isolation(weighted);
        index
    }

    /// Adds the penalties and the reordering scores to `option`, and appends it.
    fn push_option<'a>(
        &mut self,
        weighted: &WeightedModels,
        mut option: TranslationOption,
        get_reordering_scores: impl Fn(usize) -> Option<&'a [f32]>,
    ) {
        let (offsets, weights) = (&weighted.layout.offsets, &weighted.weights);
        option.estimate += weights[offsets.phrase_penalty]
            - weights[offsets.word_penalty] * option.word_count as f32;
        for (lm_index, lm) in weighted.models.language_models.iter().enumerate() {
            if lm.has_oov_feature {
                let words = &self.words[option.word_range(lm_index)];
                let oov_count =
                    words.iter().filter(|word| word.id == lm.model.unknown_id()).count();
                option.estimate +=
                    weights[offsets.language_models[lm_index] + 1] * oov_count as f32;
            }
        }

        let mut hierarchical_scores = ReorderingScores::default();
        for (index, model) in weighted.models.reordering.iter().enumerate() {
            let Some(scores) = get_reordering_scores(index).or(model.default_scores.as_deref())
            else {
                continue;
            };
            let weight_scores = |direction| {
                Orientation::ALL.map(|orientation| {
                    let indices = model.kind.locate_score(direction, orientation);
                    indices.map_or(0.0, |(score_index, value_index)| {
                        scores[score_index] * weights[offsets.reordering[index] + value_index]
                    })
                })
            };
            let model_scores = ReorderingScores {
                backward: weight_scores(Direction::Backward),
                forward: weight_scores(Direction::Forward),
            };
            option.reordering += &model_scores;
            if model.kind.is_hierarchical {
                hierarchical_scores += &model_scores;
            }
        }
        self.options.push(option);
        self.hierarchical_scores
            .extend(weighted.has_hierarchical_reordering.then_some(hierarchical_scores));
    }

    /// Computes the LM scores of all new options without left context. The options advance in
    /// lockstep, one word per pass, so that their cache misses overlap.
    pub fn score_in_isolation(&mut self, weighted: &WeightedModels) {
        let Self { options, words, final_states, pending_options: pending, .. } = self;
        let lms = &weighted.models.language_models;
        final_states.resize_with(lms.len(), Vec::new);
        for (lm_index, (lm, states)) in lms.iter().zip(final_states).enumerate() {
            states.resize(options.len(), State::EMPTY);
            pending.extend(
                (self.scored_count..options.len())
                    .filter(|&index| options[index].word_count > 0)
                    .map(|index| index as u32),
            );
            let mut position = 0;
            while !pending.is_empty() {
                let mut write_index = 0;
                for read_index in 0..pending.len() {
                    if let Some(&upcoming) = pending.get(read_index + PREFETCH_DISTANCE) {
                        let word =
                            words[options[upcoming as usize].word_range(lm_index).start + position];
                        lm.model.prefetch(&states[upcoming as usize], word.id);
                    }
                    let index = pending[read_index] as usize;
                    let option = &mut options[index];
                    let word = &mut words[option.word_range(lm_index).start + position];
                    let in_state = states[index];
                    word.isolated_score =
                        lm.model.score_into(&in_state, word.id, &mut states[index]);
                    option.estimate += word.isolated_score * weighted.lm_weights[lm_index];
                    pending[write_index] = index as u32;
                    write_index += usize::from(position + 1 < option.word_count as usize);
                }
                pending.truncate(write_index);
                position += 1;
            }
        }
        self.scored_count = options.len();
    }
}

impl TranslationOption {
    /// The range of the cache's `words` that holds this option's words for one language model.
    #[inline]
    pub fn word_range(&self, lm_index: usize) -> Range<usize> {
        let start = self.words_start as usize + lm_index * self.word_count as usize;
        start..start + self.word_count as usize
    }
}

impl std::ops::AddAssign<&Self> for ReorderingScores {
    fn add_assign(&mut self, other: &Self) {
        for orientation in 0..Orientation::ALL.len() {
            self.backward[orientation] += other.backward[orientation];
            self.forward[orientation] += other.forward[orientation];
        }
    }
}
