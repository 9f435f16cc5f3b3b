//! Language-sensitive case mapping: Turkish `i` and `İ`, Greek accents, Dutch `IJ`.

use std::borrow::Cow;

use icu_casemap::options::{TitlecaseOptions, TrailingCase};
use icu_casemap::{CaseMapper, TitlecaseMapper};
use icu_properties::props::{BinaryProperty, ChangesWhenTitlecased};

use crate::language::Language;

pub fn to_lowercase<'a>(word: &'a str, language: &Language) -> Cow<'a, str> {
    CaseMapper::new().lowercase_to_string(word, language.identifier())
}

/// Returns the same string for texts that differ only in case, such as `Straße` and `STRASSE`.
pub fn fold_case(text: &str, language: &Language) -> String {
    CaseMapper::new().fold_string(&to_lowercase(text, language)).into_owned()
}

/// A word of a script without capitals is unchanged. Unicode gives Georgian an upper case, which
/// ordinary text does not use.
pub fn to_uppercase<'a>(word: &'a str, language: &Language) -> Cow<'a, str> {
    match word.contains(has_capital_form) {
        true => CaseMapper::new().uppercase_to_string(word, language.identifier()),
        false => word.into(),
    }
}

/// Changes the first letter only.
pub fn capitalize_word<'a>(word: &'a str, language: &Language) -> Cow<'a, str> {
    let mut options = TitlecaseOptions::default();
    options.trailing_case = Some(TrailingCase::Unchanged);
    TitlecaseMapper::new().titlecase_segment_to_string(word, language.identifier(), options)
}

/// Whether `character` is a small letter that would be a capital at the start of a sentence.
pub fn has_capital_form(character: char) -> bool {
    character.is_ascii_lowercase()
        || character.is_lowercase() && ChangesWhenTitlecased::for_char(character)
}

pub fn is_capitalized(word: &str) -> bool {
    word.starts_with(char::is_uppercase)
}

pub fn has_inner_capital(word: &str) -> bool {
    word.chars().skip(1).any(char::is_uppercase)
}

/// Whether `word` has a capital after its first character, and no small letter.
pub fn is_upper(word: &str) -> bool {
    has_inner_capital(word) && !word.contains(char::is_lowercase)
}
