//! The inputs and settings of training.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use polyseme_lm::EstimationOptions;
use polyseme_phrase_table::DEFAULT_MAX_PHRASE_LEN;
use polyseme_text::PairOptions;

use super::memory::compute_default_budget;
use crate::error::{Error, Result};
use crate::input::SourceOptions;

pub const DEFAULT_MAX_LENGTH: usize = 100;
/// A smaller text needs the phrase pairs and n-grams that it has only once.
const MIN_PRUNED_WORD_COUNT: usize = 2_000_000;
const WEIGHT_RANGE: RangeInclusive<f32> = 0.001..=1000.0;

#[derive(Clone, Copy, Debug, Default, Hash, PartialEq, Eq)]
pub enum Classifier {
    /// A small recurrent network shared by all phrases.
    #[default]
    Network,
    /// The ensemble of Carpuat and Wu (2007), one per phrase.
    Ensemble,
    /// No sense model.
    None,
}

/// Two line-parallel files or, without `target`, one file that holds both sides.
#[derive(Clone, Debug)]
pub struct CorpusFiles {
    pub corpus: PathBuf,
    pub target: Option<PathBuf>,
}

#[derive(Clone)]
pub struct Options {
    /// The source side or, without `target`, a file that holds both sides.
    pub corpus: PathBuf,
    pub target: Option<PathBuf>,
    pub pairs: PairOptions,
    /// Further corpora in the same two languages.
    pub extra_corpora: Vec<CorpusFiles>,
    /// What a pair of `corpus` and of each extra corpus counts for. Empty means equal weights.
    pub corpus_weights: Vec<f32>,
    /// Files of words or phrases with their translations.
    pub word_lists: Vec<PathBuf>,
    /// Whether to tune the weights on pairs held out of a provisional model.
    pub tune: bool,
    pub tokenized: bool,
    /// Word alignments to use instead of the aligner's, one line per pair.
    pub alignment: Option<PathBuf>,
    /// The source's annotation format and documents.
    pub source: SourceOptions,
    /// Target text for a second language model.
    pub lm_texts: Vec<PathBuf>,
    pub lm_order: usize,
    /// Empty means the default, which depends on the size of the text.
    pub lm_prune: Vec<u64>,
    /// Pairs with more words on either side are filtered out.
    pub max_length: usize,
    pub max_phrase_length: usize,
    /// The number of translations kept per phrase. 0 keeps all. The default depends on the size of
    /// the corpus.
    pub candidates: Option<usize>,
    pub classifier: Classifier,
    /// Source files. If there are any, the ensemble is trained only for their phrases.
    pub phrases_of: Vec<PathBuf>,
    /// Store the corpus as a translation memory, as is done anyway for TMX, PO and XLIFF.
    pub translation_memory: bool,
    /// Prune nothing by default, and store exact scores and network weights.
    pub full: bool,
    /// The memory budget in bytes. The model does not depend on it.
    pub memory_budget: usize,
}

impl Options {
    /// The defaults, for raw text.
    pub fn new(corpus: PathBuf, target: Option<PathBuf>) -> Self {
        Self {
            corpus,
            target,
            pairs: PairOptions::default(),
            extra_corpora: Vec::new(),
            corpus_weights: Vec::new(),
            word_lists: Vec::new(),
            tune: false,
            tokenized: false,
            alignment: None,
            source: SourceOptions::default(),
            lm_texts: Vec::new(),
            lm_order: EstimationOptions::default().order,
            lm_prune: Vec::new(),
            max_length: DEFAULT_MAX_LENGTH,
            max_phrase_length: DEFAULT_MAX_PHRASE_LEN,
            candidates: None,
            classifier: Classifier::default(),
            phrases_of: Vec::new(),
            translation_memory: false,
            full: false,
            memory_budget: compute_default_budget(),
        }
    }

    /// Whether a model of `word_count` running words is pruned by default.
    pub(super) fn should_prune(&self, word_count: usize) -> bool {
        !self.full && word_count >= MIN_PRUNED_WORD_COUNT
    }

    pub(super) fn check_corpus_weights(&self) -> Result<()> {
        let (weights, corpus_count) = (&self.corpus_weights, 1 + self.extra_corpora.len());
        let (min, max) = (WEIGHT_RANGE.start(), WEIGHT_RANGE.end());
        let message = match weights.iter().find(|weight| !WEIGHT_RANGE.contains(weight)) {
            Some(weight) => format!("the corpus weight {weight} is not from {min} to {max}"),
            None if weights.is_empty() || weights.len() == corpus_count => return Ok(()),
            None => format!(
                "expected one weight per corpus, {corpus_count} in all, but got {}",
                weights.len()
            ),
        };
        Err(Error::InvalidOptions(message))
    }

    pub(super) fn list_inputs(&self) -> impl Iterator<Item = &Path> {
        let optional =
            [&self.target, &self.alignment, &self.source.documents].into_iter().flatten();
        let extra =
            self.extra_corpora.iter().flat_map(|files| files.target.iter().chain([&files.corpus]));
        (optional
            .chain([&self.corpus])
            .chain(extra)
            .chain(&self.word_lists)
            .chain(&self.lm_texts)
            .chain(&self.phrases_of))
        .map(PathBuf::as_path)
    }
}
