//! Selects the source and target column of a table from a sample of its rows.

use std::path::Path;

use hashbrown::HashSet;

use super::header::Label;
use super::records::Record;
use crate::formats::pairs::error::CorpusError;
use crate::formats::pairs::options::{PairOptions, find_language_matches};
use crate::language::{Language, detect_language_pair};
use crate::tokenize::{extract_literal, is_han};

pub struct ColumnSelector<'a> {
    pub path: &'a Path,
    pub options: &'a PairOptions,
    /// The header's cells and their labels; both are empty if there is no header.
    pub names: Vec<&'a str>,
    pub labels: &'a [Option<Label>],
    /// The sampled rows below the header.
    pub rows: &'a [Record],
    pub default_columns: Option<[usize; 2]>,
}

impl ColumnSelector<'_> {
    /// The source and target column, and their languages according to the file.
    pub fn select_columns(&self) -> Result<([usize; 2], [Option<Language>; 2]), CorpusError> {
        let mut columns = match self.options.columns {
            Some(columns) => self.check_languages(columns)?,
            None if self.labels.is_empty() => {
                self.default_columns.map_or_else(|| self.select_by_content(), Ok)?
            }
            None => self.select_by_header()?,
        };
        let mut languages = columns.map(|column| self.get_language(column).cloned());
        if languages == [None, None] {
            languages = self.infer_languages(columns);
            if self.options.columns.is_none() && self.is_reverse_requested(&languages) {
                columns.reverse();
                languages.reverse();
            }
        }
        Ok((columns, languages))
    }

    /// Describes `columns` for the user, as in "columns 1 (en) and 3 (pt-BR)".
    pub fn describe_columns(&self, columns: [usize; 2]) -> String {
        let [source, target] = columns.map(|column| match self.labels.get(column) {
            Some(Some(_)) => format!("{} ({})", column + 1, self.names[column]),
            _ => (column + 1).to_string(),
        });
        format!("columns {source} and {target}")
    }

    fn get_label(&self, column: usize) -> Option<&Label> {
        self.labels.get(column)?.as_ref()
    }

    fn get_language(&self, column: usize) -> Option<&Language> {
        self.get_label(column)?.language.as_ref()
    }

    fn get_names(&self, columns: &[usize]) -> Vec<String> {
        columns.iter().filter_map(|&column| Some(self.names.get(column)?.to_string())).collect()
    }

    fn get_cells(&self, column: usize) -> Vec<&str> {
        self.rows.iter().filter_map(|row| row.fields.get(column)).map(str::trim).collect()
    }

    fn create_not_found_error(&self, language: &Language, columns: &[usize]) -> CorpusError {
        let available = self.get_names(columns);
        CorpusError::LanguageNotFound {
            path: self.path.into(),
            language: language.clone(),
            available,
        }
    }

    /// Explicit columns may override a variant, but not contradict the header's primary language.
    fn check_languages(&self, columns: [usize; 2]) -> Result<[usize; 2], CorpusError> {
        for (side, column) in columns.into_iter().enumerate() {
            if let (Some(requested), Some(actual)) =
                (self.options.get_language(side), self.get_language(column))
                && requested.code() != actual.code()
            {
                return Err(self.create_not_found_error(requested, &[column]));
            }
        }
        Ok(columns)
    }

    fn select_by_header(&self) -> Result<[usize; 2], CorpusError> {
        let mut candidates = Vec::from_iter(
            (0..self.labels.len()).filter(|&column| self.get_label(column).is_some()),
        );
        let is_text = |column: &usize| is_text_column(&self.get_cells(*column));
        if candidates.iter().copied().filter(is_text).count() >= 2 {
            candidates.retain(is_text);
        }
        let create_ambiguity_error = |columns: &[usize]| CorpusError::AmbiguousLanguage {
            path: self.path.into(),
            candidates: self.get_names(columns),
        };
        let mut selected = [None; 2];
        for side in 0..2 {
            let Some(requested) = self.options.get_language(side) else { continue };
            let unselected =
                candidates.iter().copied().filter(|&column| selected[0] != Some(column));
            match find_language_matches(requested, unselected, |column| self.get_language(column))[..]
            {
                [] => {}
                [column] => selected[side] = Some(column),
                ref matches => return Err(create_ambiguity_error(matches)),
            }
        }
        for side in 0..2 {
            if selected[side].is_some() {
                continue;
            }
            let requested = self.options.get_language(side);
            let mut remaining = candidates.clone();
            remaining.retain(|&column| !selected.contains(&Some(column)));
            if let Some(requested) = requested {
                remaining.retain(|&column| self.get_language(column).is_none());
                if remaining.is_empty() {
                    return Err(self.create_not_found_error(requested, &candidates));
                }
            }
            let find_column = |label_side| {
                let has_side = |column: &usize| {
                    self.get_label(*column).is_some_and(|label| label.side == label_side)
                };
                remaining.iter().copied().find(has_side)
            };
            let language_count =
                remaining.iter().filter_map(|&column| self.get_language(column)).count();
            let unselected_count = selected.iter().filter(|column| column.is_none()).count();
            let fallback = || find_column(None).or(remaining.first().copied());
            selected[side] = find_column(Some(side))
                .or(fallback().filter(|_| language_count <= unselected_count));
        }
        match selected {
            [Some(source), Some(target)] => Ok([source, target]),
            _ => Err(create_ambiguity_error(&candidates)),
        }
    }

    /// Selects the first two text columns, unless one of them may hold labels such as domains.
    fn select_by_content(&self) -> Result<[usize; 2], CorpusError> {
        let column_count = self.rows.first().map_or(0, |row| row.fields.len());
        let columns = (0..column_count).map(|column| (column, self.get_cells(column)));
        let (columns, cells): (Vec<_>, Vec<_>) =
            columns.filter(|(_, cells)| is_text_column(cells)).unzip();
        let [source, target, ..] = columns[..] else { return Ok([0, 1]) };
        let sentence_column_count =
            cells.iter().filter(|cells| is_majority(cells, is_sentence)).count();
        let may_hold_labels = |cells: &Vec<&str>| {
            let distinct_count = HashSet::<_>::from_iter(cells).len();
            let has_no_sentence = !cells.iter().any(|cell| is_sentence(cell));
            distinct_count * 10 <= cells.len()
                || has_no_sentence
                    && (sentence_column_count >= 2 || distinct_count * 2 <= cells.len())
                || sentence_column_count >= 2
                    && !is_majority(cells, is_sentence)
                    && distinct_count < cells.len()
        };
        if columns.len() > 2 && cells[..2].iter().any(may_hold_labels) {
            let column_numbers = columns.iter().map(|column| column + 1).collect();
            return Err(CorpusError::AmbiguousColumns { path: self.path.into(), column_numbers });
        }
        Ok([source, target])
    }

    /// Infers languages from the file name, or else detects Chinese from its script.
    fn infer_languages(&self, columns: [usize; 2]) -> [Option<Language>; 2] {
        let is_chinese =
            |column| is_majority(&self.get_cells(column), |cell| cell.contains(is_han));
        match detect_language_pair(self.path) {
            Some([first, second]) if columns[0] < columns[1] => [Some(first), Some(second)],
            Some([first, second]) => [Some(second), Some(first)],
            None => columns.map(|column| "zh".parse().ok().filter(|_| is_chinese(column))),
        }
    }

    /// Whether the requested languages match `languages` better in reverse order.
    fn is_reverse_requested(&self, languages: &[Option<Language>; 2]) -> bool {
        let score_match = |side: usize, index: usize| match (
            self.options.get_language(side),
            &languages[index],
        ) {
            (Some(requested), Some(actual)) => {
                u8::from(requested.code() == actual.code())
                    + u8::from(requested.is_compatible_with(actual))
            }
            _ => 0,
        };
        score_match(0, 1) + score_match(1, 0) > score_match(0, 0) + score_match(1, 1)
    }
}

fn is_majority(cells: &[&str], predicate: impl Fn(&str) -> bool) -> bool {
    cells.iter().filter(|cell| predicate(cell)).count() * 2 > cells.len()
}

/// Whether `cell` is more than one word: it has a space, final punctuation or Han characters.
fn is_sentence(cell: &str) -> bool {
    cell.contains(' ') || cell.ends_with(['.', '!', '?']) || cell.contains(is_han)
}

/// Distinguishes text from ids, scores, URLs and language codes.
fn is_text_column(cells: &[&str]) -> bool {
    let is_text = |cell: &str| {
        let is_code = cell.is_ascii() && !cell.contains(' ') && extract_literal(cell).is_some();
        cell.contains(char::is_alphabetic) && !is_code
    };
    let is_constant_code =
        cells.len() > 2 && cells.iter().all(|cell| *cell == cells[0] && cell.len() < 8);
    is_majority(cells, is_text) && !is_constant_code
}
