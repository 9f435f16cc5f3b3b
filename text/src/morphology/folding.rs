//! The spelling under which forms of a word are compared.

use icu_properties::props::{BinaryProperty, EnumeratedProperty};
use icu_properties::props::{Dash, GeneralCategory, GeneralCategoryGroup, Script};
use unicode_normalization::UnicodeNormalization;

/// Lower-cases `word` and removes its hyphens and its diacritics, such as tone marks. Marks that
/// belong to one script, such as Indic vowel signs, stay.
pub fn fold_spelling(word: &str) -> String {
    let is_kept = |&character: &char| {
        !Dash::for_char(character) && Script::for_char(character) != Script::Inherited
    };
    word.nfd().filter(is_kept).flat_map(char::to_lowercase).nfc().collect()
}

/// Whether the first characters of both words belong to one script.
pub fn have_same_script(left: &str, right: &str) -> bool {
    let [left, right] = [left, right].map(|word| word.chars().next().map(Script::for_char));
    left == right
}

fn is_cased(character: char) -> bool {
    character.is_lowercase() || character.is_uppercase()
}

/// Splits a name or a number from a suffix that follows a hyphen or an apostrophe, as in
/// `Paraguái-pe`, `Ankara'da` and `13-летней`.
pub fn split_name_suffix(word: &str) -> Option<(&str, &str)> {
    let (name, suffix) = word.split_once(|mark| Dash::for_char(mark) || mark == '\'')?;
    let is_suffix_letter =
        |letter: char| letter.is_alphabetic() && !letter.is_uppercase() || is_mark(letter);
    let is_name = name.starts_with(|first: char| first.is_uppercase() || first.is_numeric());
    (is_name
        && name.chars().nth(1).is_some()
        && !suffix.is_empty()
        && suffix.chars().all(is_suffix_letter))
    .then_some((name, suffix))
}

pub(super) fn is_mark(character: char) -> bool {
    GeneralCategoryGroup::Mark.contains(GeneralCategory::for_char(character))
}

/// How a word divides into parts that may be translated and parts that must stay whole.
#[derive(Debug, PartialEq)]
pub enum WordShape<'a> {
    /// Letters, perhaps with hyphens, and no capital after the first.
    Plain,
    /// An affix before a name or a number, as in `uMandela`, `ne-Medicaid` and `wezi-2019`.
    Prefixed { prefix: &'a str, name: &'a str },
    /// An acronym, a number, an identifier or a symbol.
    Opaque,
}

impl<'a> WordShape<'a> {
    pub fn classify(word: &'a str) -> Self {
        let is_word_part = |character: char| {
            character.is_alphabetic()
                || is_mark(character)
                || Dash::for_char(character)
                || character == '\''
        };
        if !word.starts_with(char::is_alphabetic) {
            return Self::Opaque;
        }
        let mut rest = word.char_indices().skip(1);
        let Some((offset, first)) =
            rest.find(|&(_, character)| character.is_uppercase() || !is_word_part(character))
        else {
            return Self::Plain;
        };
        let head = &word[..offset];
        // A hyphen ends the prefix, as in `i-iPad`. Without one, a prefix is in lower case before
        // a capital, or in a script without case before a number.
        let prefix_length =
            match head.char_indices().rfind(|&(_, character)| Dash::for_char(character)) {
                Some((index, dash)) if first.is_alphanumeric() => index + dash.len_utf8(),
                None if first.is_uppercase() && !head.starts_with(char::is_uppercase) => offset,
                None if first.is_numeric() && !head.contains(is_cased) => offset,
                _ => return Self::Opaque,
            };
        let (prefix, name) = word.split_at(prefix_length);
        Self::Prefixed { prefix, name }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folding_removes_tone_marks_but_not_vowel_signs() {
        for (word, expected) in [("Ọ̀rọ̀-àgbà", "oroagba"), ("किताब", "किताब"), ("한국", "한국")]
        {
            assert_eq!(fold_spelling(word), expected);
        }
    }

    #[test]
    fn a_suffix_follows_a_name_or_a_number() {
        assert_eq!(split_name_suffix("Ankara'da"), Some(("Ankara", "da")));
        assert_eq!(split_name_suffix("13-летней"), Some(("13", "летней")));
        for word in ["Jean-Luc", "long-term", "2019-20", "Covid-19", "E-mail"] {
            assert_eq!(split_name_suffix(word), None, "{word}");
        }
    }

    #[test]
    fn names_and_numbers_are_separated_from_their_prefixes() {
        for (prefix, name) in
            [("u", "Mandela"), ("ne-", "SABC"), ("wezi-", "2019"), ("i-", "iPad"), ("የ", "20")]
        {
            assert_eq!(
                WordShape::classify(&format!("{prefix}{name}")),
                WordShape::Prefixed { prefix, name }
            );
        }
        for word in ["SABC", "mp3", "McDonald", "YouTube", "2019", "a.org", "-"] {
            assert_eq!(WordShape::classify(word), WordShape::Opaque, "{word}");
        }
        for word in ["Ọ̀rọ̀", "long-term", "ñe'ẽ"] {
            assert_eq!(WordShape::classify(word), WordShape::Plain, "{word}");
        }
    }
}
