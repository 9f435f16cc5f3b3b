//! The tokenizer's public interface.

use std::borrow::Cow;

use super::codes::find_codes;
use super::literals::extract_literal_with_letters;
use super::marks::{Mark, MarkedToken, escape_text, unescape_text};
use super::masking::MaskedLine;
use super::normalize::Normalizer;
use super::orthography::Orthography;
use super::rules::Rules;
use super::scan::scan_line;
use super::spacing::{SpacedToken, compute_spaces};
use crate::language::Language;

/// ```
/// let tokenizer = polyseme_text::Tokenizer::new(&"en".parse().unwrap());
/// let (mut tokens, text) = (String::new(), "Mr. Li's fee (\"net\") is 3.5%.");
/// tokenizer.tokenize(text, &mut tokens);
/// assert_eq!(tokens, "Mr. Li 's fee ( \" net \" ) is 3.5 % .");
/// assert_eq!(tokenizer.detokenize(&tokens.split(' ').collect::<Vec<_>>()), text);
/// ```
#[derive(Clone)]
pub struct Tokenizer {
    rules: Rules,
    converts_digits: bool,
}

impl Tokenizer {
    pub fn new(language: &Language) -> Self {
        Self { rules: Rules::new(language), converts_digits: true }
    }

    /// The tokenizer of a model. Without `orthography` the model is of format 1, whose vocabulary
    /// has native digits, and unsegmented text in scripts other than Chinese.
    pub fn for_model(language: &Language, orthography: Option<&Orthography>) -> Self {
        let letters = orthography.iter().flat_map(|learned| learned.letters.chars()).collect();
        let rules =
            Rules { letters, uses_dictionaries: orthography.is_some(), ..Rules::new(language) };
        Self { rules, converts_digits: orthography.is_some() }
    }

    /// Appends the tokens of `line` to `tokens`, separated by spaces. [`detokenize`](Self::detokenize)
    /// returns `line` in NFC, with single spaces and ASCII apostrophes.
    pub fn tokenize(&self, line: &str, tokens: &mut String) {
        let line = Normalizer::default().normalize(line, "");
        let codes = find_codes(&line).map(|(range, _)| range);
        for (index, scanned) in scan_line(&line, codes, &self.rules).iter().enumerate() {
            if index > 0 {
                tokens.push(' ');
            }
            if let Some(mark) = scanned.preceding_mark {
                tokens.extend([mark.to_char(), ' ']);
            }
            let SpacedToken { text, left, right, .. } = scanned.token;
            if let Some(mark) = left {
                tokens.push(mark.to_char());
            }
            tokens.push_str(&if scanned.is_word_run { text.into() } else { escape_text(text) });
            tokens.extend(right.map(Mark::to_char));
        }
    }

    pub fn detokenize(&self, tokens: &[impl AsRef<str>]) -> String {
        let mut line = String::new();
        for (follows_space, text) in self.decode_tokens(tokens) {
            line.extend([if follows_space { " " } else { "" }, &text]);
        }
        line
    }

    /// Returns, for each token, whether a space precedes it, and its text.
    pub fn decode_tokens<'a>(&self, tokens: &'a [impl AsRef<str>]) -> Vec<(bool, Cow<'a, str>)> {
        let marked: Vec<_> =
            tokens.iter().map(|token| MarkedToken::parse(token.as_ref())).collect();
        let texts: Vec<_> = marked.iter().map(|token| unescape_text(token.text)).collect();
        let spaced: Vec<_> = (marked.iter().zip(&texts))
            .map(|(&MarkedToken { left, right, .. }, text)| SpacedToken {
                left,
                right,
                ..SpacedToken::new(text, &self.rules)
            })
            .collect();
        compute_spaces(&spaced, &self.rules).into_iter().zip(texts).collect()
    }

    /// Returns a model's view of the line that is the concatenation of `segments`. No word spans
    /// two segments.
    pub fn mask_line<'a>(&self, segments: &[&'a str]) -> MaskedLine<'a> {
        MaskedLine::new(segments, &self.rules, self.converts_digits)
    }

    /// As [`extract_literal`](crate::extract_literal), with the language's letters.
    pub fn extract_literal<'a>(&self, token: &'a str) -> Option<Cow<'a, str>> {
        extract_literal_with_letters(token, &self.rules.letters)
    }
}
