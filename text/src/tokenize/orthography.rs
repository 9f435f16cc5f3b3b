//! The spelling conventions that one side of a corpus shows.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::characters::{CharacterClass, classify_character, is_quotation_mark};
use super::codes::find_codes;
use super::digits::{convert_digits, get_digit_value, is_number};
use super::marks::{JOINER, MarkedToken, SPACE_MARK};
use super::normalize::Normalizer;
use super::rules::Rules;
use super::scan::scan_line;
use super::spacing::Spacing;
use crate::language::Language;

/// The fraction of lines in which a symbol must occur inside a word to be a letter.
const MIN_LETTER_LINE_FRACTION: f64 = 0.005;
/// Fewer occurrences of a punctuation mark do not show a convention.
const MIN_PUNCTUATION_COUNT: usize = 10;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Orthography {
    /// Symbols and punctuation marks that are letters, such as `+` in Wixarika.
    pub letters: String,
    /// The zero of the script in which numbers are written.
    pub zero_digit: char,
    /// Punctuation marks whose usual spacing is not the default, each with its spacing mark.
    pub punctuation: Vec<String>,
}

/// How one symbol or punctuation mark is used.
#[derive(Default)]
struct SymbolCounts {
    total: usize,
    beside_letter: usize,
    between_letters: usize,
    /// Space-separated strings that contain it.
    words: usize,
    /// Occurrences in pairs whose other side contains it too.
    copied: usize,
}

impl Orthography {
    /// `pairs` has lines of raw text in `language`, each with its translation.
    pub fn learn(pairs: &[(&str, &str)], language: &Language) -> Self {
        let letters = find_letters(pairs);
        let rules = Rules { letters, ..Rules::new(language) };
        let mut zero_counts = BTreeMap::new();
        let mut variant_counts = BTreeMap::<String, BTreeMap<String, usize>>::new();
        for (line, _) in pairs {
            let line = Normalizer::default().normalize(line, "");
            for scanned in scan_line(&line, find_codes(&line).map(|(range, _)| range), &rules) {
                let (token, plain) = (scanned.token, scanned.token.without_optional_marks());
                if is_number(token.text) {
                    let find_zero =
                        |digit| char::from_u32(u32::from(digit) - get_digit_value(digit)?);
                    *zero_counts.entry(token.text.chars().find_map(find_zero)).or_insert(0) += 1;
                } else if matches!(token.spacing, Spacing::Opening | Spacing::Closing)
                    && (plain.left, plain.right) == (None, None)
                    // Single quotation marks are often apostrophes.
                    && !token.text.contains(|part: char| part.is_alphabetic() || "‘’".contains(part))
                {
                    let variant =
                        MarkedToken { left: token.left, text: token.text, right: token.right };
                    let counts = variant_counts.entry(token.text.into()).or_default();
                    *counts.entry(variant.to_string()).or_default() += 1;
                }
            }
        }
        let find_usual_variant = |(text, counts): (String, BTreeMap<String, usize>)| {
            let total: usize = counts.values().sum();
            let (variant, _) = counts.into_iter().find(|&(_, count)| 2 * count > total)?;
            (total >= MIN_PUNCTUATION_COUNT && variant != text).then_some(variant)
        };
        let usual_zero = zero_counts.into_iter().rev().max_by_key(|&(_, count)| count);
        Self {
            letters: rules.letters.into_iter().collect(),
            zero_digit: usual_zero.and_then(|(zero, _)| zero).unwrap_or('0'),
            punctuation: variant_counts.into_iter().filter_map(find_usual_variant).collect(),
        }
    }

    /// Gives a model's word the usual digits and spacing.
    pub fn apply<'a>(&'a self, word: &'a str) -> Cow<'a, str> {
        if is_number(word) {
            return convert_digits(word, self.zero_digit);
        }
        let variant =
            self.punctuation.iter().find(|variant| MarkedToken::parse(variant).text == word);
        variant.map_or(word, String::as_str).into()
    }
}

/// A letter is frequent, nearly always touches another, occurs inside words, and is not copied
/// from or to the other language.
fn find_letters(pairs: &[(&str, &str)]) -> Vec<char> {
    let mut counts = BTreeMap::new();
    for (line, translation) in pairs {
        let mut previous_end = 0;
        for code in find_codes(line).map(|(range, _)| range).chain(Some(line.len()..line.len())) {
            for word in line[previous_end..code.start].split_whitespace() {
                count_symbols(word, translation, &mut counts);
            }
            previous_end = code.end;
        }
    }
    let is_letter = |&(symbol, ref counts): &(char, SymbolCounts)| {
        let fraction = |count: usize| count as f64 / counts.total as f64;
        let occurs_inside_words = match classify_character(symbol) {
            CharacterClass::Symbol => fraction(counts.between_letters) >= 0.2,
            _ => fraction(counts.between_letters) >= 0.5 && counts.total >= MIN_PUNCTUATION_COUNT,
        };
        occurs_inside_words
            && counts.between_letters as f64 >= MIN_LETTER_LINE_FRACTION * pairs.len() as f64
            && fraction(counts.beside_letter) >= 0.9
            && fraction(counts.copied) < 0.25
            // A separator such as the Tibetan tsheg occurs many times between two spaces.
            && fraction(counts.words) >= 0.4
    };
    counts.into_iter().filter(is_letter).map(|(symbol, _)| symbol).collect()
}

fn count_symbols(word: &str, translation: &str, counts: &mut BTreeMap<char, SymbolCounts>) {
    for (offset, symbol) in word.char_indices().filter(|&(_, symbol)| can_be_letter(symbol)) {
        let (before, after) = (&word[..offset], &word[offset + symbol.len_utf8()..]);
        let is_letter = |character: char| {
            classify_character(character) == CharacterClass::WordPart && !character.is_numeric()
        };
        // A long vowel may be written double.
        let follows_letter = before.strip_suffix(symbol).unwrap_or(before).ends_with(is_letter);
        let precedes_letter = after.strip_prefix(symbol).unwrap_or(after).starts_with(is_letter);
        let counts = counts.entry(symbol).or_default();
        counts.total += 1;
        counts.beside_letter += usize::from(follows_letter || precedes_letter);
        counts.between_letters += usize::from(follows_letter && precedes_letter);
        counts.words += usize::from(before.rfind(symbol).is_none());
        counts.copied += usize::from(translation.contains(symbol));
    }
}

/// Hyphens, apostrophes and periods already link letters, and have other roles at a word's edge.
fn can_be_letter(character: char) -> bool {
    use icu_properties::props::{BinaryProperty, Dash};
    matches!(classify_character(character), CharacterClass::Symbol | CharacterClass::Closing)
        && !matches!(character, '\'' | '.' | ',' | ')' | ']' | '}' | JOINER | SPACE_MARK)
        && !(is_quotation_mark(character) || Dash::for_char(character) || character.is_control())
}
