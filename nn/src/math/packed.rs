//! The 16-bit operands of the quantized matrix product.
//!
//! Each vector along the product's inner dimension is scaled to the Euclidean norm [`NORM`]. By the
//! Cauchy-Schwarz inequality, no element then overflows an `i16` and no dot product an `i32`.

use bytemuck::{Pod, Zeroable};
use polyseme_util::simd::vectorized;

use super::matrix::{LANES, View};

/// Below `i16::MAX` by more than rounding can add to the norm of any supported length.
const NORM: f32 = 32_000.0;
/// Keeps the factor of a zero vector finite.
const MIN_NORM: f32 = 1e-12;

/// Two consecutive rows of [`LANES`] columns: each lane holds one column's two `i16`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct PairLine(pub [i32; LANES]);

/// The size of one integer step, for a vector with this sum of squares.
#[inline(always)]
fn compute_scale(square_sum: f32) -> f32 {
    square_sum.sqrt().max(MIN_NORM) / NORM
}

/// The summation order is fixed, so that every instruction set gives the same integers.
#[inline(always)]
fn sum_squares(values: &[f32]) -> f32 {
    let mut sums = [0.0; LANES];
    for chunk in values.as_chunks::<LANES>().0 {
        for lane in 0..LANES {
            sums[lane] += chunk[lane] * chunk[lane];
        }
    }
    sums.iter().sum()
}

/// Rounds to the nearest integer, which is in the result's low 16 bits. Unlike a cast, this
/// vectorizes: adding 1.5 × 2²³ leaves the integer in the mantissa.
#[inline(always)]
fn round_to_bits(value: f32) -> u32 {
    (value + 12_582_912.0).to_bits()
}

/// A matrix quantized row by row: the left operand of a product.
#[derive(Default)]
pub struct QuantizedRows {
    /// Row-major, with two consecutive columns per element.
    pub(super) pairs: Vec<i32>,
    pub(super) scales: Vec<f32>,
}

impl QuantizedRows {
    pub fn quantize(&mut self, matrix: View) {
        self.pairs.resize(matrix.row_count * matrix.column_count / 2, 0);
        self.scales.resize(matrix.row_count, 0.0);
        let rows = bytemuck::cast_slice_mut::<_, u16>(&mut self.pairs)
            .chunks_exact_mut(matrix.column_count);
        vectorized(
            #[inline(always)]
            || {
                for (index, (row, scale)) in rows.zip(&mut self.scales).enumerate() {
                    let values = matrix.row(index);
                    *scale = compute_scale(sum_squares(values));
                    let factor = scale.recip();
                    for (integer, value) in row.iter_mut().zip(values) {
                        *integer = round_to_bits(value * factor) as u16;
                    }
                }
            },
        );
    }
}

/// A matrix quantized column by column, in panels of [`LANES`] columns: the right operand of a
/// product, or a left operand that is transposed.
#[derive(Default)]
pub struct PackedMatrix {
    /// The panels, each of `pair_count` lines.
    lines: Vec<PairLine>,
    scales: Vec<[f32; LANES]>,
    /// Half the row count, rounded up.
    pub(super) pair_count: usize,
}

/// The lines of one panel, and the scales of its columns.
pub type Panel<'a> = (&'a [PairLine], &'a [f32; LANES]);
pub type PanelMut<'a> = (&'a mut [PairLine], &'a mut [f32; LANES]);

impl PackedMatrix {
    pub fn from_matrix(matrix: View) -> Self {
        let mut packed = Self::default();
        packed.pack(matrix);
        packed
    }

    /// Sets the shape, and leaves the contents unspecified.
    pub fn resize(&mut self, row_count: usize, column_count: usize) {
        self.pair_count = row_count.div_ceil(2);
        self.scales.resize(column_count / LANES, [0.0; LANES]);
        self.lines.resize(self.scales.len() * self.pair_count, PairLine::zeroed());
    }

    pub fn pack(&mut self, matrix: View) {
        self.resize(matrix.row_count, matrix.column_count);
        let mut factors = vec![[0.0; LANES]; self.scales.len()];
        let zeros = vec![0.0; matrix.column_count];
        vectorized(
            #[inline(always)]
            || {
                let square_sums = factors.as_flattened_mut();
                for row in 0..matrix.row_count {
                    for (sum, value) in square_sums.iter_mut().zip(matrix.row(row)) {
                        *sum += value * value;
                    }
                }
                for (scale, value) in self.scales.as_flattened_mut().iter_mut().zip(square_sums) {
                    *scale = compute_scale(*value);
                    *value = scale.recip();
                }
                for pair in 0..self.pair_count {
                    let has_second = 2 * pair + 1 < matrix.row_count;
                    let second = if has_second { matrix.row(2 * pair + 1) } else { &zeros };
                    let chunks = matrix
                        .row(2 * pair)
                        .as_chunks::<LANES>()
                        .0
                        .iter()
                        .zip(second.as_chunks::<LANES>().0);
                    for (panel, ((first, second), factors)) in chunks.zip(&factors).enumerate() {
                        let mut line = [0; LANES];
                        for lane in 0..LANES {
                            line[lane] = (round_to_bits(first[lane] * factors[lane]) & 0xffff
                                | round_to_bits(second[lane] * factors[lane]) << 16)
                                as i32;
                        }
                        self.lines[panel * self.pair_count + pair] = PairLine(line);
                    }
                }
            },
        );
    }

    #[inline(always)]
    pub fn get_panel(&self, index: usize) -> Panel<'_> {
        (&self.lines[index * self.pair_count..][..self.pair_count], &self.scales[index])
    }

    pub fn iter_panels_mut(&mut self) -> impl Iterator<Item = PanelMut<'_>> {
        self.lines.chunks_mut(self.pair_count).zip(&mut self.scales)
    }
}

/// Fills a panel of a matrix's transpose from the corresponding `rows` of the matrix.
pub fn pack_transposed_panel((lines, scales): PanelMut, rows: View, buffer: &mut QuantizedRows) {
    buffer.quantize(rows);
    for (lane, pairs) in buffer.pairs.chunks_exact(lines.len()).enumerate().take(LANES) {
        scales[lane] = buffer.scales[lane];
        lines.iter_mut().zip(pairs).for_each(|(line, &pair)| line.0[lane] = pair);
    }
}
