//! The input of a neural model.

use std::ops::Range;
use std::path::Path;

use polyseme_text::lexical_sample::SenseExample;

use crate::Error;

/// A source sentence, with its file and line for error messages.
#[derive(Clone, Debug)]
pub struct SourceSentence<'a> {
    pub text: &'a str,
    /// Byte range in `text` of the word whose states are extracted.
    pub word_span: Range<usize>,
    pub path: &'a Path,
    pub line: usize,
}

impl SourceSentence<'_> {
    pub(crate) fn create_error(&self, message: impl ToString) -> Error {
        polyseme_storage::Error::line(self.path, self.line, message).into()
    }
}

impl<'a> From<&'a SenseExample> for SourceSentence<'a> {
    fn from(example: &'a SenseExample) -> Self {
        let SenseExample { sentence, path, line, .. } = example;
        Self { text: sentence, word_span: example.span(), path, line: *line }
    }
}
