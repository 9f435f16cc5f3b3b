//! Training instances: the table's source phrases in a sentence pair, labelled by phrase extraction.

use std::ops::Range;

use polyseme_phrase_table::{Candidates, Extractor, PhraseTable};
use polyseme_storage::Result;
use polyseme_text::{Bitext, Link};

/// Extracts labelled instances of a table's phrases from an aligned corpus.
pub struct Labeler<'a> {
    pub table: &'a PhraseTable,
    pub bitext: &'a Bitext,
    max_phrase_length: usize,
    /// Maps the corpus's word ids to the table's.
    source_ids: Vec<Option<u32>>,
    target_ids: Vec<Option<u32>>,
}

/// A sentence pair in the table's word ids. `None` is a word that is not in the table.
pub struct EncodedPair<'a> {
    pub source: Vec<Option<u32>>,
    pub target: Vec<Option<u32>>,
    pub links: &'a [Link],
}

/// A source span and a target span.
pub(crate) type PhrasePair = (Range<usize>, Range<usize>);

/// One occurrence of a source phrase.
pub struct Instance<'a> {
    pub span: Range<usize>,
    /// Without their reordering scores.
    pub candidates: &'a Candidates,
    /// The indices of the candidates that were extracted for this occurrence. There are several if
    /// unaligned target words border the translation, and none if the span is not a translation unit.
    pub correct_indices: &'a [usize],
}

impl<'a> Labeler<'a> {
    /// `max_phrase_length` is the limit that the table was extracted with.
    pub fn new(table: &'a PhraseTable, bitext: &'a Bitext, max_phrase_length: usize) -> Self {
        let source_ids = bitext.source.vocab.iter().map(|word| table.source_id(word)).collect();
        let target_ids = bitext.target.vocab.iter().map(|word| table.target_id(word)).collect();
        Self { table, bitext, max_phrase_length, source_ids, target_ids }
    }

    pub fn encode_pair(&self, sentence_index: usize) -> EncodedPair<'a> {
        let map_ids =
            |words: &[u32], ids: &[_]| words.iter().map(|&word| ids[word as usize]).collect();
        EncodedPair {
            source: map_ids(self.bitext.source.sentence(sentence_index), &self.source_ids),
            target: map_ids(self.bitext.target.sentence(sentence_index), &self.target_ids),
            links: &self.bitext.alignments[sentence_index],
        }
    }

    pub(crate) fn iter_source_words(
        &self,
        sentence_index: usize,
    ) -> impl Iterator<Item = &'a str> + use<'a> {
        let source = &self.bitext.source;
        source.sentence(sentence_index).iter().map(|&id| source.vocab.word(id))
    }

    /// The source and target span of each extracted phrase pair, sorted by source start.
    pub(crate) fn extract_phrase_pairs(&self, pair: &EncodedPair) -> Vec<PhrasePair> {
        let mut phrase_pairs = Vec::new();
        let (source_length, target_length) = (pair.source.len(), pair.target.len());
        let push_pair = |source, target| phrase_pairs.push((source, target));
        Extractor::default().extract(
            source_length,
            target_length,
            pair.links,
            self.max_phrase_length,
            push_pair,
        );
        phrase_pairs
    }

    /// Visits every source span that is in the table, ordered by start and then by length.
    pub fn for_each_instance(&self, pair: &EncodedPair, visit: impl FnMut(Instance)) -> Result<()> {
        self.for_each_instance_of(pair, &self.extract_phrase_pairs(pair), visit)
    }

    /// [`for_each_instance`](Self::for_each_instance), given the extracted `phrase_pairs`.
    pub(crate) fn for_each_instance_of(
        &self,
        pair: &EncodedPair,
        phrase_pairs: &[PhrasePair],
        mut visit: impl FnMut(Instance),
    ) -> Result<()> {
        let mut remaining_pairs = phrase_pairs;
        let (mut candidates, mut phrases, mut correct) =
            (Candidates::without_reordering(), vec![], vec![]);
        for start in 0..pair.source.len() {
            let pair_count = remaining_pairs.partition_point(|(source, _)| source.start <= start);
            let current_pairs;
            (current_pairs, remaining_pairs) = remaining_pairs.split_at(pair_count);
            self.table
                .for_each_prefix(&pair.source[start..], |length, id| phrases.push((length, id)))?;
            for (length, phrase_id) in phrases.drain(..) {
                self.table.read_candidates(phrase_id, &mut candidates)?;
                correct.clear();
                for (_, target) in current_pairs.iter().filter(|(source, _)| source.len() == length)
                {
                    let words = &pair.target[target.clone()];
                    correct.extend(candidates.iter().position(|candidate| {
                        candidate.words().iter().map(|&id| Some(id)).eq(words.iter().copied())
                    }));
                }
                visit(Instance {
                    span: start..start + length,
                    candidates: &candidates,
                    correct_indices: &correct,
                });
            }
        }
        Ok(())
    }
}
