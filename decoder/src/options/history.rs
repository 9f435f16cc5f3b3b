//! The target words of a sentence's translation options as a history scorer sees them, and their
//! scores in isolation.

use std::ops::Range;

use polyseme_phrase_table::Candidates;
use polyseme_text::Link;
use polyseme_util::Ragged;

use crate::error::Result;
use crate::features::history::{HISTORY_LENGTH, History, TargetWord, assign_source_positions};
use crate::features::history_cache::{HistoryCache, WeightedHistoryScorer};
use crate::options::cache::TranslationOptionCache;
use crate::options::context::SentenceContext;
use crate::options::table::{EntryOrigin, OptionTable};
use crate::options::word_id_map::WordIdMap;

/// Empty if the sentence has no history scorer.
#[derive(Default)]
pub(crate) struct HistoryWords {
    /// By table entry.
    pub words: Ragged<TargetWord>,
    /// By table entry, the weighted score in isolation of the words whose history starts before it.
    pub boundary_scores: Vec<f32>,
    /// Per phrase table, a lazily filled map from its word ids to the scorer's.
    word_id_maps: Vec<WordIdMap>,
    score_cache: HistoryCache,
}

impl HistoryWords {
    /// Also adds each entry's score in isolation to its estimate.
    pub fn build(
        &mut self,
        context: &SentenceContext,
        table: &mut OptionTable,
        cache: &TranslationOptionCache,
    ) -> Result<()> {
        let Some(weighted) = context.get_history_scorer() else { return Ok(()) };
        self.collect_words(context, weighted, table, cache)?;
        self.score_in_isolation(weighted, table);
        Ok(())
    }

    fn collect_words(
        &mut self,
        context: &SentenceContext,
        weighted: WeightedHistoryScorer,
        table: &OptionTable,
        cache: &TranslationOptionCache,
    ) -> Result<()> {
        let (sentence, tables) = (context.sentence, &context.weighted.models.tables);
        let sentence_length = sentence.input().sentence.words.len();
        self.words = Ragged::default();
        self.word_id_maps.resize_with(tables.len(), WordIdMap::default);
        let get_word_id = |word: &str| weighted.scorer.get_word_id(word);
        let mut candidates = Candidates::without_reordering();
        let (mut words, mut decoded_match) = (Vec::new(), None);
        for span in &table.spans {
            let source = &span.source;
            for entry in &table.entries[span.entries.clone()] {
                let (strings, links): (&[String], &[Link]) = match entry.origin {
                    EntryOrigin::Table(match_index) => {
                        let phrase_match = &sentence.matches[match_index as usize];
                        let phrase_table = &tables[phrase_match.table_index].table;
                        if decoded_match.replace(match_index) != Some(match_index) {
                            phrase_table
                                .read_candidates(phrase_match.phrase_id, &mut candidates)?;
                        }
                        let option = &cache.options[entry.option_index as usize];
                        let candidate = candidates.get(option.candidate_index as usize);
                        let word_ids = &mut self.word_id_maps[phrase_match.table_index];
                        let ids = word_ids.map_words(phrase_table, candidate.words(), get_word_id);
                        words.extend(ids.map(|id| TargetWord { id, position: 0 }));
                        affiliate_phrase(
                            &mut words,
                            candidate.alignment(),
                            source,
                            sentence_length,
                        );
                        self.words.push(words.drain(..));
                        continue;
                    }
                    EntryOrigin::Forced(index) => {
                        (&sentence.input().forced[index as usize].words, &[])
                    }
                    EntryOrigin::Proposed(index) => {
                        let (source_index, option_index) = table.proposals[index as usize];
                        let option = &sentence.proposed_options()[source_index][option_index];
                        (&option.words, &option.alignment)
                    }
                    EntryOrigin::Adapted(index) => {
                        let option = &sentence.adapted_options()[index as usize];
                        (&option.words, &option.alignment)
                    }
                    EntryOrigin::Oov => (context.translate_oov(source.start), &[]),
                };
                let ids = strings.iter().map(|word| get_word_id(word));
                words.extend(ids.map(|id| TargetWord { id, position: 0 }));
                affiliate_phrase(&mut words, links.iter().copied(), source, sentence_length);
                self.words.push(words.drain(..));
            }
        }
        Ok(())
    }

    /// A phrase is assumed to follow the preceding source word. The entries of a span advance in
    /// lockstep, which puts queries with equal histories next to each other.
    fn score_in_isolation(&mut self, weighted: WeightedHistoryScorer, table: &mut OptionTable) {
        self.score_cache.clear();
        let (mut queried_words, mut histories) = (Vec::new(), Vec::new());
        for span in &table.spans {
            let words = [History::UNAVAILABLE; HISTORY_LENGTH];
            let history = History { words, source_end: span.source.start as u32 };
            histories.extend(span.entries.clone().map(|entry| (entry, history)));
            let mut word_index = 0;
            while !histories.is_empty() {
                histories.retain_mut(|(entry, history)| {
                    let Some(&word) = self.words[*entry].get(word_index) else { return false };
                    self.score_cache.push_query(*history, word);
                    history.push(word);
                    queried_words.push((*entry, word_index < HISTORY_LENGTH));
                    true
                });
                word_index += 1;
            }
        }
        self.boundary_scores.clear();
        self.boundary_scores.resize(table.entries.len(), 0.0);
        for (score, (entry, is_at_boundary)) in
            self.score_cache.drain_scores(weighted).zip(queried_words)
        {
            table.entries[entry].estimate += score;
            self.boundary_scores[entry] += if is_at_boundary { score } else { 0.0 };
        }
    }
}

/// Unaligned words at the end of a phrase belong to the word that is translated next, which is
/// assumed to follow `source`. A phrase without links belongs to its first source word.
fn affiliate_phrase(
    words: &mut [TargetWord],
    links: impl Iterator<Item = Link>,
    source: &Range<usize>,
    sentence_length: usize,
) {
    let mut links = links.peekable();
    let final_position = links.peek().map_or(source.start, |_| source.end.min(sentence_length - 1));
    assign_source_positions(words, links, source.start as u32, final_position as u32);
}
