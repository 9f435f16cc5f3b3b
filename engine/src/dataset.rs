//! A tuning set or test set: source sentences with their references.

use std::io::Cursor;
use std::path::{Path, PathBuf};

use polyseme_decoder::Models;
use polyseme_eval::References;
use polyseme_phrase_table::PhraseTable;
use polyseme_text::{Lines, PairOptions, Pairs, trim_blank_lines};
use rayon::prelude::*;

use crate::error::{Error, Result};
use crate::input::{SourceOptions, SourceSentence};
use crate::model::Model;
use crate::preprocessing::{EncodedSentence, Markup, Preprocessor};
use crate::translator::{PreparedSource, Translator};

#[derive(Clone)]
pub struct Dataset {
    /// The source file.
    pub path: PathBuf,
    /// The source text without annotations.
    pub lines: Vec<String>,
    pub sentences: Vec<EncodedSentence>,
    pub references: References,
    /// The line on which each sentence starts; in a one-file corpus, the number of its pair.
    line_numbers: Vec<usize>,
}

impl Dataset {
    /// Reads a source file and one file per reference. Without `references`, `source` holds both
    /// sides, in any corpus format that training reads.
    pub fn read(
        translator: &Translator,
        source: impl AsRef<Path>,
        references: &[impl AsRef<Path>],
    ) -> Result<Self> {
        let (preprocessor, models) = (translator.preprocessor(), translator.decoder().models());
        Self::load(
            preprocessor,
            models,
            source.as_ref(),
            references,
            &Default::default(),
            &Default::default(),
        )
    }

    /// Like [`read`](Self::read), with the source's format and documents, and the columns or
    /// languages of a one-file corpus. The languages default to the model's.
    pub fn read_with(
        model: &Model,
        source: &Path,
        references: &[impl AsRef<Path>],
        source_options: &SourceOptions,
        pair_options: &PairOptions,
    ) -> Result<Self> {
        Self::load(
            model.preprocessor(),
            model.models(),
            source,
            references,
            source_options,
            pair_options,
        )
    }

    fn load(
        preprocessor: &Preprocessor,
        models: &Models,
        source: &Path,
        references: &[impl AsRef<Path>],
        source_options: &SourceOptions,
        pair_options: &PairOptions,
    ) -> Result<Self> {
        let (sentences, references) = match references {
            [] => read_one_file(preprocessor, source, source_options, pair_options)?,
            _ => read_parallel_files(preprocessor, source, references, source_options)?,
        };
        let dataset = Self::from_sentences(preprocessor, source, sentences, references)?;
        let words = dataset.sentences.iter().flat_map(|sentence| &sentence.input.sentence.words);
        if is_in_target_language(words, models) {
            return Err(Error::SwappedLanguages(source.into()));
        }
        Ok(dataset)
    }

    /// `source` is the file that errors name.
    pub(crate) fn from_sentences(
        preprocessor: &Preprocessor,
        source: &Path,
        sentences: Vec<SourceSentence>,
        references: References,
    ) -> Result<Self> {
        let markup = Markup::default();
        let encode_sentence = |sentence: &SourceSentence| {
            let encoded = preprocessor.encode_sentence(sentence, &markup);
            encoded.map_err(|error| error.at_line(source, sentence.line_number))
        };
        let encoded: Vec<_> = sentences.par_iter().map(encode_sentence).collect();
        let encoded = encoded.into_iter().collect::<Result<Vec<_>>>()?;
        let (lines, line_numbers) =
            sentences.into_iter().map(|sentence| (sentence.text, sentence.line_number)).unzip();
        Ok(Self { path: source.into(), lines, sentences: encoded, references, line_numbers })
    }

    /// Looks up and scores the sentence at `index`.
    pub(crate) fn prepare(&self, index: usize, translator: &Translator) -> Result<PreparedSource> {
        translator.prepare_encoded(self.sentences[index].clone())
    }

    /// Runs `work` on each sentence index in parallel. Returns the first sentence's error, if any.
    pub(crate) fn map_sentences<T: Send>(
        &self,
        work: impl Fn(usize) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let indices = (0..self.sentences.len()).into_par_iter().with_max_len(1);
        let results: Vec<_> = indices
            .map(|index| work(index).map_err(|error| self.locate_error(index, error)))
            .collect();
        results.into_iter().collect()
    }

    pub(crate) fn locate_error(&self, index: usize, error: Error) -> Error {
        error.at_line(&self.path, self.line_numbers[index])
    }
}

fn read_parallel_files(
    preprocessor: &Preprocessor,
    source: &Path,
    references: &[impl AsRef<Path>],
    options: &SourceOptions,
) -> Result<(Vec<SourceSentence>, References)> {
    let mut sentences: Vec<_> =
        preprocessor.read_sentences(Lines::open(source)?, options)?.collect::<Result<_>>()?;
    let references = References::read_with_sentence_count(sentences.len(), references)?;
    trim_blank_lines(&mut sentences, references.sentence_count(), |sentence| &sentence.text);
    references.check_length(source, sentences.len())?;
    Ok((sentences, references))
}

/// Pairs with an empty side, such as untranslated units, are skipped.
fn read_one_file(
    preprocessor: &Preprocessor,
    path: &Path,
    source_options: &SourceOptions,
    pair_options: &PairOptions,
) -> Result<(Vec<SourceSentence>, References)> {
    let pair_options = preprocessor.settings().complete_pair_options(pair_options);
    let [source, target] = Pairs::open(path, None, &pair_options)?.sides;
    let source_text: String = source.lines().flat_map(|line| [line, "\n"]).collect();
    let reader =
        preprocessor.read_sentences(Lines::new(path, Cursor::new(source_text))?, source_options)?;
    let pairs = reader.collect::<Result<Vec<_>>>()?.into_iter().zip(target.lines());
    let (sentences, references): (Vec<_>, _) = pairs
        .filter(|(sentence, reference)| {
            !sentence.text.trim().is_empty() && !reference.trim().is_empty()
        })
        .map(|(sentence, reference)| (sentence, reference.to_owned()))
        .unzip();
    if sentences.is_empty() {
        let message = "the file has no sentence pairs".into();
        return Err(Error::InvalidCorpus { path: path.into(), message });
    }
    Ok((sentences, References::new(vec![references])?))
}

/// Detects swapped files, on which tuning would replace good weights with meaningless ones.
pub(crate) fn is_in_target_language<'a>(
    words: impl Iterator<Item = &'a String> + Clone,
    models: &Models,
) -> bool {
    let tables = &models.tables;
    let count_oov = |find_id: fn(&PhraseTable, &str) -> Option<u32>| {
        words
            .clone()
            .filter(|word| tables.iter().all(|entry| find_id(&entry.table, word).is_none()))
            .count()
    };
    count_oov(PhraseTable::source_id) > 2 * count_oov(PhraseTable::target_id) + 20
}
