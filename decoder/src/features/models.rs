//! The models that a decoder scores with. Clones share the loaded files.

use std::sync::Arc;

use polyseme_lm::LanguageModel;
use polyseme_phrase_table::{PhraseTable, log_score};

use crate::error::{Error, Result};
use crate::features::adaptation::AdaptationFeatures;
use crate::features::option_source::OptionSource;
use crate::features::reordering::ReorderingKind;
use crate::features::rescorer::Rescorer;
use crate::features::sense_scorer::SenseScorer;

#[derive(Clone, Default)]
pub struct Models {
    /// A span's translation options are the union over all tables.
    pub tables: Vec<TableFeature>,
    /// Every table stores the scores of all of these, in this order.
    pub reordering: Vec<ReorderingFeature>,
    pub language_models: Vec<LanguageModelFeature>,
    pub extensions: Extensions,
    /// Needed to search a sentence that has an [`Adaptation`](crate::Adaptation).
    pub adaptation_features: Option<AdaptationFeatures>,
}

/// Plug-in components. Their features follow the built-in ones, in the order of these fields.
#[derive(Clone, Default)]
pub struct Extensions {
    pub scorers: Vec<Arc<dyn SenseScorer>>,
    /// Scorers that read only a candidate's own span. Reports of sense choices leave them out.
    pub context_free_scorers: Vec<Arc<dyn SenseScorer>>,
    pub option_sources: Vec<Arc<dyn OptionSource>>,
    pub rescorers: Vec<Arc<dyn Rescorer>>,
}

#[derive(Clone)]
pub struct TableFeature {
    pub name: String,
    pub table: Arc<PhraseTable>,
    /// The table limit: the maximum number of options per span. 0 means no limit.
    pub limit: usize,
}

#[derive(Clone)]
pub struct ReorderingFeature {
    pub name: String,
    pub kind: ReorderingKind,
    /// The log scores of a phrase pair that has none in the table. If `None`, it scores 0.
    pub default_scores: Option<Vec<f32>>,
}

#[derive(Clone)]
pub struct LanguageModelFeature {
    pub name: String,
    pub model: Arc<LanguageModel>,
    /// Adds a second value, the number of OOV words.
    pub has_oov_feature: bool,
    /// If set, `model` is a model of class names rather than of words.
    pub classes: Option<Arc<dyn WordClasses>>,
}

/// Assigns every target word to a class.
pub trait WordClasses: Send + Sync {
    /// The name of the word's class.
    fn get_class(&self, word: &str) -> String;
}

impl LanguageModelFeature {
    pub(crate) fn get_word_id(&self, word: &str) -> u32 {
        match &self.classes {
            Some(classes) => self.model.word_id(&classes.get_class(word)),
            None => self.model.word_id(word),
        }
    }
}

impl Extensions {
    pub(crate) fn iter_all_scorers(&self) -> impl Iterator<Item = &Arc<dyn SenseScorer>> {
        self.scorers.iter().chain(&self.context_free_scorers)
    }
}

impl ReorderingFeature {
    /// `kind` is a Moses reordering type, such as `wbe-msd-bidirectional-fe`.
    pub fn new(name: &str, kind: &str, default_probabilities: Option<&[f32]>) -> Result<Self> {
        let to_log_scores = |probabilities: &[f32]| {
            probabilities.iter().map(|&probability| log_score(probability.into())).collect()
        };
        let kind = kind.parse().map_err(Error::Mismatch)?;
        Ok(Self {
            name: name.into(),
            kind,
            default_scores: default_probabilities.map(to_log_scores),
        })
    }
}

impl Models {
    pub(crate) fn validate(&self) -> Result<()> {
        let expected: Vec<usize> =
            self.reordering.iter().map(|model| model.kind.score_count()).collect();
        for TableFeature { name, table, .. } in &self.tables {
            let actual = table.reordering_score_counts();
            if actual != expected {
                return Err(Error::Mismatch(format!(
                    "{name} has {actual:?} reordering scores per phrase pair, but the reordering models expect {expected:?}"
                )));
            }
        }
        for (model, expected) in self.reordering.iter().zip(expected) {
            if model.default_scores.as_ref().is_some_and(|scores| scores.len() != expected) {
                return Err(Error::Mismatch(format!(
                    "{} expects {expected} default scores",
                    model.name
                )));
            }
        }
        Ok(())
    }
}
