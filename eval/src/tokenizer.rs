//! The standard tokenizers of MT evaluation, each implemented as one pass over the line.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use icu_properties::CodePointMapData;
use icu_properties::props::{GeneralCategory, GeneralCategoryGroup};

/// How a line is split into the words that a metric counts. The names are sacrebleu's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MetricTokenizer {
    /// Splits off ASCII punctuation, as mteval-v13a does.
    V13a,
    /// Splits off all Unicode punctuation and symbols.
    International,
    /// Makes each Chinese character a word and splits off ASCII punctuation.
    Chinese,
    /// Makes each code point other than white space a word.
    Character,
    /// Splits at white space only.
    None,
}

/// The class of a character, which determines token boundaries.
#[derive(Clone, Copy, PartialEq)]
enum CharacterClass {
    Letter,
    Digit,
    Space,
    /// Always a separate token.
    Symbol,
    /// A separate token, except between digits.
    Punctuation,
    /// A separate token after a digit.
    Dash,
}

const ASCII_CLASSES: [CharacterClass; 128] = {
    let mut classes = [CharacterClass::Letter; 128];
    let mut byte = 0u8;
    while byte < 128 {
        classes[byte as usize] = match byte {
            b'0'..=b'9' => CharacterClass::Digit,
            b'.' | b',' => CharacterClass::Punctuation,
            b'-' => CharacterClass::Dash,
            b'\'' => CharacterClass::Letter,
            _ if is_space(byte as char) => CharacterClass::Space,
            _ if byte.is_ascii_punctuation() => CharacterClass::Symbol,
            _ => CharacterClass::Letter,
        };
        byte += 1;
    }
    classes
};

/// White space as Python defines it, since published scores come from Python.
pub(crate) const fn is_space(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\x1c'..='\x1f')
}

/// The characters that sacrebleu's `zh` isolates, which include general punctuation and symbols.
fn is_chinese(character: char) -> bool {
    matches!(character as u32,
        0x4e00..=0x9fbb | 0x2001..=0x2a6d | 0x2e80..=0x2fdf | 0x2ff0..=0x303f | 0x3100..=0x312f
        | 0x31a0..=0x31ef | 0x3200..=0x4db5 | 0xf900..=0xfa2d | 0xfa30..=0xfa6a | 0xfa70..=0xfad9
        | 0xfe10..=0xfe1f | 0xfe30..=0xfe4f | 0xff00..=0xffef)
}

impl MetricTokenizer {
    const ALL: [Self; 5] =
        [Self::V13a, Self::International, Self::Chinese, Self::Character, Self::None];

    fn name(self) -> &'static str {
        match self {
            Self::V13a => "13a",
            Self::International => "intl",
            Self::Chinese => "zh",
            Self::Character => "char",
            Self::None => "none",
        }
    }

    /// Decodes the SGML entities that mteval-v13a decodes. Call it before `split`.
    pub(crate) fn unescape(self, mut line: Cow<'_, str>) -> Cow<'_, str> {
        if self == Self::V13a && memchr::memchr2(b'&', b'<', line.as_bytes()).is_some() {
            let entities =
                [("<skipped>", ""), ("&quot;", "\""), ("&amp;", "&"), ("&lt;", "<"), ("&gt;", ">")];
            for (entity, replacement) in entities {
                line = line.replace(entity, replacement).into();
            }
        }
        line
    }

    #[inline(always)]
    fn classify(self, character: char) -> CharacterClass {
        match self {
            Self::V13a | Self::Chinese if character.is_ascii() => ASCII_CLASSES[character as usize],
            _ if is_space(character) => CharacterClass::Space,
            Self::Chinese if is_chinese(character) => CharacterClass::Symbol,
            Self::International => {
                match CodePointMapData::<GeneralCategory>::new().get(character) {
                    category if GeneralCategoryGroup::Number.contains(category) => {
                        CharacterClass::Digit
                    }
                    category if GeneralCategoryGroup::Punctuation.contains(category) => {
                        CharacterClass::Punctuation
                    }
                    category if GeneralCategoryGroup::Symbol.contains(category) => {
                        CharacterClass::Symbol
                    }
                    _ => CharacterClass::Letter,
                }
            }
            _ => CharacterClass::Letter,
        }
    }

    /// The tokens of `line`, as slices of it.
    pub fn split(self, line: &str) -> Vec<&str> {
        if self == Self::Character {
            return line.matches(|character| !is_space(character)).collect();
        }
        let line = if self == Self::Chinese { line.trim_start_matches(is_space) } else { line };
        let line = line.trim_end_matches(is_space);
        // Only 13a treats the ends of the line as spaces: the others keep a final "2022." whole.
        let boundary_class =
            if self == Self::V13a { CharacterClass::Space } else { CharacterClass::Digit };
        let mut tokens = Vec::with_capacity(line.len() / 4 + 1);
        let (mut start, mut previous, mut previous_was_split_off) = (0, boundary_class, false);
        for (offset, character) in line.char_indices() {
            let is_letter = character.is_ascii_alphabetic();
            let class = if is_letter { CharacterClass::Letter } else { self.classify(character) };
            if class == CharacterClass::Letter {
                previous = class;
                continue;
            }
            let end = offset + character.len_utf8();
            // mteval's regular expressions match non-overlapping character pairs, so in a run of
            // punctuation only every second character is split off because of its predecessor.
            let is_split_off = class == CharacterClass::Punctuation
                && previous != CharacterClass::Digit
                && !(previous == CharacterClass::Punctuation && previous_was_split_off);
            let next =
                || line[end..].chars().next().map_or(boundary_class, |next| self.classify(next));
            let is_token = match class {
                CharacterClass::Symbol => true,
                CharacterClass::Punctuation => is_split_off || next() != CharacterClass::Digit,
                CharacterClass::Dash => previous == CharacterClass::Digit && offset > 0,
                _ => false,
            };
            if is_token || class == CharacterClass::Space {
                if start < offset {
                    tokens.push(&line[start..offset]);
                }
                if is_token {
                    tokens.push(&line[offset..end]);
                }
                start = end;
            }
            (previous, previous_was_split_off) = (class, is_split_off);
        }
        if start < line.len() {
            tokens.push(&line[start..]);
        }
        tokens
    }
}

impl fmt::Display for MetricTokenizer {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

impl FromStr for MetricTokenizer {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let tokenizer = Self::ALL.into_iter().find(|tokenizer| tokenizer.name() == name);
        tokenizer.ok_or_else(|| format!("expected one of {}", Self::ALL.map(Self::name).join(", ")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tokenize(tokenizer: MetricTokenizer, line: &str) -> String {
        tokenizer.split(&tokenizer.unescape(line.into())).join(" ")
    }

    #[test]
    fn punctuation_is_split_off_except_inside_numbers() {
        let line = "It's $3,000.50 (a 3-day re-run), in 2022.";
        assert_eq!(
            tokenize(MetricTokenizer::V13a, line),
            "It's $ 3,000.50 ( a 3 - day re-run ) , in 2022 ."
        );
        assert_eq!(
            tokenize(MetricTokenizer::International, line),
            "It ' s $ 3,000.50 ( a 3 - day re - run ) , in 2022."
        );
        assert_eq!(tokenize(MetricTokenizer::None, " a,\u{a0}b\t c "), "a, b c");
    }

    #[test]
    fn punctuation_runs_split_as_in_mteval() {
        assert_eq!(
            tokenize(MetricTokenizer::V13a, "a..5 5..5 a...5 .5"),
            "a . .5 5 . . 5 a . . . 5 . 5"
        );
    }

    #[test]
    fn only_13a_decodes_entities() {
        assert_eq!(tokenize(MetricTokenizer::V13a, "&quot;a&amp;lt;<skipped>b"), "\" a < b");
        assert_eq!(tokenize(MetricTokenizer::Chinese, "&lt;"), "& lt ;");
    }

    #[test]
    fn char_splits_every_code_point_and_decodes_no_entities() {
        assert_eq!(
            tokenize(MetricTokenizer::Character, " ab\u{a0}3.5 &lt; e\u{301}本"),
            "a b 3 . 5 & l t ; e \u{301} 本"
        );
    }

    #[test]
    fn chinese_characters_are_tokens() {
        assert_eq!(
            tokenize(MetricTokenizer::Chinese, "我有3.5个“iPad”。"),
            "我 有 3.5 个 “ iPad ” 。"
        );
    }
}
