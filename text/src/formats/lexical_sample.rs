//! Lexical samples: sentences in which one word is labelled with its sense.
//!
//! The tab-separated columns are the sense, the word's 0-based token index and the tokenized
//! sentence. A file with several words has the word as an extra first column.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use polyseme_storage::{Error, Result};
use unicode_normalization::UnicodeNormalization;

use crate::input::lines::{Lines, split_words};

/// One labelled occurrence of an ambiguous word.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SenseExample {
    /// The word column or, in a file without one, the file's name up to its first dot.
    pub word: String,
    pub sense: String,
    /// The word's 0-based token index, always within the sentence.
    pub index: usize,
    /// Tokens joined by single spaces.
    pub sentence: String,
    pub path: Arc<Path>,
    pub line: usize,
}

impl SenseExample {
    /// Whether the annotator could not tell the sense. Such examples are excluded from scores.
    pub fn is_unclear(&self) -> bool {
        self.sense.eq_ignore_ascii_case("unclear")
    }

    /// The bytes of the labelled word within `sentence`.
    pub fn span(&self) -> Range<usize> {
        let mut tokens = split_words(&self.sentence);
        let start = tokens.by_ref().take(self.index).map(|token| token.len() + 1).sum();
        start..start + tokens.next().map_or(0, str::len)
    }

    /// An error located at this example's line.
    pub fn error(&self, message: impl ToString) -> Error {
        Error::line(&self.path, self.line, message)
    }
}

/// Reads the examples of several files, in order.
pub fn read(paths: &[impl AsRef<Path>]) -> Result<Vec<SenseExample>> {
    let mut examples = Vec::new();
    for path in paths {
        examples.extend(parse(Lines::open(path)?)?);
    }
    Ok(examples)
}

/// Reads one file. Blank lines, a header and columns after the sentence are skipped.
pub fn parse(mut lines: Lines) -> Result<Vec<SenseExample>> {
    let path: Arc<Path> = lines.path().into();
    let file_word = path.file_prefix().unwrap_or_default().to_string_lossy();
    let mut has_word_column = None;
    let mut examples = Vec::new();
    while lines.advance()? {
        let cells = split_cells(lines.line());
        if cells.is_empty() || is_header(&cells) {
            continue;
        }
        // The first example determines the layout, so that a missing cell never shifts the others.
        let starts_with_word =
            || cells.len() > 3 && (is_number(&cells[2]) || !is_number(&cells[1]));
        let has_word = *has_word_column.get_or_insert_with(starts_with_word);
        let [sense, index, sentence, ..] = &cells[usize::from(has_word)..] else {
            let word = if has_word { "word, " } else { "" };
            let message =
                format!("expected {word}sense, token index and sentence, separated by tabs");
            return Err(lines.error(message));
        };
        let word = if has_word { &cells[0] } else { &*file_word };
        if word.is_empty() {
            return Err(lines.error("the word column is empty"));
        }
        if sense.is_empty() {
            return Err(lines.error("the sense is empty; write `unclear` if it is not known"));
        }
        let tokens: Vec<&str> = split_words(sentence).collect();
        examples.push(SenseExample {
            word: word.into(),
            sense: sense.clone(),
            index: parse_token_index(index, tokens.len())
                .map_err(|message| lines.error(message))?,
            sentence: tokens.join(" "),
            path: path.clone(),
            line: lines.line_number(),
        });
    }
    if examples.is_empty() {
        return Err(Error::file(&path, "it holds no examples"));
    }
    Ok(examples)
}

/// The cells of a tab-separated line, trimmed, unquoted and in NFC, without trailing empty cells.
pub fn split_cells(line: &str) -> Vec<String> {
    let mut cells: Vec<String> =
        line.split('\t').map(|cell| unquote_cell(cell.trim()).nfc().collect()).collect();
    while cells.pop_if(|cell| cell.is_empty()).is_some() {}
    cells
}

/// Undoes a spreadsheet's quoting. A quotation mark that is a token has a space beside it.
fn unquote_cell(cell: &str) -> String {
    let is_escaped = |content: &str| content.split("\"\"").all(|part| !part.contains('"'));
    match cell.strip_prefix('"').and_then(|suffix| suffix.strip_suffix('"')) {
        Some(content) if is_escaped(content) && !content.starts_with(' ') => {
            content.replace("\"\"", "\"")
        }
        _ => cell.into(),
    }
}

fn is_number(cell: &str) -> bool {
    cell.parse::<i64>().is_ok()
}

/// Concatenated files repeat their header, so any line may be one.
fn is_header(cells: &[String]) -> bool {
    let is_sentence_header = |cell: &String| {
        let cell = cell.to_lowercase();
        !cell.contains(' ')
            && ["sentence", "text", "context"].iter().any(|name| cell.contains(name))
    };
    !cells.iter().any(|cell| is_number(cell)) && cells.iter().skip(2).any(is_sentence_header)
}

fn parse_token_index(cell: &str, token_count: usize) -> Result<usize, String> {
    match cell.parse() {
        Ok(index) if index < token_count => Ok(index),
        Ok(index) => Err(format!(
            "token index {index} is past the end of the sentence, which has {token_count} tokens; \
             indices count from 0"
        )),
        Err(_) => Err(format!(
            "`{cell:.40}` is not a token index; the columns are an optional word, the sense, \
             the index from 0 and the sentence"
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_sample(text: &str) -> Result<Vec<(String, String, String)>> {
        let lines = Lines::new("data/bank.tsv.xz", std::io::Cursor::new(text.to_owned()))?;
        let summarize = |example: SenseExample| {
            (example.sentence[example.span()].to_owned(), example.word, example.sense)
        };
        Ok(parse(lines)?.into_iter().map(summarize).collect())
    }

    #[test]
    fn spreadsheet_variants_give_the_same_examples() {
        for text in [
            "river\t2\t\" thé banks \"",
            "sense\tindex\tsentence\n\nriver \t2\t\"  thé banks \"\t\t\n\t\t\n",
            "river\t2\t\" thé banks \"\ta note",
            "river\t2\t\" the\u{301} banks \"",
            "\"river\"\t\"2\"\t\"\"\" thé banks \"\"\"",
            "Word\tSense\tIndex\tSentence\nbank\triver\t2\t\" thé banks \"",
        ] {
            let expected = [("banks".into(), "bank".into(), "river".into())];
            assert_eq!(parse_sample(text).unwrap(), expected, "{text}");
        }
    }

    #[test]
    fn a_numbered_sense_is_not_taken_for_the_index() {
        assert_eq!(
            parse_sample("run\t1\t0\tran off").unwrap(),
            [("ran".into(), "run".into(), "1".into())]
        );
        assert_eq!(
            parse_sample("0\t1\tran off").unwrap(),
            [("off".into(), "bank".into(), "0".into())]
        );
    }

    #[test]
    fn errors_report_the_line() {
        for (text, expected) in [
            ("a\t0\tone\na\t2\tone two", "line 2: token index 2 is past the end"),
            ("a\tfirst\tone two", "line 1: `first` is not a token index"),
            ("w\ta\t2.0\tone two", "line 1: `2.0` is not a token index"),
            ("a,0,one two", "line 1: expected sense, token index and sentence"),
            ("w\ta\t0\tone\na\t0\tone", "line 2: expected word, sense"),
            ("\t0\tone", "line 1: the sense is empty"),
            ("\n", "no examples"),
        ] {
            let message = parse_sample(text).unwrap_err().to_string();
            assert!(message.contains(expected), "{message}");
        }
    }
}
