//! Where a line's capitals come from: sentence starts, a heading's style, or all capitals.

use icu_properties::props::{BinaryProperty, SentenceTerminal};

use super::mapping::{has_capital_form, has_inner_capital, is_capitalized};
use crate::input::lines::split_words;
use crate::language::Language;
use crate::tokenize::{CodeClass, Mark, MarkedToken, Tokenizer, extract_literal, is_delimiter};

/// Title case may leave words of up to this many letters in lower case.
pub const MAX_MINOR_WORD_LENGTH: usize = 3;
/// Fewer headings do not show a language's convention.
const MIN_HEADING_COUNT: usize = 10;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum LineStyle {
    #[default]
    Sentence,
    /// `Open the Last File`
    Title,
    /// `OPEN THE LAST FILE`
    Upper,
}

pub fn detect_style(words: &[&str]) -> LineStyle {
    let is_word =
        |word: &&&str| word.contains(char::is_alphabetic) && extract_literal(word).is_none();
    let has_only_capitals = |word: &&str| {
        !word.contains(|letter: char| letter.is_alphabetic() && !letter.is_uppercase())
    };
    let mut words_with_letters = words.iter().filter(is_word);
    if words_with_letters.clone().all(has_only_capitals)
        && words_with_letters.clone().filter(|word| has_inner_capital(word)).count() >= 2
    {
        return LineStyle::Upper;
    }
    if words.last() == Some(&".")
        || !words_with_letters.next().is_some_and(|first| is_capitalized(first))
    {
        return LineStyle::Sentence;
    }
    let (mut capitalized_count, mut minor_count) = (0, 0);
    for word in words_with_letters {
        if is_capitalized(word) {
            capitalized_count += 1;
        } else if word.chars().count() <= MAX_MINOR_WORD_LENGTH {
            minor_count += 1;
        } else {
            return LineStyle::Sentence;
        }
    }
    if capitalized_count > 0 && capitalized_count + 1 >= minor_count {
        LineStyle::Title
    } else {
        LineStyle::Sentence
    }
}

/// Whether `language` writes headings in title case. `pairs` has lines of raw text in `language`,
/// each with its translation into `other_language`. English does; another language does if most
/// translations of such headings follow them.
pub fn uses_title_case(
    pairs: &[(&str, &str)],
    language: &Language,
    other_language: &Language,
) -> bool {
    let is_title = |line: &str, tokenizer: &Tokenizer| {
        let words = tokenizer.mask_line(&[line]).words;
        detect_style(&split_words(&words).collect::<Vec<_>>()) == LineStyle::Title
    };
    if language.code() == "en" {
        return true;
    }
    let (tokenizer, other_tokenizer) = (Tokenizer::new(language), Tokenizer::new(other_language));
    // Names, which both languages capitalize, are no evidence.
    let shares_word = |line: &str, other: &str| {
        split_words(line).any(|word| is_capitalized(word) && other.contains(word))
    };
    let headings = pairs
        .iter()
        .filter(|(line, other)| !shares_word(line, other) && is_title(other, &other_tokenizer));
    let results: Vec<_> = headings.map(|(line, _)| is_title(line, &tokenizer)).collect();
    results.len() >= MIN_HEADING_COUNT
        && 2 * results.iter().filter(|&&is_title| is_title).count() > results.len()
}

/// Whether a sentence that starts with `word` is a fragment, whose translation takes no capital.
pub fn starts_fragment(word: &str) -> bool {
    word.starts_with(has_capital_form) && !has_inner_capital(word)
}

/// Finds the first word of each sentence in a line's tokens.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum SentenceTracker {
    #[default]
    BeforeSentence,
    /// After `?` or `!`, which end no sentence in `"Why?" he asked`.
    AfterAmbiguousEnd,
    InSentence,
}

impl SentenceTracker {
    /// Consumes `token`, and returns whether it is the first word of a sentence.
    #[inline]
    pub fn advance(&mut self, token: &str) -> bool {
        if token.starts_with(char::is_alphanumeric) {
            return std::mem::replace(self, Self::InSentence) != Self::InSentence;
        }
        let MarkedToken { text, right, .. } = MarkedToken::parse(token);
        match (text.parse::<char>(), CodeClass::from_token(text)) {
            (_, Some(CodeClass::Escape | CodeClass::Entity)) => {}
            (Err(_), _) if text.contains(char::is_alphanumeric) => {
                return std::mem::replace(self, Self::InSentence) != Self::InSentence;
            }
            (Ok('!' | '?' | '！' | '？'), _) => *self = Self::AfterAmbiguousEnd,
            (Ok(',' | ';'), _) => *self = Self::InSentence,
            (Ok(mark), _) if SentenceTerminal::for_char(mark) && right != Some(Mark::Joiner) => {
                *self = Self::BeforeSentence;
            }
            (Ok(mark), _)
                if *self == Self::AfterAmbiguousEnd
                    && is_delimiter(text)
                    && !"([«„".contains(mark) =>
            {
                *self = Self::InSentence;
            }
            _ => {}
        }
        false
    }
}
