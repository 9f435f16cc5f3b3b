//! Re-ranks n-best lists with the rescorers' features.

use polyseme_text::Sentence;
use polyseme_util::vector::dot;

use crate::error::{Error, Result};
use crate::features::extension::check_feature_values;
use crate::features::weighted_models::WeightedModels;
use crate::translation::Translation;

/// Fills in the rescorers' feature values and stably sorts `translations`, best first.
pub(crate) fn rescore_n_best(
    weighted: &WeightedModels,
    sentence: &Sentence,
    translations: &mut [Translation],
) -> Result<()> {
    let rescorers = &weighted.models.extensions.rescorers;
    if rescorers.is_empty() || sentence.words.is_empty() {
        return Ok(());
    }
    for (rescorer, range) in rescorers.iter().zip(&weighted.layout.offsets.rescorers) {
        let rows = rescorer.score(sentence, translations).map_err(Error::Rescorer)?;
        if rows.len() != translations.len() {
            let message =
                format!("expected {} rows of values, got {}", translations.len(), rows.len());
            return Err(Error::Rescorer(message.into()));
        }
        for (translation, values) in translations.iter_mut().zip(rows) {
            check_feature_values(&values, range.len()).map_err(Error::Rescorer)?;
            translation.features[range.clone()].copy_from_slice(&values);
        }
    }
    for translation in translations.iter_mut() {
        translation.score = dot(&translation.features, &weighted.weights);
        if !translation.score.is_finite() {
            return Err(Error::Overflow);
        }
    }
    translations.sort_by(|left, right| right.score.total_cmp(&left.score));
    Ok(())
}
