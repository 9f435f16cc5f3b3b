//! Statistics and scaling of slices.

/// The index of the first maximum.
pub fn argmax(values: impl IntoIterator<Item = f32>) -> usize {
    let mut best = (0, f32::NEG_INFINITY);
    for (index, value) in values.into_iter().enumerate() {
        if value > best.1 {
            best = (index, value);
        }
    }
    best.0
}

pub fn compute_variance(values: &[f32]) -> f64 {
    let count = values.len() as f64;
    let mean = values.iter().map(|&value| f64::from(value)).sum::<f64>() / count;
    values.iter().map(|&value| (f64::from(value) - mean).powi(2)).sum::<f64>() / count
}

pub fn multiply_elementwise(left: &[f64], right: &[f64]) -> Vec<f64> {
    left.iter().zip(right).map(|(left, right)| left * right).collect()
}

pub fn scale_vector(factor: f64, values: &[f64]) -> Vec<f64> {
    values.iter().map(|value| factor * value).collect()
}

/// Scales `weights` to an L1 norm of 1, which preserves every ranking. A zero vector stays zero.
pub fn normalize_l1(weights: &[f64]) -> Vec<f64> {
    let norm: f64 = weights.iter().map(|weight| weight.abs()).sum();
    scale_vector(if norm > 0.0 { norm.recip() } else { 1.0 }, weights)
}
