//! Tokens that a translation must copy, and tokens that limit reordering.

use std::borrow::Cow;

use icu_properties::props::{EnumeratedProperty, GeneralCategory};

use super::characters::{is_literal_symbol, is_quotation_mark};
use super::codes::CodeClass;
use super::digits::{convert_digits, is_digit};
use super::marks::MarkedToken;

/// Returns the part of `token` that must reappear in its translation: a number, in ASCII digits
/// and without affixes such as `st` or `mid-`, or the whole of an identifier, address or symbol.
/// Words and punctuation have none.
pub fn extract_literal(token: &str) -> Option<Cow<'_, str>> {
    extract_literal_with_letters(token, &[])
}

/// Whether `token` is a word, rather than a number, a code, an identifier or punctuation.
pub fn is_lexical_token(token: &str) -> bool {
    let text = MarkedToken::parse(token).text;
    text.contains(char::is_alphabetic)
        && CodeClass::from_token(text).is_none()
        && extract_literal(text).is_none()
}

/// As [`extract_literal`], for a language in which the symbols `letters` are letters.
pub fn extract_literal_with_letters<'a>(token: &'a str, letters: &[char]) -> Option<Cow<'a, str>> {
    if token.bytes().all(|byte| byte.is_ascii_alphabetic()) {
        return None;
    }
    let text = MarkedToken::parse(token).text;
    if let Some(start) = text.find(is_digit) {
        let (prefix, number) = text.split_at(start);
        let is_affix = prefix.strip_suffix('-').is_some_and(|word| {
            word.ends_with(char::is_lowercase) && word.chars().all(char::is_alphabetic)
        });
        let is_number = (prefix.is_empty() || is_affix) && !text.contains('@');
        let literal =
            if is_number { number.trim_end_matches(|last| !is_digit(last)) } else { text };
        return Some(convert_digits(literal, '0'));
    }
    let is_address = text.rsplit_once('.').is_some_and(|(name, suffix)| {
        !name.is_empty()
            && suffix.len() > 1
            && suffix.starts_with(|first: char| first.is_ascii_lowercase())
    });
    let letters = if text.contains(char::is_alphabetic) { letters } else { &[] };
    let has_symbol = text.contains(|symbol| {
        !letters.contains(&symbol) && (is_literal_symbol(symbol) || symbol == '/' && text.len() > 1)
    });
    (is_address || has_symbol).then_some(text.into())
}

/// Whether `token` is a bracket or a quotation mark that cannot be an apostrophe.
pub fn is_delimiter(token: &str) -> bool {
    use GeneralCategory::{ClosePunctuation, OpenPunctuation};
    MarkedToken::parse(token).text.parse().is_ok_and(|character: char| {
        is_quotation_mark(character) && !matches!(character, '‘' | '’')
            || matches!(GeneralCategory::for_char(character), OpenPunctuation | ClosePunctuation)
    })
}
