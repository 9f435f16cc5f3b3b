//! Models bound to a validated weight vector.

use std::f32::consts::LN_10;

use crate::error::{Error, Result};
use crate::features::layout::FeatureLayout;
use crate::features::models::Models;

/// Larger weights could overflow a hypothesis score.
const MAX_WEIGHT: f32 = 1e9;

pub(crate) struct WeightedModels {
    pub models: Models,
    pub layout: FeatureLayout,
    pub weights: Vec<f32>,
    /// Scaled to apply to log10 probabilities.
    pub lm_weights: Vec<f32>,
    pub distortion_weight: f32,
    pub has_hierarchical_reordering: bool,
    /// The L1 norm of the tunable weights, except the rescorers', which the search does not use,
    /// and the adaptation's, which would triple the pruning margins for no gain.
    pub search_weight_norm: f32,
}

impl WeightedModels {
    pub fn new(models: Models, weights: Vec<f32>) -> Result<Self> {
        models.validate()?;
        let layout = FeatureLayout::from_models(&models)?;
        if weights.len() != layout.value_count() {
            return Err(Error::Mismatch(format!(
                "expected {} weights, one per feature value, got {}",
                layout.value_count(),
                weights.len()
            )));
        }
        if let Some(weight) =
            weights.iter().find(|weight| !(-MAX_WEIGHT..=MAX_WEIGHT).contains(*weight))
        {
            return Err(Error::Mismatch(format!(
                "the weight {weight} is not a number from -{MAX_WEIGHT:e} to {MAX_WEIGHT:e}"
            )));
        }
        let offsets = &layout.offsets;
        let mut search_weights = weights.clone();
        offsets.rescorers.iter().for_each(|range| search_weights[range.clone()].fill(0.0));
        if models.adaptation_features.is_some() {
            search_weights[offsets.adapted_options.start..].fill(0.0);
        }
        Ok(Self {
            lm_weights: offsets
                .language_models
                .iter()
                .map(|&offset| weights[offset] * LN_10)
                .collect(),
            distortion_weight: weights[offsets.distortion],
            has_hierarchical_reordering: models
                .reordering
                .iter()
                .any(|model| model.kind.is_hierarchical),
            search_weight_norm: layout.compute_l1_norm(&search_weights),
            models,
            layout,
            weights,
        })
    }
}
