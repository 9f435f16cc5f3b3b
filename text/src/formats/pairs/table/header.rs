//! Detects the header of a table, and what it declares about each column.

use super::records::Record;
use crate::formats::pairs::options::PairOptions;
use crate::language::{DetectedLanguage, Language, detect_language};

/// The maximum number of title rows above a header.
const MAX_TITLE_ROWS: usize = 4;

/// A header cell that declares a column of sentences.
#[derive(Clone, Default, PartialEq)]
pub struct Label {
    /// 0 for the source, 1 for the target.
    pub side: Option<usize>,
    pub language: Option<Language>,
}

pub struct Header {
    /// The index of the header among the non-blank records.
    pub row_index: usize,
    /// One entry per column.
    pub labels: Vec<Option<Label>>,
}

/// A header is the first row after any titles, if it has two different labels.
pub fn detect_header(rows: &[Record], options: &PairOptions) -> Option<Header> {
    let is_title = |row: &Record| {
        row.fields.iter().filter(|cell| cell.contains(char::is_alphabetic)).count() < 2
    };
    let row_index = rows.iter().take(MAX_TITLE_ROWS + 1).position(|row| !is_title(row))?;
    let mut labels = parse_labels(&rows[row_index], options);
    let present = Vec::from_iter(labels.iter().flatten());
    let is_header = present.len() >= 2
        && present.iter().any(|label| *label != present[0] || **label == Label::default());
    // Language codes that the next row repeats are data columns.
    let is_repeated =
        rows.get(row_index + 1).is_some_and(|row| parse_labels(row, options) == labels);
    if !is_header || is_repeated {
        return None;
    }
    // Next to two language columns, a column named `source` holds the pair's provenance.
    if present.iter().filter(|label| label.language.is_some()).count() >= 2 {
        labels.iter_mut().for_each(|label| _ = label.take_if(|label| label.language.is_none()));
    }
    Some(Header { row_index, labels })
}

fn parse_labels(row: &Record, options: &PairOptions) -> Vec<Option<Label>> {
    let cells = Vec::from_iter(row.fields.iter().map(str::trim));
    let parsed = Vec::from_iter(cells.iter().map(|cell| parse_label(cell)));
    let is_requested = |label: &Label| {
        let code = label.language.as_ref().map(Language::code);
        (0..2)
            .filter_map(|side| options.get_language(side))
            .any(|language| Some(language.code()) == code)
    };
    // A label that may be an ordinary word counts if it was requested or completes a pair.
    let reliable_count = parsed.iter().flatten().filter(|(_, is_reliable)| *is_reliable).count();
    let mut labels = Vec::from_iter(parsed.into_iter().map(|parsed| {
        let (label, is_reliable) = parsed?;
        (is_reliable || reliable_count == 1 || is_requested(&label)).then_some(label)
    }));
    // The name of a requested language implies a header even if the other name is not known.
    let is_requested_name = |(label, cell): (&Option<Label>, &&str)| {
        label.as_ref().is_some_and(is_requested) && cell.len() > 3
    };
    if labels.iter().flatten().count() == 1 && labels.iter().zip(&cells).any(is_requested_name) {
        labels.iter_mut().for_each(|label| _ = label.get_or_insert_default());
    }
    labels
}

/// Parses a cell such as `fr`, `pt_BR`, `source (French)`, `Term [fr]` or `sentence1`. The flag is false for a
/// label that is as likely to be an ordinary word.
fn parse_label(cell: &str) -> Option<(Label, bool)> {
    let lowercase = cell.to_lowercase();
    let (mut side, mut subtags) = (None, Vec::new());
    for word in lowercase.split([' ', '_', '(', ')', '[', ']']) {
        match word {
            "" | "1" | "2" | "text" | "text1" | "text2" | "segment" => {}
            "term" | "sentence" | "sentence1" | "sentence2" => {}
            "source" | "src" | "original" | "input" => side = Some(0),
            "target" | "tgt" | "trg" | "translation" | "reference" | "output" => side = Some(1),
            _ => subtags.push(word),
        }
    }
    let Some(&primary) = subtags.first() else {
        return cell
            .contains(char::is_alphabetic)
            .then_some((Label { side, language: None }, true));
    };
    let word_count = subtags.len() + usize::from(side.is_some());
    let has_qualifier = cell.ends_with([')', ']']);
    if word_count > 1 && (subtags.contains(&"id") || cell.contains(' ') && !has_qualifier) {
        return None;
    }
    // A qualifier need not be a subtag, as in `Portuguese (Brazil)`.
    let DetectedLanguage { language, is_reliable } = detect_language(&subtags.join("-"))
        .or_else(|| detect_language(primary).filter(|_| has_qualifier))?;
    let is_word = ["id", "no", "nr"].contains(&primary)
        || matches!(cell.as_bytes(), [b'A'..=b'Z', b'a'..=b'z'] | [b'A'..=b'Z', b'a'..=b'z', _]);
    Some((Label { side, language: Some(language) }, is_reliable && !is_word))
}
