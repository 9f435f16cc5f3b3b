//! Turns a source sentence into the decoder's input, and the decoder's output into text.

use std::path::{Path, PathBuf};

use polyseme_decoder::{Input, Models, Translation};
use polyseme_text::{Annotation, Lines, Tokenizer, count_visible_characters, split_words};

use super::annotations::{compute_offsets, project_annotations};
use super::markup::Markup;
use super::restoration::restore_text;
use super::settings::Preprocessing;
use super::side::RawSide;
use super::source::RawSource;
use super::vocabulary::SourceVocabulary;
use crate::error::{Error, Result};
use crate::input::{InputFormat, MAX_SENTENCE_BYTES, SourceOptions, SourceReader, SourceSentence};

/// A model's preprocessing. Threads can share it.
pub struct Preprocessor {
    settings: Preprocessing,
    input_format: InputFormat,
    /// The source and target side; `None` for tokenized text.
    pub(crate) raw_sides: Option<[RawSide; 2]>,
    vocabulary: SourceVocabulary,
}

/// A preprocessed source sentence.
#[derive(Clone, Debug)]
pub struct EncodedSentence {
    pub input: Input,
    pub(crate) surface: SourceSurface,
}

/// What preprocessing removed from a sentence and its translation must get back.
#[derive(Clone, Debug)]
pub(crate) struct SourceSurface(pub(super) Option<RawSource>);

impl Preprocessor {
    /// `input_format` is the default format of source files.
    pub fn open(
        settings: &Preprocessing,
        input_format: InputFormat,
        directory: &Path,
    ) -> Result<Self> {
        let raw_sides = match settings {
            Preprocessing::Tokenized => None,
            Preprocessing::Raw { source, target } => {
                Some([RawSide::open(source, directory)?, RawSide::open(target, directory)?])
            }
        };
        Ok(Self {
            settings: settings.clone(),
            input_format,
            raw_sides,
            vocabulary: SourceVocabulary::default(),
        })
    }

    /// Enables the fallback from a word's written form to one that the tables of `models` have.
    pub(crate) fn with_vocabulary(self, models: &Models) -> Self {
        Self { vocabulary: SourceVocabulary::new(models), ..self }
    }

    /// The source and target tokenizer; `None` for tokenized text.
    pub(crate) fn get_tokenizers(&self) -> Option<[&Tokenizer; 2]> {
        Some(self.raw_sides.as_ref()?.each_ref().map(|side| &side.tokenizer))
    }

    pub fn settings(&self) -> &Preprocessing {
        &self.settings
    }

    pub fn input_format(&self) -> InputFormat {
        self.input_format
    }

    /// Whether text is split on spaces and otherwise unchanged.
    pub fn is_tokenized(&self) -> bool {
        self.settings == Preprocessing::Tokenized
    }

    /// Reads sentences in the model's input format, unless `options` specify another.
    pub fn read_sentences(&self, lines: Lines, options: &SourceOptions) -> Result<SourceReader> {
        SourceReader::new(lines, options, self.input_format, self.is_tokenized())
    }

    /// Returns the words of every sentence in the source files `paths`, or `None` for no files.
    pub fn read_source_words(
        &self,
        paths: &[PathBuf],
        format: Option<InputFormat>,
    ) -> Result<Option<Vec<Vec<String>>>> {
        let (options, mut sentences) = (SourceOptions { format, documents: None }, Vec::new());
        for path in paths {
            for sentence in self.read_sentences(Lines::open(path)?, &options)? {
                sentences.push(self.encode_source(&sentence?.text));
            }
        }
        Ok((!paths.is_empty()).then_some(sentences))
    }

    /// Returns the model's words for a line of source text.
    pub fn encode_source(&self, line: &str) -> Vec<String> {
        match &self.raw_sides {
            None => split_tokenized(line),
            Some([side, _]) => {
                RawSource::encode(line, &[line], side, &self.vocabulary).collect_lookup_forms()
            }
        }
    }

    /// Returns the model's words for a line of target text.
    pub fn encode_target(&self, line: &str) -> Vec<String> {
        let Some([_, side]) = &self.raw_sides else { return split_tokenized(line) };
        let words = side.tokenizer.mask_line(&[line]).words;
        side.truecase_words(&words).into_iter().map(str::to_owned).collect()
    }

    /// `markup` applies to plain text only; annotated text has none.
    pub fn encode_sentence(
        &self,
        sentence: &SourceSentence,
        markup: &Markup,
    ) -> Result<EncodedSentence> {
        if sentence.text.len() > MAX_SENTENCE_BYTES {
            return Err(Error::LineTooLong(sentence.text.len()));
        }
        let markup = if sentence.tokens.is_empty() { markup } else { &Markup::default() };
        let (mut input, raw_source) = self.parse_line(&sentence.text, markup)?;
        input.sentence.annotations = self.annotate_words(sentence);
        for previous_text in &sentence.previous_sentences {
            let words = self.parse_line(previous_text, markup)?.0.sentence.words;
            input.sentence.previous_sentences.push(words.into());
        }
        Ok(EncodedSentence { input, surface: SourceSurface(raw_source) })
    }

    fn parse_line(&self, line: &str, markup: &Markup) -> Result<(Input, Option<RawSource>)> {
        let Some([side, _]) = &self.raw_sides else {
            return Ok((markup.parse(line, split_tokenized)?, None));
        };
        let (segments, tags) = markup.split_line(line, true)?;
        let source = RawSource::encode(line, &segments, side, &self.vocabulary);
        let mut input =
            markup.create_input(source.collect_lookup_forms(), &tags, &source.segment_starts)?;
        source.add_constraints(&mut input.constraints);
        Ok((input, Some(source)))
    }

    /// Returns one annotation for each of the model's words of `sentence`; none for plain text.
    pub(crate) fn annotate_words(&self, sentence: &SourceSentence) -> Vec<Annotation> {
        match &self.raw_sides {
            _ if sentence.tokens.is_empty() => Vec::new(),
            None => {
                let offsets = compute_offsets(split_words(&sentence.text).map(str::len));
                let measure_text = |text: &str| split_words(text).map(str::len).sum();
                project_annotations(&sentence.tokens, &offsets, measure_text)
            }
            Some([side, _]) => {
                let offsets = side.tokenizer.mask_line(&[&sentence.text]).compute_offsets();
                project_annotations(&sentence.tokens, &offsets, count_visible_characters)
            }
        }
    }

    /// Returns the final text of a translation.
    pub(crate) fn restore_text(
        &self,
        translation: &Translation,
        surface: &SourceSurface,
    ) -> String {
        match (&self.raw_sides, &surface.0) {
            (Some([_, side]), Some(source)) => restore_text(translation, source, side),
            _ => translation.words().collect::<Vec<_>>().join(" "),
        }
    }
}

fn split_tokenized(line: &str) -> Vec<String> {
    split_words(line).map(str::to_owned).collect()
}
