//! Reads a source file sentence by sentence, with each sentence's document context.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::Arc;

use polyseme_text::Lines;

use super::documents::DocumentReader;
use super::format::{InputFormat, SourceOptions};
use super::sentence::{MAX_SENTENCE_BYTES, SourceSentence};
use super::tagged::TagDetector;
use super::{conllu, tagged};
use crate::error::{Error, Result};

/// The number of preceding sentences that count as a sentence's context.
pub const CONTEXT_SENTENCE_COUNT: usize = 2;

/// Yields each sentence as soon as its input has arrived.
pub struct SourceReader {
    lines: Lines,
    format: InputFormat,
    /// Whether the model takes tokenized text, so that CoNLL-U tokens must stay separated.
    is_tokenized: bool,
    tag_detector: Option<TagDetector>,
    documents: Option<DocumentReader>,
    document_id: Option<u32>,
    previous_sentences: VecDeque<Arc<str>>,
    sentence_count: usize,
}

impl SourceReader {
    /// `default_format` applies unless `options` or the file name specify a format.
    pub fn new(
        lines: Lines,
        options: &SourceOptions,
        default_format: InputFormat,
        is_tokenized: bool,
    ) -> Result<Self> {
        if lines.is_standard_input() && options.documents.as_deref() == Some(Path::new("-")) {
            return Err(Error::InvalidOptions("only one input can be `-`, standard input".into()));
        }
        let format = options.resolve_format(lines.path(), default_format);
        let is_plain = format == InputFormat::Text;
        Ok(Self {
            format,
            documents: options.documents.as_deref().map(DocumentReader::open).transpose()?,
            tag_detector: (is_plain && options.format.is_none()).then(TagDetector::default),
            // The translator refuses an over-long plain line by itself, so that later lines still run.
            lines: if is_plain { lines } else { lines.with_sentence_limit() },
            is_tokenized,
            document_id: None,
            previous_sentences: VecDeque::new(),
            sentence_count: 0,
        })
    }

    pub fn path(&self) -> &Path {
        self.lines.path()
    }

    fn read_sentence(&mut self) -> Result<Option<SourceSentence>> {
        let Some((mut sentence, starts_document)) = self.parse_sentence()? else {
            return self.finish().map(|()| None);
        };
        self.sentence_count += 1;
        if let Some(detector) = &mut self.tag_detector {
            detector.add_line(&sentence.text, self.lines.path())?;
        }
        sentence.document_id = match &mut self.documents {
            Some(documents) => Some(documents.read_id(self.lines.path())?),
            None if starts_document => Some(self.document_id.map_or(0, |id| id + 1)),
            None => self.document_id,
        };
        if std::mem::replace(&mut self.document_id, sentence.document_id) != sentence.document_id {
            self.previous_sentences.clear();
        }
        let is_context =
            !sentence.text.trim().is_empty() && sentence.text.len() <= MAX_SENTENCE_BYTES;
        if sentence.document_id.is_some() && is_context {
            sentence.previous_sentences = self.previous_sentences.iter().cloned().collect();
            self.previous_sentences.push_back(sentence.text.as_str().into());
            if self.previous_sentences.len() > CONTEXT_SENTENCE_COUNT {
                self.previous_sentences.pop_front();
            }
        }
        Ok(Some(sentence))
    }

    /// Returns the next sentence, and whether the file marks it as the start of a document.
    fn parse_sentence(&mut self) -> Result<Option<(SourceSentence, bool)>> {
        if self.format == InputFormat::Conllu {
            return conllu::read_sentence(&mut self.lines, self.is_tokenized);
        }
        if !self.lines.advance()? {
            return Ok(None);
        }
        let (text, line_number) = (self.lines.line(), self.lines.line_number());
        let sentence = match self.format {
            InputFormat::Tagged => {
                tagged::parse_line(text).map_err(|error| error.at_line(self.path(), line_number))?
            }
            _ => text.into(),
        };
        Ok(Some((SourceSentence { line_number, ..sentence }, false)))
    }

    /// Runs the end-of-file checks, once.
    fn finish(&mut self) -> Result<()> {
        if let Some(detector) = self.tag_detector.take() {
            detector.check(self.lines.path())?;
        }
        match self.documents.take() {
            Some(documents) => documents.finish(self.lines.path(), self.sentence_count),
            None => Ok(()),
        }
    }
}

impl Iterator for SourceReader {
    type Item = Result<SourceSentence>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read_sentence().transpose()
    }
}
