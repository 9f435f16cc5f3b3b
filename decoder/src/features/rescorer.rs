//! The extension point that scores complete translations after the search.

use polyseme_text::Sentence;

use crate::error::ScorerError;
use crate::features::extension::ExtensionFeature;
use crate::translation::Translation;

/// Adds features to an n-best list, which the decoder then sorts by the new model scores.
pub trait Rescorer: Send + Sync {
    /// The features that [`score`](Self::score) computes.
    fn features(&self) -> Vec<ExtensionFeature>;

    /// The number of distinct translations to select the best from. With several rescorers, all
    /// score a list of the largest size.
    fn n_best_size(&self) -> usize;

    /// Returns one row per translation, with one finite value per feature in the order declared.
    ///
    /// Called on any thread, once per search of a non-empty sentence, and a second time if the
    /// request is for a longer n-best list or one that is not distinct.
    fn score(
        &self,
        sentence: &Sentence,
        translations: &[Translation],
    ) -> Result<Vec<Vec<f32>>, ScorerError>;
}
