//! Lines of `word|TAG` or `word|TAG|lemma`.

use std::path::Path;

use polyseme_text::{Annotation, split_words};

use super::sentence::{SourceSentence, Token};
use crate::error::{Error, Result};

/// [`TagDetector`] decides after this many words.
const SAMPLE_WORD_COUNT: usize = 1000;
/// Fewer words than this can contain `|` by chance.
const MIN_TAGGED_WORD_COUNT: usize = 10;

pub fn parse_line(line: &str) -> Result<SourceSentence> {
    let tokens = split_words(line).map(|word| {
        parse_token(word).ok_or_else(|| {
            Error::InvalidAnnotation(format!("`{word:.40}` is not word|TAG or word|TAG|lemma"))
        })
    });
    Ok(SourceSentence::from_tokens(tokens.collect::<Result<_>>()?))
}

fn parse_token(word: &str) -> Option<Token> {
    // The form itself may consist of bars, as in `||SYM`.
    let leading_bar_count = (word.len() - word.trim_start_matches('|').len()).saturating_sub(1);
    let (form, factors) = word.split_at(leading_bar_count + word[leading_bar_count..].find('|')?);
    let (tag, lemma) = factors[1..].split_once('|').unwrap_or((&factors[1..], ""));
    let parse_factor = |factor: &str| (!factor.is_empty()).then(|| factor.to_owned());
    let annotation =
        Annotation { tag: parse_factor(tag), lemma: parse_factor(lemma), ..Annotation::default() };
    Some(Token { form: parse_factor(form)?, annotation, no_space_after: false })
}

/// Detects tagged text in a file that is read as plain text only because no format was specified.
#[derive(Default)]
pub struct TagDetector {
    word_count: usize,
    tagged_word_count: usize,
}

impl TagDetector {
    /// Fails as soon as the sample is complete and tagged.
    pub fn add_line(&mut self, line: &str, path: &Path) -> Result<()> {
        if self.word_count == SAMPLE_WORD_COUNT {
            return Ok(());
        }
        for word in split_words(line).take(SAMPLE_WORD_COUNT - self.word_count) {
            let has_tag = parse_token(word).is_some_and(|token| token.annotation.tag.is_some());
            self.word_count += 1;
            self.tagged_word_count += usize::from(has_tag);
        }
        if self.word_count == SAMPLE_WORD_COUNT { self.check(path) } else { Ok(()) }
    }

    /// Fails if more than three quarters of the sampled words have tags.
    pub fn check(&self, path: &Path) -> Result<()> {
        let is_tagged = self.tagged_word_count >= MIN_TAGGED_WORD_COUNT
            && 4 * self.tagged_word_count > 3 * self.word_count;
        if is_tagged { Err(Error::UndeclaredTags(path.into())) } else { Ok(()) }
    }
}
