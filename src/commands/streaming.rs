//! Prints one result per input sentence, in order and as soon as possible.

use std::io::Write;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use anyhow::{Result, ensure};
use polyseme::Error;
use polyseme::input::{SourceReader, SourceSentence};
use polyseme_storage::{AtomicFile, WithPath};
use polyseme_util::stream_in_order;

use super::progress::log_message;

/// Standard output, or a file that appears when it is committed. Clones share the file.
#[derive(Clone, Default)]
pub struct Output(Option<Arc<Mutex<Option<AtomicFile>>>>);

impl Output {
    /// `-` is standard output.
    pub fn create(path: &Path) -> Result<Self> {
        let file = (path != Path::new("-")).then(|| AtomicFile::create(path)).transpose()?;
        Ok(Self(file.map(|file| Arc::new(Mutex::new(Some(file))))))
    }

    pub fn write_bytes(&self, bytes: &[u8]) -> Result<(), Error> {
        let Some(shared) = &self.0 else {
            return std::io::stdout().write_all(bytes).map_err(Error::Output);
        };
        let mut guard = shared.lock().expect("writing does not panic");
        let file = guard.as_mut().expect("nothing is written after the commit");
        Ok(file.write_all(bytes).with_path(file.path())?)
    }

    pub fn commit(self) -> Result<(), Error> {
        match self.0.and_then(|shared| shared.lock().expect("writing does not panic").take()) {
            Some(file) => Ok(file.commit()?),
            None => std::io::stdout().flush().map_err(Error::Output),
        }
    }
}

/// Prints the result of `format_sentence` for each sentence and its index, joined by `separator`.
pub fn print_sentences(
    output: Output,
    sentences: SourceReader,
    separator: &'static str,
    format_sentence: impl Fn(usize, SourceSentence) -> Result<String, Error> + Send + Sync + 'static,
) -> Result<()> {
    let (path, mut prefix) = (sentences.path().to_owned(), "");
    let work = move |(index, sentence): (usize, Result<SourceSentence, Error>)| {
        let sentence = sentence?;
        let line_number = sentence.line_number;
        format_sentence(index, sentence).map_err(|error| error.at_line(&path, line_number))
    };
    let writer = output.clone();
    stream_in_order(sentences.enumerate(), work, move |text| {
        writer.write_bytes([std::mem::replace(&mut prefix, separator), &text].concat().as_bytes())
    })?;
    Ok(output.commit()?)
}

/// Counts sentences that exceeded a limit. The run continues, and fails at the end.
#[derive(Clone, Default)]
pub struct SkippedSentences(Arc<AtomicUsize>);

impl SkippedSentences {
    pub fn report(&self, error: &Error) {
        log_message(&error.to_string());
        self.0.fetch_add(1, Ordering::Relaxed);
    }

    pub fn check(&self) -> Result<()> {
        let count = self.0.load(Ordering::Relaxed);
        ensure!(
            count == 0,
            "{count} of the sentences exceeded a limit; their output lines are empty"
        );
        Ok(())
    }
}
