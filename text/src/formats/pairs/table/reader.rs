//! Reads the pairs of a table, with a layout detected from its first lines.

use std::borrow::Cow;
use std::path::Path;

use polyseme_storage::{Error, Result};

use super::columns::ColumnSelector;
use super::header::detect_header;
use super::records::{Delimiter, Record, RecordReader, find_mode};
use crate::formats::pairs::error::CorpusError;
use crate::formats::pairs::options::PairOptions;
use crate::formats::pairs::parallel_text::Pairs;
use crate::input::compression::strip_compression_suffix;
use crate::input::lines::Lines;

const SAMPLE_LINE_COUNT: usize = 200;

/// Without a header, the columns are `default_columns`, or else selected by their contents.
pub fn read_table(
    mut lines: Lines,
    options: &PairOptions,
    default_columns: Option<[usize; 2]>,
) -> Result<Pairs, CorpusError> {
    let path = &lines.path().to_owned();
    let sample = lines.by_ref().take(SAMPLE_LINE_COUNT).collect::<Result<Vec<_>>>()?;
    let (delimiter, rows) = detect_delimiter(path, &sample)
        .ok_or_else(|| CorpusError::UnknownFormat { path: path.clone() })?;
    let header = detect_header(&rows, options);
    let header_row = header.as_ref().map(|header| &rows[header.row_index]);
    let body = &rows[header.as_ref().map_or(0, |header| header.row_index + 1)..];
    let selector = ColumnSelector {
        path,
        options,
        names: header_row.iter().flat_map(|row| &row.fields).map(str::trim).collect(),
        labels: header.as_ref().map_or(&[], |header| &header.labels),
        rows: body,
        default_columns,
    };
    let (columns, languages) = selector.select_columns()?;
    let is_always_quoted = |column| body.iter().all(|row| row.quoted_columns.contains(column));
    let layout = TableLayout {
        path,
        delimiter,
        columns,
        width: options.columns.is_none().then(|| TableWidth::new(header_row, body, columns)),
        is_quoting_certain: delimiter.is_csv() || columns.iter().all(is_always_quoted),
    };

    let mut pairs = Pairs {
        languages: options.resolve_languages(languages),
        selection: Some(selector.describe_columns(columns)),
        ..Pairs::default()
    };
    let header_line_number = header_row.map_or(0, |row| row.line_number);
    for record in RecordReader::new(&sample, lines, delimiter) {
        let record = record?;
        let is_term_list = default_columns.is_some();
        let is_comment =
            is_term_list && record.fields.len() == 1 && record.fields[0].starts_with('#');
        if record.line_number > header_line_number && !is_comment {
            let [source, target] = layout.extract_pair(&record)?;
            if is_term_list && delimiter.is_csv() && target.starts_with(" \"") {
                let message =
                    "a quoted field follows a space; remove the space after the delimiter";
                return Err(Error::line(path, record.line_number, message).into());
            }
            pairs.push([&source, &target]);
        }
    }
    Ok(pairs)
}

/// The delimiter, and the non-blank records of `sample`.
fn detect_delimiter(path: &Path, sample: &[String]) -> Option<(Delimiter, Vec<Record>)> {
    let parse_sample = |delimiter| {
        let records = RecordReader::new(sample, std::iter::empty(), delimiter).flatten();
        (delimiter, Vec::from_iter(records.filter(|record| !record.is_blank())))
    };
    let compute_fraction = |rows: &[Record], predicate: &dyn Fn(&Record) -> bool| {
        rows.iter().filter(|row| predicate(row)).count() as f64 / rows.len().max(1) as f64
    };
    // Of equal scores, the later delimiter wins.
    let select_best = |delimiters: [Delimiter; 2], score: &dyn Fn(&[Record]) -> f64, min_score| {
        let candidates = delimiters.map(parse_sample).into_iter();
        let best = candidates.max_by(|first, second| score(&first.1).total_cmp(&score(&second.1)));
        best.filter(|(_, rows)| rows.is_empty() || score(rows) >= min_score)
    };
    let score_table = |rows: &[Record]| compute_fraction(rows, &|row| row.fields.len() > 1);
    // Prose has commas too, but their number varies, and a space follows them.
    let is_csv_file =
        strip_compression_suffix(&path.to_string_lossy().to_lowercase()).ends_with(".csv");
    let score_csv = |rows: &[Record]| {
        let field_count = find_mode(rows.iter().map(|row| row.fields.len())).unwrap_or(0).max(2);
        let is_regular = |row: &Record| row.fields.len() == field_count;
        let is_unspaced = |row: &Record| is_regular(row) && !row.fields[1].starts_with(' ');
        compute_fraction(rows, &is_regular) + compute_fraction(rows, &is_unspaced)
    };
    select_best([Delimiter::Bars, Delimiter::Tab], &score_table, 0.5).or_else(|| {
        let min_score = if is_csv_file { 0.5 } else { 1.6 };
        select_best([Delimiter::Comma, Delimiter::Semicolon], &score_csv, min_score)
    })
}

/// The greatest usual number of fields, with and without trailing blank ones.
struct TableWidth {
    field_count: usize,
    filled_count: usize,
}

impl TableWidth {
    fn new(header: Option<&Record>, rows: &[Record], columns: [usize; 2]) -> Self {
        let compute_width = |count_fields: fn(&Record) -> usize| {
            let mut counts = Vec::from_iter(rows.iter().map(count_fields));
            counts.sort_unstable();
            // An optional column, such as a comment, is in at least three rows and a tenth of all.
            let min_row_count = counts.len().div_ceil(10).max(3);
            let optional = counts.iter().nth_back(min_row_count - 1).copied();
            let widths = [optional, find_mode(counts.into_iter()), header.map(count_fields)];
            widths.into_iter().flatten().fold(columns[0].max(columns[1]) + 1, usize::max)
        };
        Self {
            field_count: compute_width(|row| row.fields.len()),
            filled_count: compute_width(Record::count_filled_fields),
        }
    }
}

struct TableLayout<'a> {
    path: &'a Path,
    delimiter: Delimiter,
    columns: [usize; 2],
    /// `None` if wider records are allowed.
    width: Option<TableWidth>,
    /// Whether enclosing quotes are always syntax, and never part of the sentence.
    is_quoting_certain: bool,
}

impl TableLayout<'_> {
    fn extract_pair<'r>(&self, record: &'r Record) -> Result<[Cow<'r, str>; 2], CorpusError> {
        if record.is_blank() {
            return Ok(Default::default());
        }
        if let Some(width) = &self.width
            && record.fields.len() > width.field_count
            && record.count_filled_fields() > width.filled_count
        {
            return Err(CorpusError::ExtraColumns {
                path: self.path.into(),
                line: record.line_number,
                actual: record.fields.len(),
                expected: width.field_count,
                delimiter: self.delimiter.get_name(),
            });
        }
        let [source, target] = self.columns.map(|column| self.extract_cell(record, column));
        Ok([source?, target?])
    }

    fn extract_cell<'r>(&self, record: &'r Record, column: usize) -> Result<Cow<'r, str>> {
        let cell = record.fields.get(column).ok_or_else(|| {
            let message = format!(
                "there is no column {}; each line must hold a whole pair, separated by {}",
                column + 1,
                self.delimiter.get_name()
            );
            Error::line(self.path, record.line_number, message)
        })?;
        // Quotes around a cell that needs no quoting are quotation marks.
        let is_quotation = !self.is_quoting_certain
            && record.quoted_columns.contains(&column)
            && !cell.contains(['"', '\t', '\n']);
        Ok(if is_quotation { format!("\"{cell}\"").into() } else { cell.into() })
    }
}
