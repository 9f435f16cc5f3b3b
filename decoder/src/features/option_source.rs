//! The extension point that adds translation options to those of the phrase tables.

use std::ops::Range;

use polyseme_text::{Link, Sentence};

use crate::error::ScorerError;
use crate::features::extension::{ExtensionFeature, check_feature_values};
use crate::features::sense_scores::Span;
use crate::limits::MAX_DISTORTION;

/// Proposes translation options that no phrase table holds, such as guesses for an OOV word.
///
/// The language models, distortion, and the word and phrase penalties score a proposed option like
/// any other. Its phrase table features are 0, as are the features of a scorer that does not
/// implement `score_with_proposals`, and it has the reordering models' default scores. Forced translations restrict it; table limits do not.
pub trait OptionSource: Send + Sync {
    /// The features of [`ProposedOption::feature_values`]. They are 0 for all other options.
    fn features(&self) -> Vec<ExtensionFeature>;

    /// Called once per non-empty sentence, on any thread. `spans` holds every span that is in a
    /// phrase table, so a word with no one-word span is OOV. Options may come in any order.
    fn propose_options(
        &self,
        sentence: &Sentence,
        spans: &[Span],
    ) -> Result<Vec<ProposedOption>, ScorerError>;

    /// Says in one line where a proposed `option` came from.
    fn explain(&self, _sentence: &Sentence, _option: &ProposedOption) -> Option<String> {
        None
    }
}

/// A translation option from an [`OptionSource`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ProposedOption {
    /// From 1 to [`MAX_DISTORTION`] source words.
    pub source: Range<usize>,
    pub words: Vec<String>,
    /// Positions are relative to `source` and `words`.
    pub alignment: Vec<Link>,
    /// One finite value per feature of the option source, in the order declared.
    pub feature_values: Vec<f32>,
    /// Whether the option incurs `UnknownWordPenalty0` for each OOV word in `source`, as copying
    /// the word does. The fixed penalty then cancels out, and the tunable features decide between
    /// this option and the copy. Otherwise the penalty in effect rules out the copy.
    pub is_guess: bool,
}

impl ProposedOption {
    pub(crate) fn validate(
        &self,
        sentence_length: usize,
        feature_count: usize,
    ) -> Result<(), ScorerError> {
        let Self { source, words, .. } = self;
        if !(1..=MAX_DISTORTION).contains(&source.len()) || source.end > sentence_length {
            return Err(format!(
                "invalid source span {source:?}: expected 1 to {MAX_DISTORTION} words within 0..{sentence_length}"
            )
            .into());
        }
        let is_out_of_range = |link: &&Link| {
            usize::from(link.source) >= source.len() || usize::from(link.target) >= words.len()
        };
        if let Some(link) = self.alignment.iter().find(is_out_of_range) {
            return Err(format!(
                "alignment link {}-{} is out of range for source span {source:?} and target {words:?}",
                link.source, link.target
            )
            .into());
        }
        check_feature_values(&self.feature_values, feature_count)
    }
}
