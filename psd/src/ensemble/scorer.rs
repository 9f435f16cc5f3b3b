//! The decoder's `SenseScorer` for an ensemble model.

use std::collections::BTreeMap;
use std::sync::Arc;

use polyseme_decoder::{Evidence, ScorerError, SenseFeature, SenseScorer, SenseScores, Span};
use polyseme_text::Sentence;
use polyseme_wsd::{ContextFeatureExtractor, FeatureHash};

use super::model::{EnsembleModel, compute_phrase_key};
use crate::error::Error;
use crate::evidence::sort_evidence;
use crate::targets::Targets;

/// In the interpolation, the context-free distribution counts as this many training instances.
const CONTEXT_FREE_PSEUDOCOUNT: f32 = 1.0;
/// The minimum interpolation weight of the context-free distribution.
const MIN_CONTEXT_FREE_WEIGHT: f32 = 0.05;

pub struct EnsembleScorer {
    model: Arc<EnsembleModel>,
    targets: Option<Targets>,
}

impl EnsembleScorer {
    /// Without `targets` it is the experimental control: all spans get context-free probabilities.
    pub fn new(model: impl Into<Arc<EnsembleModel>>, targets: Option<Targets>) -> Self {
        Self { model: model.into(), targets }
    }

    /// Returns the key of the span's ensemble, if the span is a target and has one.
    fn find_ensemble(&self, sentence: &Sentence, span: &Span) -> Result<Option<u64>, ScorerError> {
        self.model.table_identity.check_table(span.table)?;
        let is_target =
            self.targets.map_or(Ok(false), |targets| targets.includes(sentence, span))?;
        let key = compute_phrase_key(&sentence.words[span.range.clone()]);
        Ok((is_target && self.model.ensembles.contains_key(key)).then_some(key))
    }

    /// Interpolates the ensemble's distribution over the candidates with the context-free one.
    fn predict_probabilities(
        &self,
        span: &Span,
        key: u64,
        features: &[FeatureHash],
    ) -> Result<Vec<f32>, ScorerError> {
        let mut probabilities = span.candidates.compute_context_free_probabilities();
        if let Some(distribution) = self.model.ensembles.predict(key, features)? {
            let total_count =
                CONTEXT_FREE_PSEUDOCOUNT + distribution.training_instance_count as f32;
            let context_free_weight =
                (CONTEXT_FREE_PSEUDOCOUNT / total_count).max(MIN_CONTEXT_FREE_WEIGHT);
            probabilities.iter_mut().for_each(|probability| *probability *= context_free_weight);
            let candidate_count = probabilities.len();
            for (index, ensemble_probability) in distribution.probabilities {
                let probability = (probabilities.get_mut(index as usize))
                    .ok_or(Error::CandidateOutOfRange { index, candidate_count })?;
                *probability += (1.0 - context_free_weight) * ensemble_probability;
            }
        }
        Ok(probabilities)
    }
}

impl SenseScorer for EnsembleScorer {
    fn features(&self) -> Vec<SenseFeature> {
        vec![SenseFeature::per_candidate("SenseEnsemble", 0.1)]
    }

    fn score(
        &self,
        sentence: &Sentence,
        spans: &[Span],
        scores: &mut SenseScores,
    ) -> Result<(), ScorerError> {
        let extractor = ContextFeatureExtractor::new(sentence);
        for (span_index, span) in spans.iter().enumerate() {
            let probabilities = match self.find_ensemble(sentence, span)? {
                Some(key) => {
                    self.predict_probabilities(span, key, &extractor.extract_features(&span.range))?
                }
                None => span.candidates.compute_context_free_probabilities(),
            };
            for (candidate_index, probability) in probabilities.into_iter().enumerate() {
                scores.candidate_mut(span_index, candidate_index)[0] = probability.ln();
            }
        }
        Ok(())
    }

    /// Feature ablation: a feature's effect is the decrease in the candidate's log probability
    /// when that feature is removed.
    fn explain(
        &self,
        sentence: &Sentence,
        span: &Span,
        candidate_index: usize,
    ) -> Result<Vec<Evidence>, ScorerError> {
        let Some(key) = self.find_ensemble(sentence, span)? else { return Ok(Vec::new()) };
        let mut descriptions = BTreeMap::new();
        ContextFeatureExtractor::new(sentence).for_each_feature(&span.range, |feature| {
            descriptions.insert(feature.compute_hash(), feature.to_string());
        });
        let predict_log_probability = |features: &[FeatureHash]| {
            let probabilities = self.predict_probabilities(span, key, features);
            probabilities.map(|probabilities| probabilities[candidate_index].ln())
        };
        let features: Vec<_> = descriptions.keys().copied().collect();
        let full_log_probability = predict_log_probability(&features)?;
        let mut evidence = Vec::new();
        for (index, description) in descriptions.into_values().enumerate() {
            let ablated_features = [&features[..index], &features[index + 1..]].concat();
            let effect = full_log_probability - predict_log_probability(&ablated_features)?;
            evidence.push(Evidence { description, effect });
        }
        sort_evidence(&mut evidence);
        Ok(evidence)
    }
}
