//! Limits each weight update to the region where the n-best lists predict the decoder's output.
//!
//! An optimiser sees only the pooled hypotheses. Far from the weights that generated them, the
//! decoder finds others, such as outputs of twice the length, and the predicted gain is wrong.

use polyseme_util::vector::add_scaled;

use crate::vectors::{multiply_elementwise, normalize_l1, scale_vector};

const INITIAL_RADIUS: f64 = 0.3;
/// The radius after a rejected step, relative to the length of that step.
const SHRINK_FACTOR: f64 = 0.5;
/// The minimum radius after a successful step, relative to the length of that step.
const EXPANSION_FACTOR: f64 = 1.5;

/// A weight update.
pub struct Step {
    /// The new weights, with an L1 norm of 1.
    pub weights: Vec<f64>,
    /// The L1 distance between the L1-normalised weights of the standardised features. It lies in
    /// [0, 2], and does not depend on the scale of the weights or of any feature.
    pub length: f64,
    /// Whether the step stops short of the optimiser's proposal.
    pub is_clipped: bool,
}

pub struct TrustRegion {
    /// The maximum [`Step::length`].
    radius: f64,
}

impl TrustRegion {
    pub fn new() -> Self {
        Self { radius: INITIAL_RADIUS }
    }

    /// The step from `center` toward `proposal`. `deviations` holds each feature's standard
    /// deviation.
    pub fn clip_step(&self, center: &[f64], proposal: &[f64], deviations: &[f64]) -> Step {
        let [center, proposal] = [center, proposal].map(|weights| {
            let norm = compute_standardized_norm(weights, deviations);
            scale_vector(if norm > 0.0 { norm.recip() } else { 1.0 }, weights)
        });
        let mut direction = proposal;
        add_scaled(&mut direction, -1.0, &center);
        let distance = compute_standardized_norm(&direction, deviations);
        let is_clipped = distance > self.radius;
        let mut weights = center;
        add_scaled(&mut weights, if is_clipped { self.radius / distance } else { 1.0 }, &direction);
        Step { weights: normalize_l1(&weights), length: distance.min(self.radius), is_clipped }
    }

    pub fn shrink(&mut self, rejected: &Step) {
        self.radius = SHRINK_FACTOR * rejected.length;
    }

    pub fn expand(&mut self, accepted: &Step) {
        self.radius = self.radius.max(EXPANSION_FACTOR * accepted.length);
    }
}

fn compute_standardized_norm(weights: &[f64], deviations: &[f64]) -> f64 {
    multiply_elementwise(weights, deviations).into_iter().map(f64::abs).sum()
}
