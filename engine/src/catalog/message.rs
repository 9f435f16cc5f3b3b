//! Translates one message of a catalog, and keeps its layout and codes.

use std::ops::Range;

use polyseme_text::Pairs;
use polyseme_text::catalog::CodeSyntax;

use super::accelerator::Accelerator;
use crate::error::{Error, Result};
use crate::input::MAX_SENTENCE_BYTES;
use crate::translator::{Request, Translator};

pub struct TranslatedMessage {
    pub text: String,
    pub is_from_memory: bool,
}

/// Returns the first of these that keeps the codes: the memory's translation of the whole message,
/// the translation of its lines and columns, and that of the text between its codes.
pub fn translate_message(
    translator: &Translator,
    message: &str,
    code_syntax: CodeSyntax,
    is_plural_form: bool,
) -> Result<TranslatedMessage> {
    if message.len() > MAX_SENTENCE_BYTES {
        return Err(Error::LineTooLong(message.len()));
    }
    let line = Pairs::encode_line_breaks(message);
    if let Some(translation) = translator.find_usable_translation(&line)? {
        let text = restore_outer_space(message, &translation.replace(Pairs::LINE_BREAK, "\n"));
        // A translator may leave the count out of a plural form, as in "one file".
        if is_plural_form || code_syntax.accepts_translation(message, &text) {
            return Ok(TranslatedMessage { text, is_from_memory: true });
        }
    }
    let translate_layout = |text: &str| {
        translate_between(text, &find_layout_gaps(text), |part| translate_part(translator, part))
    };
    let mut text = translate_layout(message)?;
    if !code_syntax.accepts_translation(message, &text) {
        text = translate_between(message, &code_syntax.find_codes(message), translate_layout)?;
    }
    match code_syntax.accepts_translation(message, &text) {
        true => Ok(TranslatedMessage { text, is_from_memory: false }),
        false => Err(Error::CodesChanged),
    }
}

/// Copies the `separators` of `text`, and applies `translate` to the trimmed parts between them.
fn translate_between(
    text: &str,
    separators: &[Range<usize>],
    translate: impl Fn(&str) -> Result<String>,
) -> Result<String> {
    let (mut output, mut start) = (String::new(), 0);
    for separator in separators.iter().cloned().chain(Some(text.len()..text.len())) {
        let part = &text[start..separator.start];
        match part.contains(char::is_alphabetic) {
            true => output += &restore_outer_space(part, &translate(part.trim())?),
            false => output += part,
        }
        start = separator.end;
        output += &text[separator];
    }
    Ok(output)
}

fn translate_part(translator: &Translator, part: &str) -> Result<String> {
    let (text, accelerator) = Accelerator::extract(part);
    let translation = translator.translate_with(&Request::new(&*text))?.best.text;
    Ok(match accelerator {
        _ if translation.trim().is_empty() => part.into(),
        Some(accelerator) => accelerator.insert_into(&translation),
        None => translation,
    })
}

/// The line breaks, tabs, other control characters and runs of spaces, which align help text.
fn find_layout_gaps(text: &str) -> Vec<Range<usize>> {
    let (mut gaps, mut start) = (Vec::new(), 0);
    let is_gap_byte = |byte: &u8| *byte == b' ' || byte.is_ascii_control();
    for run in text.as_bytes().chunk_by(|first, second| is_gap_byte(first) == is_gap_byte(second)) {
        if is_gap_byte(&run[0]) && run != b" " {
            gaps.push(start..start + run.len());
        }
        start += run.len();
    }
    gaps
}

/// gettext requires a translation to start and end with a line feed where its source does.
fn restore_outer_space(source: &str, translation: &str) -> String {
    let (leading_space, rest) = source.split_at(source.len() - source.trim_start().len());
    [leading_space, translation.trim(), &rest[rest.trim_end().len()..]].concat()
}
