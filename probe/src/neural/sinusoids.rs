//! Sinusoidal position embeddings: one row per position, with sines in the first half of the
//! columns and cosines in the second.

use crate::Matrix;

const MAX_TIMESCALE: f64 = 1e4;

pub fn compute_marian_sinusoids(position_count: usize, width: usize) -> Matrix {
    compute_sinusoids(0..position_count, width, width.div_ceil(2), width as f64 / 2.0)
}

/// As in fairseq, positions start after `pad_token_id`, and the last timescale is the maximum.
pub fn compute_m2m100_sinusoids(position_count: usize, width: usize, pad_token_id: u32) -> Matrix {
    let (first_position, frequency_count) = (pad_token_id as usize + 1, width / 2);
    let positions = first_position..first_position + position_count;
    compute_sinusoids(positions, width, frequency_count, frequency_count as f64 - 1.0)
}

/// Frequency `index` has the timescale `MAX_TIMESCALE ^ (index / exponent_divisor)`.
fn compute_sinusoids(
    positions: std::ops::Range<usize>,
    width: usize,
    frequency_count: usize,
    exponent_divisor: f64,
) -> Matrix {
    let timescales =
        (0..frequency_count).map(|index| MAX_TIMESCALE.powf(index as f64 / exponent_divisor));
    let timescales = Vec::from_iter(timescales);
    let rows = positions.flat_map(|position| {
        let angles = timescales.iter().map(move |timescale| position as f64 / timescale);
        // For an odd width, Marian drops the last cosine and M2M-100 appends a zero.
        angles.clone().map(f64::sin).chain(angles.map(f64::cos)).chain([0.0]).take(width)
    });
    Matrix::new(rows.map(|value| value as f32).collect(), width)
}
