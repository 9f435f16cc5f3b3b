//! The words of one side of the corpus, with their frequencies, stems and jump classes.

use std::cmp::Reverse;

use polyseme_text::{Corpus, Vocab, is_han};
use unicode_normalization::UnicodeNormalization;

use crate::jumps::START_CLASS;

pub struct SideVocabulary {
    pub words: Vocab,
    pub frequencies: Vec<u32>,
    pub stems: Vocab,
    /// The stem of each word.
    pub stem_ids: Vec<u32>,
    /// The jump class of each word: a unique class if it is frequent, otherwise 0.
    pub classes: Vec<u8>,
}

impl SideVocabulary {
    pub fn from_corpus(corpus: &Corpus) -> Self {
        let mut frequencies = vec![0u32; corpus.vocab.len()];
        for &word in corpus.sentences.items() {
            frequencies[word as usize] = frequencies[word as usize].saturating_add(1);
        }
        Self::new(corpus.vocab.clone(), frequencies)
    }

    pub fn new(words: Vocab, frequencies: Vec<u32>) -> Self {
        let mut stems = Vocab::default();
        let stem_ids = words.iter().map(|word| stems.intern(&extract_stem(word))).collect();
        let mut by_frequency: Vec<usize> = (0..words.len()).collect();
        by_frequency.sort_by_key(|&word| Reverse(frequencies[word]));
        let mut classes = vec![0; words.len()];
        for (class, word) in (1..START_CLASS).zip(by_frequency) {
            classes[word] = class;
        }
        Self { words, frequencies, stems, stem_ids, classes }
    }
}

/// The first four characters of a word, without case or accents, or its first Han character.
pub fn extract_stem(word: &str) -> String {
    let is_accent = |letter: &char| ('\u{300}'..='\u{36f}').contains(letter);
    let len = if word.starts_with(is_han) { 1 } else { 4 };
    word.nfd().filter(|letter| !is_accent(letter)).flat_map(char::to_lowercase).take(len).collect()
}
