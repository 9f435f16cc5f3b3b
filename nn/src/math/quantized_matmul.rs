//! Matrix multiplication in 16-bit integers, which has twice the multiplications per instruction
//! of `f32` and half the memory traffic. The relative error is about 1e-3.
//!
//! The `unsafe` block removes bounds checks from the innermost loop. It is sound because
//! [`Product::compute_tile`] checks the last element that the loop reads.

use super::integer_simd::{IntegerKernel, IntegerSimd, dispatch_kernel};
use super::matrix::{LANES, View, ViewMut};
use super::packed::{PackedMatrix, Panel, QuantizedRows};

/// `output += left * right`, for as many columns as `output` has. `buffer` is scratch space.
pub fn add_quantized_matmul(
    output: ViewMut,
    left: View,
    right: &PackedMatrix,
    buffer: &mut QuantizedRows,
) {
    assert_eq!((left.row_count, left.column_count), (output.row_count, 2 * right.pair_count));
    buffer.quantize(left);
    let left_strides = (right.pair_count, 1);
    dispatch_kernel(Product {
        output,
        left: &buffer.pairs,
        left_strides,
        left_scales: &buffer.scales,
        right,
    });
}

/// `output += transpose(left) * right`, for as many of the panel's columns as `output` has rows.
pub fn add_transposed_panel_matmul(
    output: ViewMut,
    (lines, left_scales): Panel,
    right: &PackedMatrix,
) {
    assert!(lines.len() == right.pair_count && output.row_count <= LANES);
    let left = bytemuck::cast_slice(lines);
    dispatch_kernel(Product { output, left, left_strides: (1, LANES), left_scales, right });
}

struct Product<'a> {
    output: ViewMut<'a>,
    /// Pairs of `i16` along the inner dimension.
    left: &'a [i32],
    /// The strides of `left` along the output's rows and along the inner dimension.
    left_strides: (usize, usize),
    left_scales: &'a [f32],
    right: &'a PackedMatrix,
}

impl Product<'_> {
    /// Adds to `ROWS` rows of one panel of the output, and returns `ROWS`.
    #[inline(always)]
    fn compute_tile<S: IntegerSimd, const ROWS: usize>(
        &mut self,
        simd: S,
        first_row: usize,
        panel: usize,
    ) -> usize {
        let ((lines, column_scales), (row_stride, pair_stride)) =
            (self.right.get_panel(panel), self.left_strides);
        let left = &self.left[first_row * row_stride..];
        assert!((ROWS - 1) * row_stride + (lines.len() - 1) * pair_stride < left.len());
        let mut tile = [simd.splat(0); ROWS];
        for (pair, line) in lines.iter().enumerate() {
            let right = bytemuck::cast(line.0);
            for (row, sums) in tile.iter_mut().enumerate() {
                // SAFETY: see the module documentation.
                let factor = unsafe { *left.get_unchecked(row * row_stride + pair * pair_stride) };
                *sums = simd.add_pair_products(*sums, simd.splat(factor), right);
            }
        }
        for (row, sums) in (first_row..).zip(tile) {
            let output = &mut self.output.row_mut(row).as_chunks_mut().0[panel];
            simd.add_scaled_sums(output, sums, self.left_scales[row], column_scales);
        }
        ROWS
    }
}

impl IntegerKernel for Product<'_> {
    #[inline(always)]
    fn run<S: IntegerSimd>(mut self, simd: S) {
        if self.right.pair_count == 0 {
            return;
        }
        for panel in 0..self.output.column_count / LANES {
            let mut row = 0;
            while row < self.output.row_count {
                row += match self.output.row_count - row {
                    1 => self.compute_tile::<S, 1>(simd, row, panel),
                    2 => self.compute_tile::<S, 2>(simd, row, panel),
                    3 => self.compute_tile::<S, 3>(simd, row, panel),
                    4 | 7 | 8 => self.compute_tile::<S, 4>(simd, row, panel),
                    5 => self.compute_tile::<S, 5>(simd, row, panel),
                    _ => self.compute_tile::<S, 6>(simd, row, panel),
                };
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::integer_simd::Portable;
    use crate::math::{Matrix, add_matmul, pack_transposed_panel};

    fn sample_matrix(row_count: usize, column_count: usize, seed: u64) -> Matrix {
        let mut matrix = Matrix::zeros(row_count, column_count);
        matrix.fill_uniform(1.0, &mut fastrand::Rng::with_seed(seed));
        matrix
    }

    #[test]
    fn product_approximates_f32_and_is_the_same_on_every_instruction_set() {
        let (right, mut buffer) = (sample_matrix(272, 288, 1), QuantizedRows::default());
        let packed = PackedMatrix::from_matrix(right.view());
        for row_count in 1..14 {
            let left = sample_matrix(row_count, 272, 2);
            let [mut expected, mut actual, mut portable] =
                [(); 3].map(|()| sample_matrix(row_count, 288, 3));
            add_matmul(expected.view_mut(), left.view(), right.view());
            add_quantized_matmul(actual.view_mut(), left.view(), &packed, &mut buffer);
            let mut errors =
                actual.values().iter().zip(expected.values()).map(|(a, b)| (a - b).abs());
            assert!(errors.all(|error| error < 0.01));

            let (left, left_scales) = (&buffer.pairs[..], &buffer.scales[..]);
            Product {
                output: portable.view_mut(),
                left,
                left_strides: (136, 1),
                left_scales,
                right: &packed,
            }
            .run(Portable);
            assert_eq!(actual.values(), portable.values());
        }
    }

    #[test]
    fn parallel_vectors_do_not_overflow() {
        let mut left = Matrix::zeros(LANES, 4096);
        left.values_mut().fill(3.0);
        left.row_mut(1)[1..].fill(0.0);
        let (mut transposed, mut buffer) = (PackedMatrix::default(), QuantizedRows::default());
        transposed.resize(4096, LANES);
        pack_transposed_panel(
            transposed.iter_panels_mut().next().unwrap(),
            left.view(),
            &mut buffer,
        );
        let mut output = Matrix::zeros(LANES, LANES);
        add_quantized_matmul(output.view_mut(), left.view(), &transposed, &mut buffer);
        for (row, expected) in [(0, 9.0 * 4096.0), (1, 9.0)] {
            assert!((output.row(row)[row] / expected - 1.0).abs() < 0.01);
        }
    }

    #[test]
    fn transposed_product_pads_an_odd_row_count() {
        let (left, right) = (sample_matrix(7, 32, 1), sample_matrix(7, 48, 2));
        let [packed_left, packed_right] =
            [&left, &right].map(|matrix| PackedMatrix::from_matrix(matrix.view()));
        let mut output = Matrix::zeros(LANES, 48);
        add_transposed_panel_matmul(output.view_mut(), packed_left.get_panel(1), &packed_right);
        for row in 0..LANES {
            for (column, actual) in output.row(row).iter().enumerate() {
                let terms = (0..7).map(|k| left.row(k)[LANES + row] * right.row(k)[column]);
                assert!((actual - terms.sum::<f32>()).abs() < 1e-3);
            }
        }
    }
}
