//! One side of the corpus, with each word's aligned range and lexical weight factor.

use polyseme_text::{Bitext, Corpus};
use polyseme_util::Ragged;
use rayon::prelude::*;

use super::lexical::{LexicalTable, SentenceMut};
use crate::extraction::AlignedRange;

/// `aligned_ranges` and `weights` have one entry per word of `sentences`.
pub struct CorpusSide<'a> {
    pub sentences: &'a Ragged<u32>,
    pub vocabulary_len: usize,
    pub aligned_ranges: Vec<AlignedRange>,
    /// A word's factor in a lexical weight. It is the same in every pair that contains the word,
    /// since all of the word's links lie inside the pair.
    pub weights: Vec<f32>,
}

/// Builds the source side and the target side.
pub fn build_sides(bitext: &Bitext) -> (CorpusSide<'_>, CorpusSide<'_>) {
    let lexicon = LexicalTable::count(bitext);
    let (mut source, mut target) =
        (CorpusSide::new(&bitext.source), CorpusSide::new(&bitext.target));
    let pairs = source.sentences_mut().into_par_iter().zip(target.sentences_mut()).enumerate();
    pairs.for_each_init(Default::default, |sums, (index, (mut source, mut target))| {
        let links = &bitext.alignments[index];
        AlignedRange::extend_by_links(links, source.aligned_ranges, target.aligned_ranges);
        lexicon.compute_weights(links, &mut source, &mut target, sums);
    });
    (source, target)
}

impl<'a> CorpusSide<'a> {
    fn new(corpus: &'a Corpus) -> Self {
        let len = corpus.sentences.items().len();
        Self {
            sentences: &corpus.sentences,
            vocabulary_len: corpus.vocab.len(),
            aligned_ranges: vec![AlignedRange::UNALIGNED; len],
            weights: vec![0.0; len],
        }
    }

    fn sentences_mut(&mut self) -> Vec<SentenceMut<'_>> {
        let (mut aligned_ranges, mut weights) =
            (&mut self.aligned_ranges[..], &mut self.weights[..]);
        let sentences = self.sentences.iter().map_while(|words| {
            let aligned_ranges = aligned_ranges.split_off_mut(..words.len())?;
            Some(SentenceMut {
                words,
                aligned_ranges,
                weights: weights.split_off_mut(..words.len())?,
            })
        });
        sentences.collect()
    }

    pub fn size_in_bytes(&self) -> usize {
        size_of_val(&self.aligned_ranges[..]) + size_of_val(&self.weights[..])
    }

    /// All sentences, concatenated.
    #[inline]
    pub fn words(&self) -> &'a [u32] {
        self.sentences.items()
    }
}
