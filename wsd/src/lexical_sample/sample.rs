//! The usable examples of lexical sample files.

use std::ops::Range;
use std::path::Path;

use polyseme_text::lexical_sample::{self, SenseExample};
use polyseme_text::{Sentence, split_words};

use super::error::{Error, Result};

pub struct LexicalSample {
    /// Not empty.
    examples: Vec<SenseExample>,
    unclear_count: usize,
}

impl LexicalSample {
    /// Reads the files in order, excluding examples labelled `unclear`.
    pub fn read(paths: &[impl AsRef<Path>]) -> Result<Self> {
        let mut examples = lexical_sample::read(paths)?;
        let total_count = examples.len();
        examples.retain(|example| !example.is_unclear());
        if examples.is_empty() {
            return Err(Error::AllUnclear);
        }
        Ok(Self { unclear_count: total_count - examples.len(), examples })
    }

    pub fn examples(&self) -> Vec<&SenseExample> {
        self.examples.iter().collect()
    }

    /// The number of examples that were excluded.
    pub fn unclear_count(&self) -> usize {
        self.unclear_count
    }

    /// A file without a word column is named freely, such as `test.tsv`. If the sample is one such
    /// file and its name is not `word`, sets its target word to `word` and returns the name.
    pub fn rename_implicit_word(&mut self, word: &str) -> Option<String> {
        let SenseExample { word: file_word, path, .. } = self.examples[0].clone();
        let is_implicit = path.file_prefix().is_some_and(|name| *name == *file_word)
            && self
                .examples
                .iter()
                .all(|example| example.path == path && example.word == file_word);
        (is_implicit && file_word != word).then(|| {
            self.examples.iter_mut().for_each(|example| example.word = word.into());
            file_word
        })
    }
}

/// Returns the example's sentence and target span. The span covers all of a multi-word target if
/// the sentence has those words at the example's index, and otherwise one token.
pub fn locate_target(example: &SenseExample) -> (Sentence, Range<usize>) {
    let sentence = Sentence::from_tokenized(&example.sentence);
    let length = split_words(&example.word).count().max(1);
    let is_phrase =
        sentence.words[example.index..].iter().take(length).eq(split_words(&example.word));
    (sentence, example.index..example.index + if is_phrase { length } else { 1 })
}
