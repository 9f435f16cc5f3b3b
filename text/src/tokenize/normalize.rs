//! Unicode normalization, with one form of white space and of the apostrophe.

use std::borrow::Cow;

use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::characters::is_word_part;

/// Normalizes the consecutive parts of one line.
#[derive(Default)]
pub struct Normalizer {
    /// After `‘`, where `’` is more likely a quotation mark than an apostrophe.
    in_quotation: bool,
}

impl Normalizer {
    /// Applies NFC and replaces white space and apostrophes by their ASCII forms. `preceding_text`
    /// is the line before `text`.
    pub fn normalize<'a>(&mut self, text: &'a str, preceding_text: &str) -> Cow<'a, str> {
        if is_stable(text) {
            return text.into();
        }
        let mut output = String::with_capacity(text.len());
        let mut characters = text.chars().peekable();
        while let Some(character) = characters.next() {
            let context = if output.is_empty() { preceding_text } else { &output };
            match character {
                '’' if context.ends_with(is_word_part)
                    && (!self.in_quotation
                        || characters.peek().is_some_and(char::is_ascii_alphabetic)) =>
                {
                    output.push('\'');
                }
                '‘' | '’' => {
                    self.in_quotation = character == '‘';
                    output.push(character);
                }
                _ if character.is_whitespace() => output.push(' '),
                _ => output.push(character),
            }
        }
        if is_nfc(&output) { output.into() } else { output.nfc().collect() }
    }
}

/// Removes the distinctions that only affect layout, so that they do not split a model's vocabulary.
pub fn remove_layout_characters(text: &str) -> Cow<'_, str> {
    if is_stable(text) {
        return text.into();
    }
    let replace_character = |character: char| match character {
        // Soft hyphen, zero-width space, direction marks, word joiner and byte order mark. Other
        // format characters, such as ZWNJ, are part of the spelling.
        '\u{ad}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2060}' | '\u{feff}' => None,
        '\u{2010}' | '\u{2011}' => Some('-'),
        _ if character.is_control() => Some(' '),
        _ => Some(character),
    };
    text.chars().filter_map(replace_character).collect()
}

/// A vectorizable test: every character that may change is a control or has a lead byte outside
/// 0xc3..=0xc9.
fn is_stable(text: &str) -> bool {
    let is_stable_byte = |byte: u8| matches!(byte, b' '..=b'~' | 0x80..=0xbf | 0xc3..=0xc9);
    text.bytes().fold(true, |is_stable, byte| is_stable & is_stable_byte(byte))
}
