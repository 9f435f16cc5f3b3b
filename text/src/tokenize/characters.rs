//! Character classes, derived from Unicode properties.

use icu_properties::props::{
    BinaryProperty, EastAsianWidth, EnumeratedProperty, GeneralCategory, GeneralCategoryGroup,
    Ideographic, LineBreak, QuotationMark, Script, TerminalPunctuation, WordBreak,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CharacterClass {
    /// A letter, digit or combining mark of a script that separates words with spaces.
    WordPart,
    /// A Chinese or Japanese letter.
    WideLetter,
    /// Chinese or Japanese punctuation, whose glyph includes its spacing.
    WidePunctuation,
    /// A letter of Thai, Lao, Khmer, Burmese or a related script, whose word boundaries need a
    /// dictionary (Line_Break=Complex_Context).
    ComplexLetter,
    Opening,
    Closing,
    /// Anything else, white space included.
    Symbol,
}

#[inline]
pub fn classify_character(character: char) -> CharacterClass {
    match character {
        'a'..='z' | 'A'..='Z' | '0'..='9' => CharacterClass::WordPart,
        // The properties' values for ASCII, without the lookups.
        '(' | '[' | '{' => CharacterClass::Opening,
        ')' | ']' | '}' | '.' | ',' | ';' | ':' | '!' | '?' | '%' => CharacterClass::Closing,
        '\0'..='\x7f' => CharacterClass::Symbol,
        _ => classify_by_properties(character),
    }
}

fn classify_by_properties(character: char) -> CharacterClass {
    use GeneralCategory::*;
    let category = GeneralCategory::for_char(character);
    // The degree sign is part of `n°` and `30°C`.
    if matches!(category, LowercaseLetter | UppercaseLetter | DecimalNumber) || character == '°' {
        return CharacterClass::WordPart;
    }
    let (width, line_break) = (EastAsianWidth::for_char(character), LineBreak::for_char(character));
    let is_wide = matches!(width, EastAsianWidth::Wide | EastAsianWidth::Halfwidth);
    let is_punctuation = GeneralCategoryGroup::Punctuation.contains(category);
    if line_break == LineBreak::ComplexContext && !is_punctuation {
        CharacterClass::ComplexLetter
    } else if character.is_alphanumeric() || is_combining(character) {
        match is_wide && Script::for_char(character) != Script::Hangul {
            true => CharacterClass::WideLetter,
            false => CharacterClass::WordPart,
        }
    } else if WordBreak::for_char(character) == WordBreak::ALetter {
        CharacterClass::WordPart
    } else if width == EastAsianWidth::Fullwidth || is_wide && is_punctuation {
        CharacterClass::WidePunctuation
    } else if category == InitialPunctuation || line_break == LineBreak::OpenPunctuation {
        CharacterClass::Opening
    } else if matches!(category, ClosePunctuation | FinalPunctuation)
        || TerminalPunctuation::for_char(character)
        || is_punctuation
            && matches!(line_break, LineBreak::Inseparable | LineBreak::PostfixNumeric)
    {
        CharacterClass::Closing
    } else {
        CharacterClass::Symbol
    }
}

/// Whether `character` is a letter of a script without spaces between words, such as Han or Thai.
pub fn is_unspaced_script(character: char) -> bool {
    use CharacterClass::{ComplexLetter, WideLetter};
    matches!(classify_character(character), ComplexLetter | WideLetter)
}

/// Whether `character` is a Han ideograph.
#[inline]
pub fn is_han(character: char) -> bool {
    !character.is_ascii()
        && Script::for_char(character) == Script::Han
        && Ideographic::for_char(character)
}

#[inline]
pub fn is_word_part(character: char) -> bool {
    classify_character(character) == CharacterClass::WordPart
}

/// Whether `character` is a combining mark or an invisible format character such as ZWJ.
pub fn is_combining(character: char) -> bool {
    let categories = GeneralCategoryGroup::Mark.union(GeneralCategoryGroup::Format);
    categories.contains(GeneralCategory::for_char(character))
}

pub fn is_quotation_mark(character: char) -> bool {
    match character.is_ascii() {
        true => character == '"',
        false => QuotationMark::for_char(character),
    }
}

/// Whether `character` is a mathematical, currency or other symbol, or is ASCII punctuation that
/// serves as one.
pub fn is_literal_symbol(character: char) -> bool {
    if character.is_ascii() {
        return "#$&*+<=>@[\\]^_{|}~".contains(character);
    }
    use GeneralCategory::{CurrencySymbol, MathSymbol, OtherSymbol};
    matches!(GeneralCategory::for_char(character), MathSymbol | CurrencySymbol | OtherSymbol)
        && !is_word_part(character)
}

/// Whether `character` continues a word when a word part follows it, as in UAX #29.
pub fn links_letters(character: char) -> bool {
    match character.is_ascii() {
        // UAX #29 has `'`, `.` and `_`. The others keep compounds and addresses whole.
        true => matches!(character, '\'' | '.' | '_' | '-' | '&' | '@' | '+' | '='),
        false => {
            WordBreak::for_char(character) == WordBreak::MidLetter
                || matches!(character, '\u{2010}' | '\u{2011}')
        }
    }
}

/// Whether `character` continues a number when it stands between two digits.
pub fn links_digits(character: char) -> bool {
    match character.is_ascii() {
        true => matches!(character, ',' | ':' | '/'),
        false => {
            matches!(WordBreak::for_char(character), WordBreak::MidNum | WordBreak::Numeric)
                && classify_character(character) != CharacterClass::WidePunctuation
        }
    }
}

/// Returns the byte length of the longest prefix of `text` whose characters satisfy `predicate`.
#[inline]
pub fn measure_run(text: &str, predicate: impl Fn(char) -> bool) -> usize {
    text.find(|character| !predicate(character)).unwrap_or(text.len())
}
