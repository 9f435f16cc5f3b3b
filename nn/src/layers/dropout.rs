//! Inverted dropout. A row's mask is a random window of one precomputed pool, which costs one
//! random number per row instead of one per element.

use std::ops::Range;

use polyseme_util::simd::vectorized;

use crate::math::Matrix;

const MASK_POOL_SIZE: usize = 1 << 15;

/// Samples mask values: 0 with `probability`, otherwise `1 / (1 - probability)`.
pub fn sample_mask_pool(probability: f32, rng: &mut fastrand::Rng) -> Vec<f32> {
    let keep_probability = 1.0 - probability;
    let sample_value = |_| f32::from(rng.f32() < keep_probability) / keep_probability;
    (0..MASK_POOL_SIZE).map(sample_value).collect()
}

/// The dropout settings and random state of one training batch.
pub struct Dropout<'a> {
    pub mask_pool: &'a [f32],
    /// The probability of dropping an input feature.
    pub feature_probability: f32,
    pub rng: fastrand::Rng,
}

/// Multiplies `columns` of each row by its mask, which starts at `mask_offsets[row]` in
/// `mask_pool`. Does nothing if `mask_offsets` is empty.
pub fn apply_masks(
    matrix: &mut Matrix,
    columns: Range<usize>,
    mask_offsets: &[usize],
    mask_pool: &[f32],
) {
    vectorized(
        #[inline(always)]
        || {
            for (row, offset) in mask_offsets.iter().enumerate() {
                let values = &mut matrix.row_mut(row)[columns.clone()];
                for (value, mask) in values.iter_mut().zip(&mask_pool[offset + columns.start..]) {
                    *value *= mask;
                }
            }
        },
    );
}
