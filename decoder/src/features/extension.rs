//! Types that option sources and rescorers have in common.

use crate::error::ScorerError;

/// A tunable feature with one value, declared by an option source or a rescorer.
#[derive(Clone, Debug, PartialEq)]
pub struct ExtensionFeature {
    /// Unique among all features of the decoder.
    pub name: String,
    /// The weight before tuning, on the scale of Moses' default weights.
    pub default_weight: f32,
}

impl ExtensionFeature {
    pub fn new(name: &str, default_weight: f32) -> Self {
        Self { name: name.into(), default_weight }
    }
}

/// Fails unless `values` holds `feature_count` finite numbers.
pub(crate) fn check_feature_values(
    values: &[f32],
    feature_count: usize,
) -> Result<(), ScorerError> {
    if values.len() == feature_count && values.iter().all(|value| value.is_finite()) {
        return Ok(());
    }
    Err(format!("expected {feature_count} finite feature values, got {values:?}").into())
}
