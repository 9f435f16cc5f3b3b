//! XML markup in the input, as Moses and Pharaoh read it: forced translations, walls and zones.

use std::collections::HashMap;
use std::ops::Range;

use polyseme_decoder::{ForcedMode, ForcedTranslation, Input};

use crate::error::{Error, Result};

const MAX_NESTING_DEPTH: usize = 100;
const DECODER_TAG_NAMES: [&str; 4] = ["wall", "zone", "update", "weight-overwrite"];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum MarkupMode {
    /// Tags are ordinary text.
    #[default]
    PassThrough,
    /// Tags are removed; walls and zones apply, forced translations do not.
    Ignore,
    /// Forced translations compete with the model's.
    Inclusive,
    /// Forced translations replace the model's.
    Exclusive,
    /// The model's longer phrases stay if they contain the forced translation.
    Constraint,
}

/// The syntax of an input line.
#[derive(Clone, Debug)]
pub struct Markup {
    pub mode: MarkupMode,
    /// The strings that open and close a tag. Neither is empty.
    pub brackets: (String, String),
    /// If set, only the first factor of each word is used.
    pub factor_delimiter: Option<String>,
}

struct ParsedTag<'a> {
    name: &'a str,
    attributes: &'a str,
    is_closing: bool,
    is_self_closing: bool,
}

struct OpenTag<'a> {
    name: &'a str,
    attributes: &'a str,
    start: usize,
}

impl<'a> ParsedTag<'a> {
    /// `tag` has no brackets.
    fn new(tag: &'a str) -> Self {
        let body = tag.trim().trim_start_matches('/').trim_end_matches('/');
        let (name, attributes) = body.split_once([' ', '\t']).unwrap_or((body, ""));
        let (is_closing, is_self_closing) = (tag.starts_with('/'), tag.trim_end().ends_with('/'));
        Self { name, attributes, is_closing, is_self_closing }
    }
}

impl MarkupMode {
    pub const ALL: [Self; 5] =
        [Self::PassThrough, Self::Ignore, Self::Inclusive, Self::Exclusive, Self::Constraint];

    /// Moses' name for the mode.
    pub fn name(self) -> &'static str {
        match self {
            Self::PassThrough => "pass-through",
            Self::Ignore => "ignore",
            Self::Inclusive => "inclusive",
            Self::Exclusive => "exclusive",
            Self::Constraint => "constraint",
        }
    }
}

impl From<MarkupMode> for Markup {
    fn from(mode: MarkupMode) -> Self {
        Self { mode, brackets: ("<".into(), ">".into()), factor_delimiter: None }
    }
}

impl Default for Markup {
    fn default() -> Self {
        MarkupMode::default().into()
    }
}

impl Markup {
    /// Returns the decoder's input for `line`. `encode_text` turns the text between two tags into
    /// words.
    pub fn parse(&self, line: &str, encode_text: impl Fn(&str) -> Vec<String>) -> Result<Input> {
        let (segments, tags) = self.split_line(line, false)?;
        let (mut words, mut segment_starts) = (Vec::new(), Vec::new());
        for segment in &segments {
            segment_starts.push(words.len());
            words.extend(encode_text(segment));
        }
        self.create_input(words, &tags, &segment_starts)
    }

    /// Returns the segments of `line` and the tags between them, without their brackets. With
    /// `keeps_inline_tags`, a tag that means nothing to the decoder stays in its segment.
    pub(super) fn split_line<'a>(
        &self,
        line: &'a str,
        keeps_inline_tags: bool,
    ) -> Result<(Vec<&'a str>, Vec<&'a str>)> {
        let keeps_inline_tags =
            keeps_inline_tags && self.mode != MarkupMode::Ignore && self.brackets.0 == "<";
        let (mut segments, mut tags, mut segment_start, mut rest) =
            (Vec::new(), Vec::new(), 0, line);
        // By name, whether each open tag is markup.
        let mut open_tags = HashMap::<_, Vec<_>>::new();
        while let Some((text, tag, after_tag)) = self.split_at_tag(rest) {
            let ParsedTag { name, attributes, is_closing, is_self_closing } = ParsedTag::new(tag);
            let is_markup = if !keeps_inline_tags || DECODER_TAG_NAMES.contains(&name) {
                true
            } else if is_closing {
                open_tags.get_mut(name).and_then(Vec::pop).unwrap_or(false)
            } else {
                let is_markup = has_translation(attributes)?;
                open_tags.entry(name).or_default().extend((!is_self_closing).then_some(is_markup));
                is_markup
            };
            if is_markup {
                segments.push(&line[segment_start..line.len() - rest.len() + text.len()]);
                tags.push(tag);
                segment_start = line.len() - after_tag.len();
            }
            rest = after_tag;
        }
        segments.push(&line[segment_start..]);
        Ok((segments, tags))
    }

    /// Returns the decoder's input for the `tags` of [`split_line`](Self::split_line).
    /// `segment_starts` has the index in `words` of each segment's first word.
    pub(super) fn create_input(
        &self,
        words: Vec<String>,
        tags: &[&str],
        segment_starts: &[usize],
    ) -> Result<Input> {
        let forced_mode = match self.mode {
            MarkupMode::Inclusive => ForcedMode::Inclusive,
            MarkupMode::Constraint => ForcedMode::Constraint,
            _ => ForcedMode::Exclusive,
        };
        let (mut input, mut open_tags) = (Input { forced_mode, ..Input::default() }, Vec::new());
        input.sentence.words = words;
        for (tag, &position) in tags.iter().zip(&segment_starts[1..]) {
            self.process_tag(tag, position, &mut open_tags, &mut input)?;
        }
        if let Some(tag) = open_tags.pop() {
            return Err(Error::InvalidMarkup(format!("<{}> is never closed", tag.name)));
        }
        input.validate().map_err(|error| Error::InvalidMarkup(error.to_string()))?;
        self.remove_factors(&mut input.sentence.words);
        Ok(input)
    }

    /// Returns the text before the next tag, the tag without its brackets, and the text after it.
    fn split_at_tag<'a>(&self, text: &'a str) -> Option<(&'a str, &'a str, &'a str)> {
        let (left, right) = (self.brackets.0.as_str(), self.brackets.1.as_str());
        if self.mode == MarkupMode::PassThrough {
            return None;
        }
        let starts_tag = |&(offset, _): &(usize, &str)| {
            text[offset + left.len()..]
                .starts_with(|first: char| first == '/' || first.is_ascii_alphabetic())
        };
        let (offset, _) = text.match_indices(left).find(starts_tag)?;
        let (tag, after_tag) = text[offset + left.len()..].split_once(right)?;
        Some((&text[..offset], tag, after_tag))
    }

    fn process_tag<'a>(
        &self,
        tag: &'a str,
        position: usize,
        open_tags: &mut Vec<OpenTag<'a>>,
        input: &mut Input,
    ) -> Result<()> {
        let ParsedTag { name, attributes, is_closing, is_self_closing } = ParsedTag::new(tag);
        if !is_closing {
            if open_tags.len() == MAX_NESTING_DEPTH {
                let message = format!("tags are nested more than {MAX_NESTING_DEPTH} deep");
                return Err(Error::InvalidMarkup(message));
            }
            open_tags.push(OpenTag { name, attributes, start: position });
        }
        if is_closing || is_self_closing {
            let tag = open_tags.pop().filter(|tag| tag.name == name).ok_or_else(|| {
                Error::InvalidMarkup(format!("</{name}> does not close the tag opened last"))
            })?;
            let span = parse_span_attribute(tag.attributes)?.unwrap_or(tag.start..position);
            self.apply_element(&tag, span, input)?;
        }
        Ok(())
    }

    fn apply_element(&self, tag: &OpenTag, span: Range<usize>, input: &mut Input) -> Result<()> {
        match tag.name {
            "wall" => input.constraints.walls.extend(span.start.saturating_sub(1)..span.end),
            "zone" => input.constraints.zones.push(span),
            name @ ("update" | "weight-overwrite") => {
                return Err(Error::InvalidMarkup(format!("<{name}> is not supported; remove it")));
            }
            _ if span.is_empty() || self.mode == MarkupMode::Ignore => {}
            _ => input.forced.extend(parse_forced_translations(tag, span)?),
        }
        Ok(())
    }

    /// A word that starts with the delimiter, which Moses refuses, stays whole.
    fn remove_factors(&self, words: &mut [String]) {
        let Some(delimiter) = &self.factor_delimiter else { return };
        for word in words {
            if let Some(length @ 1..) = word.find(delimiter.as_str()) {
                word.truncate(length);
            }
        }
    }
}

fn has_translation(attributes: &str) -> Result<bool> {
    for name in ["translation", "english"] {
        if attributes.contains(name) && find_attribute(attributes, name)?.is_some() {
            return Ok(true);
        }
    }
    Ok(false)
}

fn parse_forced_translations(tag: &OpenTag, span: Range<usize>) -> Result<Vec<ForcedTranslation>> {
    let split_attribute = |name| {
        find_attribute(tag.attributes, name)
            .map(|value| value.into_iter().flat_map(|value| value.split("||")))
    };
    let texts = Vec::from_iter(split_attribute("translation")?.chain(split_attribute("english")?));
    let probabilities = split_attribute("prob")?.map(|text| {
        let probability = text.trim().parse().ok();
        probability
            .filter(|value: &f32| (0.0..f32::INFINITY).contains(value))
            .ok_or_else(|| Error::InvalidMarkup(format!("prob=\"{text}\" is not a probability")))
    });
    let probabilities = probabilities.collect::<Result<Vec<_>>>()?;
    if !probabilities.is_empty() && probabilities.len() != texts.len() {
        let message = format!("<{}> needs one prob for each translation", tag.name);
        return Err(Error::InvalidMarkup(message));
    }
    let translations = texts.iter().enumerate().map(|(index, text)| ForcedTranslation {
        source: span.clone(),
        words: polyseme_text::split_words(text).map(str::to_owned).collect(),
        probability: probabilities.get(index).copied().unwrap_or(1.0),
    });
    Ok(translations.collect())
}

/// Returns the value of the attribute `name`, unless it is missing or empty. As in Moses, entities
/// and backslashes stay as they are.
pub fn find_attribute<'a>(attributes: &'a str, name: &str) -> Result<Option<&'a str>> {
    let mut rest = attributes;
    while let Some((key, after_key)) = rest.split_once('=') {
        let key = key.trim().rsplit([' ', '\t']).next().unwrap_or_default();
        let after_key = after_key.trim_start();
        let value;
        (value, rest) = match after_key.chars().next() {
            Some(quote @ ('"' | '\'')) => {
                split_quoted(&after_key[1..], quote).ok_or_else(|| {
                    Error::InvalidMarkup(format!("the value of `{key}` has no closing quote"))
                })?
            }
            _ => after_key.split_once([' ', '\t']).unwrap_or((after_key, "")),
        };
        if key == name {
            return Ok(Some(value).filter(|value| !value.is_empty()));
        }
    }
    Ok(None)
}

/// Splits at the first `quote` that no backslash precedes or, as in Moses, else at the last one.
fn split_quoted(text: &str, quote: char) -> Option<(&str, &str)> {
    let mut offsets = text.match_indices(quote).map(|(offset, _)| offset);
    let end =
        offsets.find(|&offset| !text[..offset].ends_with('\\')).or_else(|| text.rfind(quote))?;
    Some((&text[..end], &text[end + 1..]))
}

fn parse_span_attribute(attributes: &str) -> Result<Option<Range<usize>>> {
    let Some(text) = find_attribute(attributes, "span")? else { return Ok(None) };
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    match (first.parse::<u16>(), last.parse::<u16>()) {
        (Ok(first), Ok(last)) if first <= last => Ok(Some(first.into()..usize::from(last) + 1)),
        _ => Err(Error::InvalidMarkup(format!(
            "span=\"{text}\" must be a word position or a range, such as 2-4"
        ))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_line(line: &str) -> Result<Input> {
        Markup::from(MarkupMode::Exclusive)
            .parse(line, |text| polyseme_text::split_words(text).map(str::to_owned).collect())
    }

    #[test]
    fn tags_mark_spans_and_split_words() {
        let line =
            r#"a <zone>b<n translation="x y||z" prob="0.75||0.25">c d</n></zone> <wall/> 1 < 2"#;
        let input = parse_line(line).unwrap();
        assert_eq!(input.sentence.words, ["a", "b", "c", "d", "1", "<", "2"]);
        assert_eq!(input.constraints.zones.first(), Some(&(1..4)));
        assert_eq!(input.constraints.walls, [3]);
        let words = vec!["x".into(), "y".into()];
        assert_eq!(input.forced[0], ForcedTranslation { source: 2..4, words, probability: 0.75 });
        assert_eq!(input.forced[1].words, ["z"]);
    }

    #[test]
    fn an_escaped_quote_does_not_end_an_attribute() {
        let input = parse_line(r#"<n translation="a \"b\" c" prob="0.5">d</n>"#).unwrap();
        assert_eq!(input.forced[0].words, ["a", r#"\"b\""#, "c"]);
        assert_eq!(input.forced[0].probability, 0.5);
        let input = parse_line(r#"<n translation="a\">d</n>"#).unwrap();
        assert_eq!(input.forced[0].words, [r"a\"]);
    }

    #[test]
    fn malformed_markup_is_refused_with_the_cause() {
        let cases = [
            ("<n>a", "never closed"),
            ("<n>a</m>", "does not close"),
            (r#"<n translation="x||y" prob="1">a</n>"#, "one prob for each"),
            (r#"<n translation="x" prob="-1">a</n>"#, "not a probability"),
            (r#"<n translation="x" span="0-3"/> a"#, "outside the sentence"),
            (&"<n>".repeat(101), "nested more than 100"),
        ];
        for (line, expected) in cases {
            assert!(parse_line(line).unwrap_err().to_string().contains(expected), "{line}");
        }
    }
}
