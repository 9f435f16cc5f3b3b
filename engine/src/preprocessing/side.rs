//! The preprocessing of one language.

use std::path::Path;

use polyseme_text::{Corpus, Language, Orthography, Text, Tokenizer, Truecaser, split_words};

use super::settings::RawTextSettings;
use crate::error::Result;

/// The models of one language's raw text.
pub(crate) struct RawSide {
    pub language: Language,
    pub tokenizer: Tokenizer,
    pub truecaser: Truecaser,
    /// `None` in a model of format 1, whose vocabulary has codes instead of their classes.
    pub orthography: Option<Orthography>,
    pub uses_title_case: bool,
}

/// The first step for raw training text. It precedes [`RawSide`] because the truecaser is trained
/// on its result.
pub(crate) fn tokenize_text(text: &mut Text, tokenizer: &Tokenizer) {
    text.map_lines(|line, words| words.push_str(&tokenizer.mask_line(&[line]).words));
}

/// Appends tokenized `lines` to `corpus`, truecased if there is a `side`.
pub(crate) fn extend_corpus<'a>(
    corpus: &mut Corpus,
    lines: impl Iterator<Item = &'a str>,
    side: Option<&RawSide>,
) {
    for line in lines {
        match side {
            None => corpus.push(split_words(line)),
            Some(side) => corpus.push(side.truecase_words(line)),
        }
    }
}

impl RawSide {
    pub fn open(settings: &RawTextSettings, directory: &Path) -> Result<Self> {
        let RawTextSettings { language, casing, title_case, orthography } = settings;
        Ok(Self {
            language: language.clone(),
            tokenizer: Tokenizer::for_model(language, orthography.as_ref()),
            truecaser: Truecaser::open(&directory.join(casing), language)?,
            orthography: orthography.clone(),
            uses_title_case: title_case.unwrap_or(language.code() == "en"),
        })
    }

    /// Returns the words of a tokenized `line` as the training corpus has them.
    pub fn truecase_words<'a>(&'a self, line: &'a str) -> Vec<&'a str> {
        let mut words: Vec<_> = split_words(line).collect();
        self.truecaser.apply(&mut words, &self.tokenizer);
        words
    }
}
