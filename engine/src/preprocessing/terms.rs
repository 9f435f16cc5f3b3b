//! The words by which a glossary's terms are matched and translated.

use polyseme_text::{MarkedToken, split_words};

use super::markup::Markup;
use super::preprocessor::{Preprocessor, SourceSurface};
use super::source::SourceWord;
use crate::error::Result;

impl SourceSurface {
    /// Returns the model's `words` of the sentence with their written case and codes.
    pub fn list_written_words(&self, words: &[String]) -> Vec<String> {
        let Some(source) = &self.0 else { return words.to_vec() };
        let restore_code = |word: &SourceWord| match &word.code {
            Some((text, _)) => {
                MarkedToken { text, ..MarkedToken::parse(&word.written_form) }.to_string()
            }
            None => word.written_form.clone(),
        };
        source.words.iter().map(restore_code).collect()
    }
}

impl Preprocessor {
    /// Returns the written words of a source term.
    pub(crate) fn tokenize_term(&self, term: &str) -> Result<Vec<String>> {
        let encoded = self.encode_sentence(&term.into(), &Markup::default())?;
        Ok(encoded.surface.list_written_words(&encoded.input.sentence.words))
    }

    /// Returns the words of a target term with its codes: as written, and truecased.
    pub(crate) fn tokenize_term_translation(&self, translation: &str) -> [Vec<String>; 2] {
        let Some([_, side]) = &self.raw_sides else {
            return [(); 2].map(|()| split_words(translation).map(str::to_owned).collect());
        };
        let mut line = String::new();
        side.tokenizer.tokenize(translation, &mut line);
        [split_words(&line).collect(), side.truecase_words(&line)]
            .map(|words| words.into_iter().map(str::to_owned).collect())
    }
}
