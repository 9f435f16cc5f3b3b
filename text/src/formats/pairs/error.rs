//! The errors of reading a parallel corpus.

use std::path::PathBuf;

use crate::language::Language;

#[derive(Debug, thiserror::Error)]
pub enum CorpusError {
    #[error(transparent)]
    Storage(#[from] polyseme_storage::Error),
    /// A single file is in none of the formats that hold both sides.
    #[error(
        "{}: the file is not tab-separated, `|||`-separated, CSV, TMX, PO or XLIFF; if it holds \
         only the source side, give the target file after it",
        path.display()
    )]
    UnknownFormat { path: PathBuf },
    /// No column or TMX variant has a language of `PairOptions::languages`.
    #[error("{}: no text in the language `{language}`; found [{}]", path.display(), available.join(", "))]
    LanguageNotFound { path: PathBuf, language: Language, available: Vec<String> },
    /// `PairOptions::languages` does not select exactly two columns or TMX variants.
    #[error(
        "{}: cannot select the source and target language from [{}]",
        path.display(), candidates.join(", ")
    )]
    AmbiguousLanguage { path: PathBuf, candidates: Vec<String> },
    /// A table without a header has several text columns, of which one may hold labels.
    /// `column_numbers` count from 1.
    #[error(
        "{}: cannot select the source and target from the text columns {column_numbers:?}, as \
         there is no header and some may hold labels",
        path.display()
    )]
    AmbiguousColumns { path: PathBuf, column_numbers: Vec<usize> },
    /// A row has more columns than the others, so a sentence may contain the delimiter.
    #[error(
        "{}, line {line}: this line has {actual} columns, expected {expected}; remove any \
         {delimiter} from its sentences",
        path.display()
    )]
    ExtraColumns {
        path: PathBuf,
        line: usize,
        actual: usize,
        expected: usize,
        delimiter: &'static str,
    },
}
