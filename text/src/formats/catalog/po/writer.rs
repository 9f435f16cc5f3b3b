//! Fills a PO entry and marks it as fuzzy.

use std::ops::Range;

use super::parser::{ESCAPES, Entry};
use crate::formats::catalog::unit::{Suggestion, Unit};
use crate::formats::source_file::Edit;

/// Byte offsets in an entry.
pub struct EntryLayout {
    /// After the translator comments and extracted comments.
    comment_offset: usize,
    flag_position: FlagPosition,
    /// Each `msgstr` field.
    targets: Vec<Range<usize>>,
    is_plural: bool,
}

/// Where the flag `fuzzy` goes.
enum FlagPosition {
    Present,
    /// After `#,`.
    InLine(usize),
    NewLine(usize),
}

impl EntryLayout {
    pub(super) fn new(entry: &Entry) -> Self {
        let find_comment = |prefixes: &[&str]| {
            let has_prefix = |line: &str| prefixes.iter().any(|prefix| line.starts_with(prefix));
            entry.comments.iter().find(|(_, line)| has_prefix(line)).map(|&(offset, _)| offset)
        };
        let first_field = entry.fields[0].range.start;
        let flag_position = match find_comment(&["#,"]) {
            _ if entry.iter_flags().any(|flag| flag == "fuzzy") => FlagPosition::Present,
            Some(offset) => FlagPosition::InLine(offset + 2),
            None => FlagPosition::NewLine(find_comment(&["#|"]).unwrap_or(first_field)),
        };
        Self {
            comment_offset: find_comment(&["#:", "#,", "#|"]).unwrap_or(first_field),
            flag_position,
            targets: entry.list_targets().iter().map(|field| field.range.clone()).collect(),
            is_plural: entry.get_value("msgid_plural").is_some(),
        }
    }

    /// The provenance is an extracted comment, which the next `msgmerge` removes.
    pub fn create_edits(&self, unit: &Unit, suggestion: &Suggestion, newline: &str) -> Vec<Edit> {
        let origin =
            if suggestion.is_from_memory { "Translation memory" } else { "Machine translation" };
        let comment = format!("#. {origin} (Polyseme){newline}");
        let mut edits = vec![(self.comment_offset..self.comment_offset, comment)];
        edits.extend(match self.flag_position {
            FlagPosition::Present => None,
            FlagPosition::InLine(offset) => Some((offset..offset, " fuzzy,".into())),
            FlagPosition::NewLine(offset) => Some((offset..offset, format!("#, fuzzy{newline}"))),
        });
        let fields = suggestion.targets.iter().enumerate().map(|(index, target)| {
            let keyword = if self.is_plural { format!("msgstr[{index}]") } else { "msgstr".into() };
            format_field(&keyword, target, newline)
        });
        if unit.forms.len() == self.targets.len() {
            let forms = self.targets.iter().cloned().zip(fields).zip(&unit.forms);
            edits.extend(forms.filter(|(_, form)| form.target.is_none()).map(|(edit, _)| edit));
        } else {
            let range = self.targets[0].start..self.targets[self.targets.len() - 1].end;
            edits.push((range, Vec::from_iter(fields).join(newline)));
        }
        edits
    }
}

/// As in gettext's output, a value with inner line breaks has one string per line.
fn format_field(keyword: &str, value: &str, newline: &str) -> String {
    let mut lines = Vec::from_iter(value.split_inclusive('\n'));
    if lines.len() != 1 {
        lines.insert(0, "");
    }
    format!("{keyword} {}", Vec::from_iter(lines.into_iter().map(quote_string)).join(newline))
}

fn quote_string(text: &str) -> String {
    let mut quoted = String::from('"');
    for character in text.chars() {
        match ESCAPES.iter().find(|&&(_, byte)| char::from(byte) == character) {
            Some(&(letter, _)) => quoted.extend(['\\', char::from(letter)]),
            None if character.is_ascii_control() => quoted += &format!("\\{:03o}", character as u8),
            None => quoted.push(character),
        }
    }
    quoted + "\""
}
