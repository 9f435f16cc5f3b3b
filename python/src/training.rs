//! Training.

use std::path::PathBuf;

use polyseme_engine::training::{Classifier, CorpusFiles, Options, train};
use polyseme_phrase_table::MAX_TRAINED_PHRASE_LEN;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use serde_json::json;

use crate::arguments::{CorpusArguments, check_range, select_choice};
use crate::job::JobSettings;

/// `None` selects the engine's default.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct TrainingArguments {
    corpus: PathBuf,
    target: Option<PathBuf>,
    output: PathBuf,
    extra_corpora: Vec<(PathBuf, Option<PathBuf>)>,
    corpus_weights: Vec<f32>,
    word_lists: Vec<PathBuf>,
    tune: bool,
    translation_memory: bool,
    tokenized: bool,
    alignment: Option<PathBuf>,
    classifier: String,
    phrases_of: Vec<PathBuf>,
    lm_texts: Vec<PathBuf>,
    lm_order: Option<i64>,
    lm_prune: Vec<u64>,
    full: bool,
    candidates: Option<i64>,
    max_phrase_length: Option<i64>,
    max_length: Option<i64>,
    memory: Option<i64>,
}

impl TrainingArguments {
    fn into_options(self, corpus: &CorpusArguments) -> PyResult<Options> {
        if self.alignment.is_some() && !self.tokenized {
            return Err(PyValueError::new_err("alignment needs tokenized=True"));
        }
        let classifiers = [
            ("network", Classifier::Network),
            ("ensemble", Classifier::Ensemble),
            ("none", Classifier::None),
        ];
        let mut options = Options::new(self.corpus, self.target);
        (options.source, options.pairs) = corpus.to_options()?;
        let extra_corpora = self.extra_corpora.into_iter();
        options.extra_corpora =
            extra_corpora.map(|(corpus, target)| CorpusFiles { corpus, target }).collect();
        options.corpus_weights = self.corpus_weights;
        options.word_lists = self.word_lists;
        options.tune = self.tune;
        options.translation_memory = self.translation_memory;
        options.tokenized = self.tokenized;
        options.alignment = self.alignment;
        options.classifier = select_choice("classifier", &self.classifier, &classifiers)?;
        options.phrases_of = self.phrases_of;
        options.lm_texts = self.lm_texts;
        options.lm_prune = self.lm_prune;
        options.full = self.full;
        options.candidates = check_range("candidates", self.candidates, 0..=usize::MAX)?;
        for (name, value, range, option) in [
            ("lm_order", self.lm_order, 1..=usize::MAX, &mut options.lm_order),
            (
                "max_phrase_length",
                self.max_phrase_length,
                1..=MAX_TRAINED_PHRASE_LEN,
                &mut options.max_phrase_length,
            ),
            ("max_length", self.max_length, 1..=1000, &mut options.max_length),
            ("memory", self.memory, 1_000_000..=usize::MAX, &mut options.memory_budget),
        ] {
            *option = check_range(name, value, range)?.unwrap_or(*option);
        }
        Ok(options)
    }
}

/// Returns the summary as JSON.
#[pyfunction]
pub fn train_model(
    py: Python,
    training: TrainingArguments,
    corpus: CorpusArguments,
    job: JobSettings,
) -> PyResult<String> {
    let directory = training.output.clone();
    let options = training.into_options(&corpus)?;
    let summary = job.run(py, |job| train(&options, &directory, job))?;
    let record = json!({
        "pair_count": summary.pair_count,
        "filtered_pair_count": summary.filter_counts.total(),
        "source_word_count": summary.word_counts[0],
        "target_word_count": summary.word_counts[1],
        "byte_count": summary.byte_count,
        "is_tuned": summary.is_tuned,
    });
    Ok(record.to_string())
}
