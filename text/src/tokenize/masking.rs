//! A line as a model sees it: codes replaced by their classes, tags removed, and no distinctions
//! that depend on the typist.

use std::borrow::Cow;
use std::ops::Range;

use super::codes::{CodeClass, find_codes};
use super::digits::{convert_digits, is_number};
use super::marks::{Mark, SPACE_MARK, escape_text};
use super::normalize::{Normalizer, remove_layout_characters};
use super::rules::Rules;
use super::scan::scan_line;
use super::spacing::{ScannedToken, SpacedToken, Spacing};

/// The words of a line, and what is needed to restore the rest in its translation.
#[derive(Debug, Default)]
pub struct MaskedLine<'a> {
    /// Separated by single spaces.
    pub words: String,
    pub codes: Vec<Code<'a>>,
    pub tags: Vec<Tag<'a>>,
    /// For each input segment, the index of its first word.
    pub segment_starts: Vec<usize>,
    /// The normalized line without tags, and the byte offset of each word in it.
    text: String,
    word_offsets: Vec<usize>,
}

#[derive(Debug, PartialEq)]
pub struct Code<'a> {
    pub text: &'a str,
    pub class: CodeClass,
    /// The index of its class token.
    pub word_index: usize,
}

#[derive(Debug, PartialEq)]
pub struct Tag<'a> {
    pub text: &'a str,
    /// The index of the word after it.
    pub word_index: usize,
    /// Whether white space directly precedes or follows it.
    pub space_before: bool,
    pub space_after: bool,
    /// Whether it stands in for the space between two words: `one<br/>two`.
    pub replaces_space: bool,
}

/// A code, tag or segment boundary, with its range in the normalized line.
struct Span<'a> {
    range: Range<usize>,
    /// `None` at the start of a segment.
    code: Option<(&'a str, CodeClass)>,
}

impl<'a> MaskedLine<'a> {
    pub(super) fn new(segments: &[&'a str], rules: &Rules, converts_digits: bool) -> Self {
        let (text, spans) = normalize_segments(segments);
        // The start of the first segment is no boundary.
        let tokens = scan_line(&text, spans.iter().skip(1).map(|span| span.range.clone()), rules);
        let mut line = Self { words: String::with_capacity(text.len() * 5 / 4), ..Self::default() };
        let mut codes = spans.iter().filter(|span| !span.range.is_empty()).peekable();
        for (index, scanned) in tokens.iter().enumerate() {
            // In Southeast Asian scripts a space separates clauses, as punctuation does.
            if scanned.preceding_mark == Some(Mark::Space)
                && [index - 1, index].map(|index| tokens[index].token.spacing)
                    == [Spacing::Complex; 2]
            {
                line.start_word(scanned.offset - 1);
                line.words.push(SPACE_MARK);
            }
            match codes
                .next_if(|span| span.range.start == scanned.offset)
                .and_then(|span| span.code)
            {
                Some((text, class)) => {
                    line.codes.push(Code { text, class, word_index: line.word_offsets.len() });
                    line.push_token(scanned, class.token());
                }
                // The space is a typing error in `said: ' Yes`, where the quote can only open.
                None if scanned.token.text == "'"
                    && scanned.token.left.is_none()
                    && line.words.chars().next_back().is_none_or(|last| ":(".contains(last))
                    && index + 1 < tokens.len() =>
                {
                    let token = SpacedToken { right: Some(Mark::Joiner), ..scanned.token };
                    line.push_token(&ScannedToken { token, ..*scanned }, "'");
                }
                None if scanned.is_word_run => line.push_word_run(scanned),
                None => line.push_token(
                    scanned,
                    &escape_text(&simplify_word(scanned.token.text, converts_digits)),
                ),
            }
        }
        line.locate_spans(&spans, &text, &tokens);
        Self { text, ..line }
    }

    /// Returns, for each word, the number of visible characters before it in the line, as
    /// [`count_visible_characters`] counts them.
    pub fn compute_offsets(&self) -> Vec<usize> {
        let (mut tags, mut previous_offset, mut count) = (self.tags.iter().peekable(), 0, 0);
        let compute_offset = |(word_index, &offset): (usize, &usize)| {
            count += count_visible_characters(&self.text[previous_offset..offset]);
            previous_offset = offset;
            while let Some(tag) = tags.next_if(|tag| tag.word_index == word_index) {
                count += count_visible_characters(tag.text);
            }
            count
        };
        self.word_offsets.iter().enumerate().map(compute_offset).collect()
    }

    fn start_word(&mut self, offset: usize) {
        if !self.words.is_empty() {
            self.words.push(' ');
        }
        self.word_offsets.push(offset);
    }

    fn push_token(&mut self, scanned: &ScannedToken, text: &str) {
        self.start_word(scanned.offset);
        let token = scanned.token.without_optional_marks();
        self.words.extend(token.left.map(Mark::to_char));
        self.words.push_str(text);
        self.words.extend(token.right.map(Mark::to_char));
    }

    fn push_word_run(&mut self, scanned: &ScannedToken) {
        self.push_token(scanned, scanned.token.text);
        let spaces = scanned.token.text.bytes().enumerate().filter(|&(_, byte)| byte == b' ');
        self.word_offsets.extend(spaces.map(|(offset, _)| scanned.offset + offset + 1));
    }

    /// Fills `tags` and `segment_starts`.
    fn locate_spans(&mut self, spans: &[Span<'a>], text: &str, tokens: &[ScannedToken]) {
        let mut previous_tag_offset = None;
        for span in spans.iter().filter(|span| span.range.is_empty()) {
            let offset = span.range.start;
            let word_index = self.word_offsets.partition_point(|&start| start < offset);
            let Some((tag_text, _)) = span.code else {
                self.segment_starts.push(word_index);
                continue;
            };
            let (mut space_before, space_after) =
                (text[..offset].ends_with(' '), text[offset..].starts_with(' '));
            let next_token = tokens.binary_search_by_key(&offset, |token| token.offset);
            let replaces_space = offset > 0
                && !space_before
                && next_token.is_ok_and(|index| tokens[index].follows_space);
            if previous_tag_offset.replace(offset) == Some(offset)
                && let Some(previous_tag) = self.tags.last_mut()
            {
                (previous_tag.space_after, space_before) = (false, false);
            }
            self.tags.push(Tag {
                text: tag_text,
                word_index,
                space_before,
                space_after,
                replaces_space,
            });
        }
    }
}

/// Counts the characters of `text` that remain in tokens: no white space or layout characters,
/// and one for a letter with its composed accents.
pub fn count_visible_characters(text: &str) -> usize {
    let text = remove_layout_characters(text);
    Normalizer::default().normalize(&text, "").chars().filter(|&character| character != ' ').count()
}

/// Concatenates `segments` without their tags. Codes are exempt from normalization.
fn normalize_segments<'a>(segments: &[&'a str]) -> (String, Vec<Span<'a>>) {
    let (mut line, mut spans, mut normalizer) = (String::new(), Vec::new(), Normalizer::default());
    let mut append_text = |text: &str, line: &mut String| {
        line.push_str(&normalizer.normalize(&remove_layout_characters(text), line));
    };
    for segment in segments {
        spans.push(Span { range: line.len()..line.len(), code: None });
        let mut previous_end = 0;
        for (range, class) in find_codes(segment) {
            append_text(&segment[previous_end..range.start], &mut line);
            previous_end = range.end;
            let (code, start) = (&segment[range], line.len());
            if class != CodeClass::Tag {
                line.push_str(code);
            }
            spans.push(Span { range: start..line.len(), code: Some((code, class)) });
        }
        append_text(&segment[previous_end..], &mut line);
    }
    (line, spans)
}

/// Gives a number ASCII digits, and removes the stray space of `Ann' s`.
fn simplify_word(word: &str, converts_digits: bool) -> Cow<'_, str> {
    if converts_digits && !word.is_ascii() && is_number(word) {
        convert_digits(word, '0')
    } else if word.contains('\'') {
        word.replace("' ", "'").into()
    } else {
        word.into()
    }
}
