//! Gives a translation the capitals of its source.

use std::borrow::Cow;

use super::mapping::{capitalize_word, has_inner_capital, is_capitalized, is_upper, to_uppercase};
use super::style::{LineStyle, MAX_MINOR_WORD_LENGTH, SentenceTracker, starts_fragment};
use crate::language::Language;
use crate::tokenize::Tokenizer;

#[derive(Clone, Copy, Debug, PartialEq)]
enum WordCase {
    Unchanged,
    Capitalized,
    Upper,
}

/// The capitals that truecasing removed from a source line.
#[derive(Clone, Debug, Default)]
pub struct SourceCasing {
    style: LineStyle,
    /// For each sentence, whether it starts in lower case.
    fragment_flags: Vec<bool>,
    /// For each word, the case that its translation takes apart from starting a sentence.
    word_cases: Vec<WordCase>,
}

impl SourceCasing {
    /// `written_words` became `words`.
    pub(super) fn new(style: LineStyle, written_words: &[&str], words: &[&str]) -> Self {
        let (mut casing, mut tracker) =
            (Self { style, ..Self::default() }, SentenceTracker::default());
        for (written, word) in written_words.iter().zip(words) {
            let starts_sentence = tracker.advance(written);
            casing.fragment_flags.extend(starts_sentence.then(|| starts_fragment(written)));
            let is_recased = written != word && is_capitalized(written);
            casing.word_cases.push(match style {
                _ if is_recased && is_upper(written) => WordCase::Upper,
                LineStyle::Title if is_capitalized(written) => WordCase::Capitalized,
                _ if is_recased && !starts_sentence && !is_capitalized(word) => {
                    WordCase::Capitalized
                }
                _ => WordCase::Unchanged,
            });
        }
        casing
    }

    /// Returns `words` with their capitals. `source_indices` has, for each of them, the source word
    /// that it is aligned to. `uses_title_case` and `tokenizer` are those of the target `language`.
    pub fn restore_case<'a>(
        &self,
        words: &[&'a str],
        source_indices: &[Option<usize>],
        (language, tokenizer): (&Language, &Tokenizer),
        uses_title_case: bool,
    ) -> Vec<Cow<'a, str>> {
        let mut tracker = SentenceTracker::default();
        let start_flags: Vec<_> = words.iter().map(|word| tracker.advance(word)).collect();
        // Sentences after the first correspond only if the translation has as many as the source.
        let has_same_count =
            start_flags.iter().filter(|&&flag| flag).count() == self.fragment_flags.len();
        let mut fragment_flags =
            self.fragment_flags.iter().take(if has_same_count { usize::MAX } else { 1 });
        let recase_word = |(index, &word): (usize, &&'a str)| {
            let starts_sentence = start_flags[index] && fragment_flags.next() != Some(&true);
            let source_case =
                source_indices[index].map_or(WordCase::Unchanged, |source| self.word_cases[source]);
            let is_major_word = word.chars().count() > MAX_MINOR_WORD_LENGTH;
            let case = match (self.style, source_case) {
                (LineStyle::Upper, _) | (_, WordCase::Upper) => WordCase::Upper,
                _ if has_inner_capital(word) => WordCase::Unchanged,
                _ if starts_sentence => WordCase::Capitalized,
                (LineStyle::Title, _)
                    if !uses_title_case || !word.starts_with(char::is_alphabetic) =>
                {
                    WordCase::Unchanged
                }
                (LineStyle::Title, _) if is_major_word => WordCase::Capitalized,
                _ => source_case,
            };
            match case {
                WordCase::Unchanged => word.into(),
                _ if tokenizer.extract_literal(word).is_some() => word.into(),
                WordCase::Capitalized => capitalize_word(word, language),
                WordCase::Upper => to_uppercase(word, language),
            }
        };
        words.iter().enumerate().map(recase_word).collect()
    }
}
