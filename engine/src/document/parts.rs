//! Splits a text into sentences, and joins their translations.

use super::html::{InlineMarkup, split_html};
use crate::error::Result;
use crate::input::{InputFormat, SourceSentence, parse_tagged_line};
use crate::preprocessing::Preprocessor;

/// A sentence is a line of plain text, as in a source file, or the content of an HTML block.
#[derive(Default)]
pub struct Document {
    sentences: Vec<DocumentSentence>,
    /// The content after the last sentence.
    suffix: String,
}

struct DocumentSentence {
    /// The content between the previous sentence and this one.
    prefix: String,
    source: SourceSentence,
    /// `None` for plain text.
    markup: Option<InlineMarkup>,
}

impl Preprocessor {
    /// Parses one line as `word|TAG` items if the model was trained on those, else as plain text.
    pub fn parse_sentence(&self, line: &str) -> Result<SourceSentence> {
        match self.input_format() {
            InputFormat::Tagged => parse_tagged_line(line),
            InputFormat::Text | InputFormat::Conllu => Ok(line.into()),
        }
    }
}

impl Document {
    /// Line endings and blank lines are preserved.
    pub fn from_text(text: &str, preprocessor: &Preprocessor) -> Result<Self> {
        let mut document = Self::default();
        for line in text.split_inclusive('\n') {
            let content = line.trim_end_matches(['\r', '\n']);
            if content.trim().is_empty() {
                document.push_verbatim(line);
            } else {
                document.push_sentence(preprocessor.parse_sentence(content)?, None);
                document.push_verbatim(&line[content.len()..]);
            }
        }
        Ok(document)
    }

    /// Inline tags move with their words. Attributes, scripts, code and elements with
    /// `translate="no"` are preserved.
    pub fn from_html(html: &str, preprocessor: &Preprocessor) -> Self {
        // Without raw-text preprocessing a tag would be a word, so there every tag ends a sentence.
        split_html(html, !preprocessor.is_tokenized())
    }

    pub(super) fn push_verbatim(&mut self, content: &str) {
        self.suffix += content;
    }

    pub(super) fn push_sentence(&mut self, source: SourceSentence, markup: Option<InlineMarkup>) {
        let prefix = std::mem::take(&mut self.suffix);
        self.sentences.push(DocumentSentence { prefix, source, markup });
    }

    pub fn sentences(&self) -> impl ExactSizeIterator<Item = &SourceSentence> {
        self.sentences.iter().map(|sentence| &sentence.source)
    }

    /// Returns the document with one of `translations` in place of each sentence.
    pub fn render<'a>(&self, translations: impl IntoIterator<Item = &'a str>) -> String {
        let mut output = String::new();
        for (sentence, translation) in self.sentences.iter().zip(translations) {
            output += &sentence.prefix;
            match &sentence.markup {
                Some(markup) => markup.write_html(translation, &mut output),
                None => output += translation,
            }
        }
        output + &self.suffix
    }

    /// Returns up to `count` versions of the document, and at least one. Version `k` has the text
    /// at index `k` of each sentence's list in `ranked_texts`, or the first if the list is shorter.
    pub fn render_alternatives(&self, ranked_texts: &[Vec<String>], count: usize) -> Vec<String> {
        let count = ranked_texts.iter().map(Vec::len).max().unwrap_or(0).min(count).max(1);
        let render_version = |rank: usize| {
            self.render(
                ranked_texts.iter().map(|texts| texts.get(rank).unwrap_or(&texts[0]).as_str()),
            )
        };
        (0..count).map(render_version).collect()
    }
}
