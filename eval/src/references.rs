//! The reference translations of a test set.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use polyseme_storage::{Error, Result};
use polyseme_text::{Lines, are_blank, trim_blank_lines};

use crate::script::UnspacedScript;
use crate::tokenizer::MetricTokenizer;

/// Edit distances take time quadratic in a sentence's length.
const MAX_SENTENCE_BYTES: usize = 64 << 10;
/// The maximum number of sentences that script detection reads.
const SCRIPT_SAMPLE_SIZE: usize = 200;

/// Fails if a line exceeds `MAX_SENTENCE_BYTES`.
pub(crate) fn check_line_lengths(path: &Path, lines: &[impl AsRef<str>]) -> Result<()> {
    match lines.iter().position(|line| line.as_ref().len() > MAX_SENTENCE_BYTES) {
        Some(index) => {
            let message = "the sentence is longer than 64 KiB; put each sentence on its own line";
            Err(Error::line(path, index + 1, message))
        }
        None => Ok(()),
    }
}

/// One or more translations of each sentence. Clones share the text.
#[derive(Clone, Debug)]
pub struct References {
    first_path: PathBuf,
    files: Arc<[Vec<String>]>,
}

impl References {
    /// Reads one reference per sentence from each file.
    pub fn read(paths: &[impl AsRef<Path>]) -> Result<Self> {
        Self::read_with_sentence_count(usize::MAX, paths)
    }

    /// Like [`read`](Self::read), but drops trailing blank lines after the first `sentence_count`.
    pub fn read_with_sentence_count(
        sentence_count: usize,
        paths: &[impl AsRef<Path>],
    ) -> Result<Self> {
        let mut files: Vec<_> = paths.iter().map(Lines::read_all).collect::<Result<_>>()?;
        let min_line_count = files.iter().map(Vec::len).fold(sentence_count, usize::min);
        files.iter_mut().for_each(|lines| trim_blank_lines(lines, min_line_count, String::as_str));
        Self::validate(paths, files)
    }

    /// Takes the lines of each reference file.
    pub fn new(files: Vec<Vec<String>>) -> Result<Self> {
        let names: Vec<_> = (1..=files.len()).map(|number| format!("reference {number}")).collect();
        Self::validate(&names, files)
    }

    fn validate(paths: &[impl AsRef<Path>], files: Vec<Vec<String>>) -> Result<Self> {
        let Some(first) = paths.first().map(AsRef::as_ref) else {
            return Err(Error::Invalid("scoring requires at least one reference file".into()));
        };
        for (path, lines) in paths.iter().zip(&files) {
            Error::check_lengths((path.as_ref(), lines.len()), (first, files[0].len()))?;
            check_line_lengths(path.as_ref(), lines)?;
        }
        if files[0].is_empty() {
            return Err(Error::file(first, "there are no sentences to score against"));
        }
        Ok(Self { first_path: first.into(), files: files.into() })
    }

    /// The number of sentences, which is never zero.
    pub fn sentence_count(&self) -> usize {
        self.files[0].len()
    }

    pub(crate) fn reference_count(&self) -> usize {
        self.files.len()
    }

    /// The references of the sentence at index `sentence`.
    pub fn get(&self, sentence: usize) -> impl Iterator<Item = &str> {
        self.files.iter().map(move |lines| lines[sentence].as_str())
    }

    /// Fails unless the `line_count` of the file at `path` equals the number of sentences.
    pub fn check_length(&self, path: impl AsRef<Path>, line_count: usize) -> Result<()> {
        let excess = self.files[0].get(line_count..).unwrap_or_default();
        if !excess.is_empty() && are_blank(excess.iter().map(String::as_str)) {
            let message = format!(
                "the file has trailing blank lines that {} does not have; remove them",
                path.as_ref().display()
            );
            return Err(Error::file(&self.first_path, message));
        }
        Error::check_lengths((path.as_ref(), line_count), (&self.first_path, self.sentence_count()))
    }

    /// The script of the first reference file, if it has no spaces between words.
    pub fn detect_unspaced_script(&self) -> Option<UnspacedScript> {
        let stride = self.sentence_count().div_ceil(SCRIPT_SAMPLE_SIZE);
        UnspacedScript::detect(self.files[0].iter().step_by(stride).map(String::as_str))
    }

    /// `13a`, except for unspaced scripts, where it would count whole clauses as words.
    pub fn select_tokenizer(&self) -> MetricTokenizer {
        self.detect_unspaced_script().map_or(MetricTokenizer::V13a, |script| script.tokenizer)
    }
}
