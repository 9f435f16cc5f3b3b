//! Looks up all spans of a sentence in the phrase tables.

use std::ops::Range;

use polyseme_phrase_table::{Candidates, PhraseId};
use polyseme_text::Sentence;

use crate::error::{Error, Result};
use crate::features::models::Models;
use crate::features::sense_scores::Span;
use crate::limits::{MAX_DISTORTION, MAX_SENTENCE_WORDS};

/// A source span that occurs in one phrase table.
#[derive(Clone, Debug)]
pub(crate) struct PhraseMatch {
    pub source: Range<usize>,
    pub table_index: usize,
    pub phrase_id: PhraseId,
}

impl PhraseMatch {
    pub fn sort_key(&self) -> (usize, usize) {
        (self.source.start, self.source.end)
    }
}

/// Phrase table lookup, with buffers that are reused across sentences.
#[derive(Default)]
pub struct Lookup {
    matches: Vec<PhraseMatch>,
    candidate_buffers: Vec<Candidates>,
    word_ids: Vec<Option<u32>>,
}

impl Lookup {
    /// Returns every span of `sentence` that is in a table, overlapping ones included, with all its
    /// candidates. Spans are sorted by start, end and table.
    pub fn spans<'a>(
        &'a mut self,
        models: &'a Models,
        sentence: &Sentence,
    ) -> Result<Vec<Span<'a>>> {
        self.find_matches(models, sentence)?;
        self.read_matched_spans(models)
    }

    pub(crate) fn find_matches(
        &mut self,
        models: &Models,
        sentence: &Sentence,
    ) -> Result<&[PhraseMatch]> {
        let length = sentence.words.len();
        if length > MAX_SENTENCE_WORDS {
            return Err(Error::SentenceTooLong(length));
        }
        self.matches.clear();
        for (table_index, feature) in models.tables.iter().enumerate() {
            self.word_ids.clear();
            self.word_ids.extend(sentence.words.iter().map(|word| feature.table.source_id(word)));
            for start in 0..length {
                let words = &self.word_ids[start..length.min(start + MAX_DISTORTION)];
                feature.table.for_each_prefix(words, |prefix_length, phrase_id| {
                    let source = start..start + prefix_length;
                    self.matches.push(PhraseMatch { source, table_index, phrase_id });
                })?;
            }
        }
        self.matches.sort_by_key(PhraseMatch::sort_key);
        Ok(&self.matches)
    }

    /// Decodes the candidates of the last result of [`find_matches`](Self::find_matches).
    pub(crate) fn read_matched_spans<'a>(
        &'a mut self,
        models: &'a Models,
    ) -> Result<Vec<Span<'a>>> {
        read_spans(models, &self.matches, &mut self.candidate_buffers)
    }
}

/// Decodes the candidates of `matches` into `buffers`, which grows as needed.
pub(crate) fn read_spans<'a>(
    models: &'a Models,
    matches: &[PhraseMatch],
    buffers: &'a mut Vec<Candidates>,
) -> Result<Vec<Span<'a>>> {
    buffers.resize_with(matches.len().max(buffers.len()), Candidates::default);
    let spans = matches.iter().zip(buffers).map(|(phrase_match, candidates)| {
        let table = &*models.tables[phrase_match.table_index].table;
        table.read_candidates(phrase_match.phrase_id, candidates)?;
        Ok(Span { range: phrase_match.source.clone(), candidates, table })
    });
    spans.collect()
}
