//! Tokenized text in memory, as word ids.

use polyseme_storage::Result;
use polyseme_util::Ragged;

use super::alignment::Alignments;
use super::vocab::Vocab;
use crate::input::lines::{Lines, split_words};

#[derive(Clone, Default, Hash)]
pub struct Corpus {
    pub vocab: Vocab,
    pub sentences: Ragged<u32>,
}

/// A word-aligned parallel corpus. Each field has one row per sentence pair, and every link is
/// within the bounds of its pair.
#[derive(Clone, Default)]
pub struct Bitext {
    pub source: Corpus,
    pub target: Corpus,
    pub alignments: Alignments,
}

impl Corpus {
    /// Reads tokenized text, one sentence per line.
    pub fn read(mut lines: Lines) -> Result<Self> {
        let mut corpus = Self::default();
        while let Some(line) = lines.next_line()? {
            corpus.push(split_words(line));
        }
        Ok(corpus)
    }

    pub fn push<'a>(&mut self, sentence: impl IntoIterator<Item = &'a str>) {
        self.sentences.push(sentence.into_iter().map(|word| self.vocab.intern(word)));
    }

    pub fn len(&self) -> usize {
        self.sentences.len()
    }

    pub fn is_empty(&self) -> bool {
        self.sentences.is_empty()
    }

    /// The number of occurrences of each word, by id.
    pub fn count_words(&self) -> Vec<usize> {
        let mut counts = vec![0; self.vocab.len()];
        self.sentences.items().iter().for_each(|&word| counts[word as usize] += 1);
        counts
    }

    /// The sentences whose entry in `mask` is true, with a vocabulary of their own.
    pub fn select_sentences(&self, mask: &[bool]) -> Self {
        let mut corpus = Self::default();
        for (words, _) in self.sentences.iter().zip(mask).filter(|(_, is_selected)| **is_selected) {
            corpus.push(words.iter().map(|&word| self.vocab.word(word)));
        }
        corpus
    }

    #[inline]
    pub fn sentence(&self, index: usize) -> &[u32] {
        &self.sentences[index]
    }
}

impl<'a> FromIterator<&'a str> for Corpus {
    /// Collects tokenized lines.
    fn from_iter<I: IntoIterator<Item = &'a str>>(lines: I) -> Self {
        let mut corpus = Self::default();
        lines.into_iter().for_each(|line| corpus.push(split_words(line)));
        corpus
    }
}
