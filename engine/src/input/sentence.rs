//! A source sentence before preprocessing.

use std::sync::Arc;

use polyseme_text::Annotation;

/// Translating takes about a hundred times the memory of the text.
pub const MAX_SENTENCE_BYTES: usize = 1 << 20;

#[derive(Clone, Debug, Default)]
pub struct SourceSentence {
    /// The text without annotations.
    pub text: String,
    /// The tagger's or parser's tokens of `text`; empty for plain text.
    pub tokens: Vec<Token>,
    /// The text of the preceding sentences of the same document, oldest first.
    pub previous_sentences: Vec<Arc<str>>,
    /// The line of its file on which the sentence starts, counted from 1.
    pub line_number: usize,
    /// Consecutive sentences with the same id belong to one document.
    pub document_id: Option<u32>,
}

/// A token of annotated input. `annotation.head` is an index into the sentence's tokens.
#[derive(Clone, Debug, Default)]
pub struct Token {
    pub form: String,
    pub annotation: Annotation,
    pub no_space_after: bool,
}

impl SourceSentence {
    pub fn from_tokens(tokens: Vec<Token>) -> Self {
        let mut text = String::new();
        for token in &tokens {
            text.extend([token.form.as_str(), if token.no_space_after { "" } else { " " }]);
        }
        text.truncate(text.trim_end_matches(' ').len());
        Self { text, tokens, ..Self::default() }
    }
}

impl From<&str> for SourceSentence {
    fn from(text: &str) -> Self {
        Self { text: text.into(), ..Self::default() }
    }
}
