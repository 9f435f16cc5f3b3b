//! The last stage: the classifier that picks translations by context.

use std::hash::{Hash, Hasher};
use std::path::Path;

use polyseme_psd::{EnsembleCorpus, EnsembleModel, Labeler, NetworkModel};
use polyseme_text::Annotation;
use polyseme_util::Progress;

use super::memory::compute_stage_budget;
use super::options::{Classifier, Options};
use crate::error::Result;
use crate::input::CONTEXT_SENTENCE_COUNT;
use crate::preprocessing::Preprocessor;

/// A classifier's training inputs besides the aligned corpus and its phrase table.
pub struct SenseTrainingContext {
    /// One row per source sentence; empty for plain text.
    annotations: Vec<Vec<Annotation>>,
    /// For each sentence, the number of preceding sentences that are its context; empty if there
    /// are no documents.
    context_sentence_counts: Vec<usize>,
    /// If set, only the phrases of these sentences get classifiers.
    filter_sentences: Option<Vec<Vec<String>>>,
}

impl SenseTrainingContext {
    pub fn new(
        annotations: Vec<Vec<Annotation>>,
        document_ids: &[Option<u32>],
        options: &Options,
        preprocessor: &Preprocessor,
    ) -> Result<Self> {
        let count_context = |document: &[Option<u32>]| {
            let max_count = if document[0].is_some() { CONTEXT_SENTENCE_COUNT } else { 0 };
            (0..document.len()).map(move |index| index.min(max_count))
        };
        let documents = document_ids.chunk_by(|left, right| left == right);
        Ok(Self {
            annotations,
            context_sentence_counts: documents.flat_map(count_context).collect(),
            filter_sentences: preprocessor
                .read_source_words(&options.phrases_of, options.source.format)?,
        })
    }

    /// The context of the sentences whose entry in `mask` is true.
    pub fn select_sentences(&self, mask: &[bool]) -> Self {
        // A sentence's context ends at the last one that was removed before it.
        let mut run_length = 0;
        let counts =
            self.context_sentence_counts.iter().zip(mask).filter_map(|(&count, &is_kept)| {
                run_length = if is_kept { run_length + 1 } else { 0 };
                is_kept.then(|| count.min(run_length - 1))
            });
        let annotations = self.annotations.iter().zip(mask).filter(|(_, is_kept)| **is_kept);
        Self {
            annotations: annotations.map(|(row, _)| row.clone()).collect(),
            context_sentence_counts: counts.collect(),
            filter_sentences: self.filter_sentences.clone(),
        }
    }

    /// Trains the ensemble if `options` say so, else the network, into the file `path`.
    pub fn train_model(
        &self,
        options: &Options,
        labeler: &Labeler,
        path: &Path,
        progress: Progress,
    ) -> Result<()> {
        let Self { annotations, context_sentence_counts, filter_sentences } = self;
        if options.classifier == Classifier::Ensemble {
            let filter_sentences = filter_sentences.as_deref();
            let corpus =
                EnsembleCorpus { labeler, annotations, context_sentence_counts, filter_sentences };
            let memory_budget = compute_stage_budget(options.memory_budget, labeler.bitext, &[]);
            return Ok(EnsembleModel::train(&corpus, memory_budget, path, progress)?);
        }
        let model = NetworkModel::train(labeler, annotations, progress)?;
        Ok(if options.full { model } else { model.quantize() }.save(path)?)
    }
}

impl Hash for SenseTrainingContext {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        for Annotation { tag, lemma, head, relation } in self.annotations.iter().flatten() {
            (tag, lemma, head, relation).hash(hasher);
        }
        (&self.context_sentence_counts, &self.filter_sentences).hash(hasher);
    }
}
