//! Validates a sentence's adaptation, and computes the feature values of its options.

use crate::error::{Error, Result};
use crate::features::adaptation::{Adaptation, AdaptedOption, BigramScores};
use crate::features::models::Models;
use crate::limits::MAX_DISTORTION;
use crate::options::context::SentenceContext;
use crate::options::prepared::PreparedSentence;

impl PreparedSentence {
    /// Adds options and bigram scores. Only a decoder whose `models` have `adaptation_features`
    /// can search the sentence afterwards.
    pub fn set_adaptation(&mut self, models: &Models, mut adaptation: Adaptation) -> Result<()> {
        if let Some(option) = adaptation.options.iter().find(|option| !self.fits(models, option)) {
            let message = format!("{option:?} does not match the sentence or the models");
            return Err(Error::Mismatch(message));
        }
        if models.language_models.is_empty() {
            adaptation.bigrams = BigramScores::default();
        }
        adaptation.options.sort_by_key(|option| (option.source.start, option.source.end));
        self.adaptation = Some(adaptation);
        Ok(())
    }

    pub fn is_adapted(&self) -> bool {
        self.adaptation.is_some()
    }

    /// Sorted by source span. [`Origin::Adapted`](crate::Origin::Adapted) indexes this list.
    pub fn adapted_options(&self) -> &[AdaptedOption] {
        self.adaptation.as_ref().map_or(&[], |adaptation| &adaptation.options)
    }

    fn fits(&self, models: &Models, option: &AdaptedOption) -> bool {
        let AdaptedOption { source, words, alignment, reordering, .. } = option;
        let score_count = models.tables.first().map_or(0, |feature| feature.table.score_count());
        let feature_count =
            models.adaptation_features.as_ref().map(|features| features.options.len());
        (1..=MAX_DISTORTION).contains(&source.len())
            && source.end <= self.input().sentence.words.len()
            && alignment.iter().all(|link| {
                usize::from(link.source) < source.len() && usize::from(link.target) < words.len()
            })
            && option.table_scores.len() == score_count
            && Some(option.feature_values.len()) == feature_count
            && reordering.len() == models.reordering.len()
            && reordering.iter().zip(&models.reordering).all(|(scores, model)| {
                scores.as_ref().is_none_or(|scores| scores.len() == model.kind.score_count())
            })
    }
}

impl<'a> SentenceContext<'a> {
    /// `(offset, value)` of an adapted option's table scores, sense scores and own features.
    pub fn iter_adapted_values(
        &self,
        option: &'a AdaptedOption,
    ) -> impl Iterator<Item = (usize, f32)> + use<'a> {
        let offsets = &self.weighted.layout.offsets;
        let scorers = self.sentence.scores.iter().zip(&offsets.scorers);
        let sense_values = scorers.flat_map(|(scores, offsets)| {
            option.sense_candidates.iter().flat_map(|&(span, candidate)| {
                let values = scores.candidate(span, candidate).iter().copied();
                offsets.candidates.iter().copied().zip(values)
            })
        });
        let table_offset = offsets.tables.first().copied().unwrap_or(0);
        ((table_offset..).zip(option.table_scores.iter().copied()))
            .chain(offsets.adapted_options.clone().zip(option.feature_values.iter().copied()))
            .chain(sense_values)
    }

    /// The sentence's bigram scores, if it has any, and the offset of their feature.
    pub fn get_bigram_scores(&self) -> Option<(&'a BigramScores, usize)> {
        let bigrams = &self.sentence.adaptation.as_ref()?.bigrams;
        (!bigrams.is_empty()).then_some((bigrams, self.weighted.layout.offsets.adapted_options.end))
    }
}
