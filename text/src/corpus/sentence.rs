//! A tokenized sentence with its annotations and document context.

use std::sync::Arc;

use crate::input::lines::split_words;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sentence {
    pub words: Vec<String>,
    /// One per word, or empty if the sentence is not annotated.
    pub annotations: Vec<Annotation>,
    /// The words of the last few sentences before this one in its document, oldest first.
    pub previous_sentences: Vec<Arc<[String]>>,
}

/// A tagger's or parser's output for one word.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Annotation {
    pub tag: Option<String>,
    pub lemma: Option<String>,
    /// The index of the word's dependency head.
    pub head: Option<usize>,
    pub relation: Option<String>,
}

impl Sentence {
    pub fn new(words: Vec<String>) -> Self {
        Self { words, ..Self::default() }
    }

    pub fn from_tokenized(line: &str) -> Self {
        Self::new(split_words(line).map(str::to_owned).collect())
    }
}
