//! Splits lines into records.
//!
//! Spreadsheets quote fields, but in most corpora a quotation mark is text, and a CSV parser would
//! drop it or merge lines. So a record is read as quoted only if it is valid RFC 4180 and fits the
//! table's column count. Any other line is split at each delimiter.

use std::collections::VecDeque;
use std::io::{Cursor, SeekFrom};

use csv::StringRecord;
use polyseme_storage::Result;

/// The lookahead for the closing quote of a field.
const MAX_RECORD_LINES: usize = 1000;

#[derive(Clone, Copy, PartialEq)]
pub enum Delimiter {
    Tab,
    Bars,
    Semicolon,
    Comma,
}

impl Delimiter {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Tab => "\t",
            Self::Bars => "|||",
            Self::Semicolon => ";",
            Self::Comma => ",",
        }
    }

    /// The name for error messages.
    pub fn get_name(self) -> &'static str {
        match self {
            Self::Tab => "tabs",
            Self::Bars => "`|||`",
            Self::Semicolon => "unquoted semicolons",
            Self::Comma => "unquoted commas",
        }
    }

    pub fn is_csv(self) -> bool {
        matches!(self, Self::Semicolon | Self::Comma)
    }
}

pub struct Record {
    /// The 1-based number of the record's first line.
    pub line_number: usize,
    pub fields: StringRecord,
    /// The indices of the fields whose enclosing quotes were removed.
    pub quoted_columns: Vec<usize>,
}

impl Record {
    /// The number of fields up to the last one that is not blank.
    pub fn count_filled_fields(&self) -> usize {
        self.fields.len()
            - self.fields.iter().rev().take_while(|field| field.trim().is_empty()).count()
    }

    pub fn is_blank(&self) -> bool {
        self.count_filled_fields() == 0
    }
}

/// The most frequent of `counts`, and the smallest of those in a tie.
pub fn find_mode(counts: impl Iterator<Item = usize>) -> Option<usize> {
    let mut counts = Vec::from_iter(counts);
    counts.sort_unstable();
    counts.chunk_by(usize::eq).rev().max_by_key(|run| run.len()).map(|run| run[0])
}

enum QuotedParse {
    Valid(StringRecord, Vec<usize>),
    /// Valid so far, but the last field has no closing quote.
    Unterminated,
    Invalid,
}

pub struct RecordReader<I> {
    lines: I,
    lookahead: VecDeque<String>,
    line_number: usize,
    delimiter: Delimiter,
    column_count: Option<usize>,
    /// Reused for each record, because building a parser costs far more than parsing one.
    parser: csv::Reader<Cursor<Vec<u8>>>,
}

impl<I: Iterator<Item = Result<String>>> RecordReader<I> {
    /// Reads `sample`, which determines the expected column count, and then `lines`.
    pub fn new(sample: &[String], lines: I, delimiter: Delimiter) -> Self {
        let parser = csv::ReaderBuilder::new()
            .delimiter(delimiter.as_str().as_bytes()[0])
            .terminator(csv::Terminator::Any(b'\n'))
            .has_headers(false)
            .flexible(true)
            .from_reader(Cursor::default());
        let balanced_lines = sample.iter().filter(|line| line.matches('"').count() % 2 == 0);
        let field_counts = balanced_lines.map(|line| line.split(delimiter.as_str()).count());
        Self {
            column_count: find_mode(field_counts.filter(|&count| count > 1)),
            lookahead: sample.iter().cloned().collect(),
            lines,
            line_number: 1,
            delimiter,
            parser,
        }
    }

    fn read_record(&mut self) -> Result<Option<Record>> {
        if !self.fill_lookahead(1)? {
            return Ok(None);
        }
        let may_be_quoted = self.delimiter != Delimiter::Bars
            && self.lookahead[0].split(self.delimiter.as_str()).any(|field| field.starts_with('"'));
        let quoted = if may_be_quoted { self.read_quoted_record()? } else { None };
        let (fields, quoted_columns, line_count) = quoted.unwrap_or_else(|| {
            let mut fields = StringRecord::with_capacity(self.lookahead[0].len(), 4);
            // The spaces around `|||` belong to the delimiter.
            let padding: &[char] = if self.delimiter == Delimiter::Bars { &[' '] } else { &[] };
            let parts = self.lookahead[0].split(self.delimiter.as_str());
            fields.extend(parts.map(|field| field.trim_matches(padding)));
            (fields, Vec::new(), 1)
        });
        let record = Record { line_number: self.line_number, fields, quoted_columns };
        self.lookahead.drain(..line_count);
        self.line_number += line_count;
        Ok(Some(record))
    }

    /// Returns false if fewer than `line_count` lines remain.
    fn fill_lookahead(&mut self, line_count: usize) -> Result<bool> {
        while self.lookahead.len() < line_count {
            let Some(line) = self.lines.next() else { return Ok(false) };
            self.lookahead.push_back(line?);
        }
        Ok(true)
    }

    /// The fields, quoted columns and line count of the next record, if it is a quoted one.
    fn read_quoted_record(&mut self) -> Result<Option<(StringRecord, Vec<usize>, usize)>> {
        let mut text = String::new();
        for line_count in 1..=MAX_RECORD_LINES {
            if !self.fill_lookahead(line_count)? {
                break;
            }
            let line = &self.lookahead[line_count - 1];
            text.push_str(line);
            if line.contains('"') {
                match self.parse_quoted(&text) {
                    QuotedParse::Valid(fields, quoted_columns) => {
                        let is_accepted = self.fits_table(&fields, &text);
                        return Ok(is_accepted.then_some((fields, quoted_columns, line_count)));
                    }
                    QuotedParse::Unterminated => {}
                    QuotedParse::Invalid => break,
                }
            }
            text.push('\n');
        }
        Ok(None)
    }

    /// The `csv` crate accepts any input, so validity is checked by serializing each field again.
    fn parse_quoted(&mut self, text: &str) -> QuotedParse {
        text.as_bytes().clone_into(self.parser.get_mut().get_mut());
        let mut fields = StringRecord::new();
        self.parser
            .seek_raw(SeekFrom::Start(0), csv::Position::new())
            .and_then(|()| self.parser.read_record(&mut fields))
            .expect("parsing a string in memory cannot fail");
        let (mut remainder, mut quoted_columns) = (text, Vec::new());
        for (column, field) in fields.iter().enumerate() {
            let after_field = match remainder.strip_prefix('"') {
                None => remainder.strip_prefix(field),
                Some(content) => {
                    quoted_columns.push(column);
                    match content.strip_prefix(&field.replace('"', "\"\"")) {
                        Some("") => return QuotedParse::Unterminated,
                        suffix => suffix.and_then(|suffix| suffix.strip_prefix('"')),
                    }
                }
            };
            let Some(after_field) = after_field else { return QuotedParse::Invalid };
            remainder = after_field.strip_prefix(self.delimiter.as_str()).unwrap_or(after_field);
        }
        if remainder.is_empty() {
            QuotedParse::Valid(fields, quoted_columns)
        } else {
            QuotedParse::Invalid
        }
    }

    /// Rejects a TSV record in which the quotation marks of two sentences pair up by coincidence.
    fn fits_table(&self, fields: &StringRecord, text: &str) -> bool {
        if self.delimiter.is_csv() {
            return true;
        }
        let has_column_count = Some(fields.len()) == self.column_count;
        match (text.contains('\n'), fields.iter().any(|field| field.contains('\t'))) {
            (false, false) => true,
            (false, true) => has_column_count,
            (true, false) => has_column_count || text.lines().any(|line| !line.contains('\t')),
            (true, true) => false,
        }
    }
}

impl<I: Iterator<Item = Result<String>>> Iterator for RecordReader<I> {
    type Item = Result<Record>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read_record().transpose()
    }
}
