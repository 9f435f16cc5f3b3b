//! The source words that a model can translate.

use std::sync::Arc;

use polyseme_decoder::Models;
use polyseme_phrase_table::{Candidates, PhraseTable};

/// A word that was extracted less often is too likely to have a wrong translation.
const MIN_RELIABLE_COUNT: u32 = 10;
/// A table with fewer source words is of a glossary or a small catalog, where most words are rare.
const MIN_CORPUS_VOCABULARY_SIZE: usize = 4_000;

/// The default has no tables, as during training, and contains every word.
#[derive(Default)]
pub(super) struct SourceVocabulary {
    tables: Vec<Arc<PhraseTable>>,
}

impl SourceVocabulary {
    pub fn new(models: &Models) -> Self {
        Self { tables: models.tables.iter().map(|feature| feature.table.clone()).collect() }
    }

    pub fn contains(&self, word: &str) -> bool {
        self.tables.is_empty() || self.tables.iter().any(|table| table.source_id(word).is_some())
    }

    /// Whether a table's translations of `word` alone rest on enough occurrences.
    pub fn is_reliable(&self, word: &str) -> bool {
        self.tables.iter().any(|table| {
            let is_small = table.source_vocabulary_len() < MIN_CORPUS_VOCABULARY_SIZE;
            read_candidates(table, word).is_some_and(|candidates| {
                is_small
                    || candidates.source_count().is_none_or(|count| count >= MIN_RELIABLE_COUNT)
            })
        })
    }

    /// Returns the one-word translations of `word` in the first table that has any, with p(e|f).
    pub fn look_up_translations(&self, word: &str) -> Vec<(String, f32)> {
        let look_up = |table: &Arc<PhraseTable>| {
            let candidates = read_candidates(table, word)?;
            let entries = candidates.iter().zip(candidates.compute_context_free_probabilities());
            let entries = entries.filter(|(candidate, _)| candidate.words().len() == 1);
            Some(
                entries
                    .map(|(candidate, probability)| {
                        (table.target_word(candidate.words()[0]).into(), probability)
                    })
                    .collect(),
            )
        };
        self.tables.iter().find_map(look_up).unwrap_or_default()
    }
}

/// Returns `None` if `word` is no phrase of `table`. The decoder's own lookup reports a corrupted table.
fn read_candidates(table: &PhraseTable, word: &str) -> Option<Candidates> {
    let (mut phrase, mut candidates) = (None, Candidates::default());
    table.for_each_prefix(&[table.source_id(word)], |_, id| phrase = Some(id)).ok()?;
    table.read_candidates(phrase?, &mut candidates).ok()?;
    Some(candidates)
}
