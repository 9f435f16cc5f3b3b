//! The logistic model, and its calibration on a tuning set.

use std::collections::BTreeMap;

use polyseme_decoder::SearchRequest;
use polyseme_eval::{Metric, MetricOptions, MetricScorer};
use polyseme_util::vector::{add_scaled, dot};

use super::inputs::{INPUTS, Inputs, PhraseInputs};
use crate::dataset::Dataset;
use crate::error::Result;
use crate::translator::{PreparedSource, TranslateOptions, Translator};

/// The weight of the squared distance from the default coefficients, in sentences.
const REGULARIZATION: f32 = 1.0;
const STEP_COUNT: usize = 300;
const LEARNING_RATE: f32 = 1.0;
const MOMENTUM: f32 = 0.9;

#[derive(Clone, Debug, PartialEq)]
pub struct Confidence {
    /// The mean of `phrases`, weighted by the length of their source.
    pub sentence: f32,
    /// Parallel to the phrases of the translation.
    pub phrases: Vec<f32>,
}

#[derive(Clone, Copy)]
pub struct ConfidenceModel {
    coefficients: Inputs,
}

impl Default for ConfidenceModel {
    fn default() -> Self {
        Self::from_named(&BTreeMap::new())
    }
}

impl ConfidenceModel {
    /// A coefficient that `named` lacks keeps its default.
    pub fn from_named(named: &BTreeMap<String, f32>) -> Self {
        Self { coefficients: INPUTS.map(|(name, default)| *named.get(name).unwrap_or(&default)) }
    }

    pub fn to_named(self) -> BTreeMap<String, f32> {
        INPUTS.iter().map(|(name, _)| name.to_string()).zip(self.coefficients).collect()
    }

    /// An empty sentence has confidence 1.
    pub fn estimate_confidence(&self, inputs: &[PhraseInputs]) -> Confidence {
        let logits = inputs.iter().map(|phrase| dot(&phrase.values, &self.coefficients));
        let phrases = Vec::from_iter(logits.map(|logit| 1.0 / (1.0 + (-logit).exp())));
        let losses =
            inputs.iter().zip(&phrases).map(|(phrase, value)| phrase.weight * (1.0 - value));
        Confidence { sentence: (1.0 - losses.sum::<f32>()).max(0.0), phrases }
    }

    /// Minimizes the squared error to each translation's score, by gradient descent.
    fn fit_scores(examples: &[(Vec<PhraseInputs>, f32)]) -> Self {
        let (mut model, mut velocity) = (Self::default(), Inputs::default());
        let step_size = LEARNING_RATE / (examples.len() as f32 + REGULARIZATION);
        for _ in 0..STEP_COUNT {
            let mut gradient: Inputs = std::array::from_fn(|index| {
                REGULARIZATION * (model.coefficients[index] - INPUTS[index].1)
            });
            for (inputs, score) in examples {
                let Confidence { sentence, phrases } = model.estimate_confidence(inputs);
                for (phrase, value) in inputs.iter().zip(phrases) {
                    let factor = (sentence - score) * phrase.weight * value * (1.0 - value);
                    add_scaled(&mut gradient, factor, &phrase.values);
                }
            }
            velocity = velocity.map(|value| MOMENTUM * value);
            add_scaled(&mut velocity, -step_size, &gradient);
            add_scaled(&mut model.coefficients, 1.0, &velocity);
        }
        model
    }
}

/// Translates `dev`, and fits the confidence to each translation's case-insensitive chrF.
/// `sources` are its prepared sentences, so that no scorer is called again.
pub fn calibrate_confidence(
    translator: &Translator,
    dev: &Dataset,
    sources: &[PreparedSource],
) -> Result<ConfidenceModel> {
    let options = MetricOptions { lowercase: true, ..MetricOptions::default() };
    let scorer = MetricScorer::new(Metric::Chrf, &dev.references, &options)?;
    let examples = dev.map_sentences(|index| {
        let source = &sources[index];
        let best = translator.search(source, &TranslateOptions::default())?.best;
        let score = Metric::Chrf.score(scorer.score_sentence(index, [best.text.as_str()]).row(0));
        let request = SearchRequest::default();
        let inputs = translator.collect_confidence_inputs(source, &best.derivation, request)?;
        Ok((inputs, score as f32 / 100.0))
    })?;
    Ok(ConfidenceModel::fit_scores(&examples))
}
