//! Parses TMX as a stream of XML events.

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use polyseme_storage::Error;
use quick_xml::Reader;
use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesStart, Event};

use super::variants::VariantSelector;
use crate::formats::pairs::error::CorpusError;
use crate::formats::pairs::options::PairOptions;
use crate::formats::pairs::parallel_text::Pairs;
use crate::formats::xml::find_root_name;
use crate::input::lines::{INVALID_UTF8_MESSAGE, Lines, convert_read_error, count_lines};

/// Inline elements whose content is the original document's markup, not text.
const CODE_ELEMENTS: [&str; 5] = ["bpt", "ept", "it", "ph", "ut"];

/// HTML tags and RTF control words that separate words.
const BREAK_CODES: [&str; 8] = ["br", "p", "div", "li", "td", "par", "line", "tab"];

/// Whether a file that starts with `prefix` has an XML declaration or the root element `tmx`.
pub fn is_tmx(prefix: &[u8]) -> bool {
    prefix.trim_ascii_start().starts_with(b"<?xml ")
        || find_root_name(prefix).as_deref() == Some("tmx")
}

pub fn read_tmx(lines: Lines, options: &PairOptions) -> Result<Pairs, CorpusError> {
    let path = lines.path().to_owned();
    let stream = LineCounter { stream: BufReader::new(lines.into_stream()), line_number: 1 };
    let mut reader = Reader::from_reader(stream);
    reader.config_mut().expand_empty_elements = true;
    let mut selector = VariantSelector::new(path.clone(), options);
    let (mut unit, mut segment) = (Vec::new(), None::<Segment>);
    let (mut variant, mut is_complete, mut buffer) = (None, false, Vec::new());
    loop {
        buffer.clear();
        let event = reader.read_event_into(&mut buffer);
        let line_number = reader.get_ref().line_number;
        let create_error = |message: &str| Error::line(&path, line_number, message);
        match event.map_err(|error| convert_xml_error(&path, line_number, error))? {
            Event::Start(tag) => match tag.name().as_ref() {
                "header" => {
                    let language = get_attribute(&tag, "srclang").and_then(|tag| tag.parse().ok());
                    language.into_iter().for_each(|language| selector.infer_side(language));
                }
                "tuv" => {
                    let language = get_attribute(&tag, "xml:lang")
                        .or_else(|| get_attribute(&tag, "lang"))
                        .ok_or_else(|| create_error("this <tuv> has no `xml:lang` attribute"))?;
                    variant = selector.intern_tag(&language);
                }
                "seg" => segment = Some(Segment::default()),
                name => segment.iter_mut().for_each(|segment| segment.open_element(name)),
            },
            Event::End(tag) => match tag.name().as_ref() {
                "seg" => unit.extend(variant.zip(segment.take().map(|segment| segment.text))),
                "tu" => selector.push_unit(&std::mem::take(&mut unit))?,
                "tmx" => is_complete = true,
                name => segment.iter_mut().for_each(|segment| segment.close_element(name)),
            },
            Event::Text(text) => segment.iter_mut().for_each(|segment| segment.push_text(&text)),
            Event::CData(text) => segment.iter_mut().for_each(|segment| segment.push_text(&text)),
            Event::GeneralRef(name) => {
                let text = match name.resolve_char_ref() {
                    Ok(Some(character)) => character.to_string(),
                    _ => resolve_xml_entity(&name).map(String::from).ok_or_else(|| {
                        create_error(&format!(
                            "`&{};` is not an XML entity; write the character itself",
                            &*name
                        ))
                    })?,
                };
                segment.iter_mut().for_each(|segment| segment.push_text(&text));
            }
            Event::Eof if is_complete => return selector.finish(),
            Event::Eof => {
                return Err(create_error(
                    "the file ends before </tmx>; it is truncated or not TMX",
                )
                .into());
            }
            _ => {}
        }
    }
}

fn get_attribute(tag: &BytesStart, name: &str) -> Option<String> {
    Some(tag.try_get_attribute(name).ok()??.value.trim().into())
}

fn convert_xml_error(path: &Path, line_number: usize, error: quick_xml::Error) -> Error {
    match error {
        quick_xml::Error::Io(cause) => {
            let cause = std::sync::Arc::into_inner(cause).expect("the parser retains no error");
            convert_read_error(path, cause)
        }
        quick_xml::Error::Encoding(_) => Error::line(path, line_number, INVALID_UTF8_MESSAGE),
        _ => Error::line(path, line_number, format!("this is not well-formed XML: {error}")),
    }
}

/// The text of a `<seg>`, without its inline codes.
#[derive(Default)]
struct Segment {
    text: String,
    /// The content of the open code elements.
    code: String,
    code_depth: usize,
    /// Whether a code that separates words follows `text`.
    has_pending_break: bool,
}

impl Segment {
    fn open_element(&mut self, name: &str) {
        self.code_depth += usize::from(CODE_ELEMENTS.contains(&name));
    }

    /// A placeholder replaces a line break, an image or a variable, so it separates words. Other
    /// codes may be inside a word, as in `<b>F</b>ile`.
    fn close_element(&mut self, name: &str) {
        if CODE_ELEMENTS.contains(&name) {
            self.code_depth = self.code_depth.saturating_sub(1);
            let code = std::mem::take(&mut self.code).to_lowercase();
            let mut words = code.split(|character: char| !character.is_alphanumeric());
            let code_name = words.find(|word| !word.is_empty()).unwrap_or_default();
            self.has_pending_break |= name == "ph" || BREAK_CODES.contains(&code_name);
        }
    }

    fn push_text(&mut self, text: &str) {
        if self.code_depth > 0 {
            return self.code.push_str(text);
        }
        if std::mem::take(&mut self.has_pending_break)
            && text.starts_with(char::is_alphanumeric)
            && self.text.ends_with(|character: char| !character.is_whitespace())
        {
            self.text.push(' ');
        }
        self.text.push_str(text);
    }
}

/// Tracks the line number of the XML parser's position.
struct LineCounter<R> {
    stream: BufReader<R>,
    line_number: usize,
}

impl<R: Read> BufRead for LineCounter<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.stream.fill_buf()
    }

    fn consume(&mut self, count: usize) {
        self.line_number += count_lines(&self.stream.buffer()[..count]);
        self.stream.consume(count);
    }
}

impl<R: Read> Read for LineCounter<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}
