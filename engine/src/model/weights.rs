//! The weights of a system that has none of its own.

use polyseme_decoder::FeatureLayout;

use super::config::{Config, NamedWeights};
use super::system::System;
use crate::sense::Sense;

/// The L1 norm, summed in `f32`, of Moses' default weights for a trained model's features. The
/// default weights of extensions are meant for this scale.
const DEFAULT_WEIGHT_NORM: f32 = 4.599_999_4;

/// The factor that adapts an extension's default weights to tuned weights whose L1 norm is `norm`.
pub fn compute_weight_scale(norm: f32) -> f32 {
    norm / DEFAULT_WEIGHT_NORM
}

/// Returns the stored system whose weights `system` uses: itself, else the closest one.
pub(super) fn find_weight_source<'a>(config: &'a Config, system: &System) -> Option<&'a str> {
    let base = if system.sense == Sense::Joint { Sense::Psd } else { Sense::None };
    let built_in =
        [system.sense, base, Sense::None, Sense::Psd, Sense::Joint, Sense::Wsd].map(Sense::name);
    let mut names = [system.name.as_str()].into_iter().chain(built_in);
    let closest = names.find_map(|name| config.systems.get_key_value(name));
    closest.or(config.systems.first_key_value()).map(|(name, _)| name.as_str())
}

/// Takes from another system's `stored` weights those of the features in `layout`. The remaining
/// features get their default weights, scaled to match. `baseline` is `layout` without extensions.
pub(super) fn inherit_weights(
    stored: &NamedWeights,
    layout: &FeatureLayout,
    baseline: &FeatureLayout,
) -> Vec<f32> {
    let overlay_weights = |layout: &FeatureLayout, scale: f32| {
        let mut weights =
            Vec::from_iter(layout.default_weights().iter().map(|weight| weight * scale));
        for feature in layout.iter() {
            let range = feature.range.clone();
            match stored.get(&feature.name).filter(|values| values.len() == range.len()) {
                Some(values) => weights[range].copy_from_slice(values),
                None if feature.tunable => {}
                None => weights[range.clone()].copy_from_slice(&layout.default_weights()[range]),
            }
        }
        weights
    };
    let norm = baseline.compute_l1_norm(&overlay_weights(baseline, 1.0));
    overlay_weights(layout, compute_weight_scale(norm))
}
