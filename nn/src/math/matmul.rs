//! Matrix multiplication for the small, cache-resident shapes of a recurrent network, where a
//! general GEMM spends more time packing its operands than multiplying them.
//!
//! Each output element has a fixed summation order, so it does not depend on the other rows.
//!
//! The `unsafe` block removes bounds checks from the innermost loop. It is sound because
//! [`Matmul::new`] checks that the last element of each operand lies inside its slice, and tiles
//! stay within the dimensions that were checked.

use polyseme_util::simd::{Arch, Simd, WithSimd};

use super::matrix::{LANES, View, ViewMut};

/// `output += left * right`.
pub fn add_matmul(output: ViewMut, left: View, right: View) {
    assert_eq!((left.row_count, left.column_count), (output.row_count, right.row_count));
    Arch::new().dispatch(Matmul::new(output, left, right));
}

/// Rows of `right` per panel. A panel of this depth fits in the L1 cache.
const PANEL_DEPTH: usize = 128;
const TILE_ROWS: usize = 6;

/// `output[row][column] += left[row][k] * right[k][column]`, summed over `k`.
struct Matmul<'a> {
    output: ViewMut<'a>,
    left: View<'a>,
    right: View<'a>,
}

impl<'a> Matmul<'a> {
    fn new(output: ViewMut<'a>, left: View<'a>, right: View<'a>) -> Self {
        assert!(output.column_count == right.column_count);
        assert!(output.column_count.is_multiple_of(LANES));
        if output.row_count > 0 && right.row_count > 0 {
            let (last_row, last_k) = (output.row_count - 1, right.row_count - 1);
            assert!(last_row * output.stride + output.column_count <= output.values.len());
            assert!(last_k * right.stride + right.column_count <= right.values.len());
            assert!(last_row * left.stride + last_k < left.values.len());
        }
        Self { output, left, right }
    }

    /// Computes as many panels of `VECTORS` SIMD vectors as fit from `column` on. Returns the first
    /// remaining column.
    #[inline(always)]
    fn compute_panels<S: Simd, const VECTORS: usize>(
        &mut self,
        simd: S,
        mut column: usize,
    ) -> usize {
        while column + VECTORS * S::F32_LANES <= self.output.column_count {
            for first_k in (0..self.right.row_count).step_by(PANEL_DEPTH) {
                let mut row = 0;
                while row < self.output.row_count {
                    let origin = (row, column, first_k);
                    row += match self.output.row_count - row {
                        1 => self.compute_tile::<S, 1, VECTORS>(simd, origin),
                        2 => self.compute_tile::<S, 2, VECTORS>(simd, origin),
                        3 => self.compute_tile::<S, 3, VECTORS>(simd, origin),
                        4 | 7 | 8 => self.compute_tile::<S, 4, VECTORS>(simd, origin),
                        5 => self.compute_tile::<S, 5, VECTORS>(simd, origin),
                        _ => self.compute_tile::<S, TILE_ROWS, VECTORS>(simd, origin),
                    };
                }
            }
            column += VECTORS * S::F32_LANES;
        }
        column
    }

    /// Accumulates one panel's products in registers, adds them to a tile of the output, and
    /// returns `ROWS`.
    #[inline(always)]
    fn compute_tile<S: Simd, const ROWS: usize, const VECTORS: usize>(
        &mut self,
        simd: S,
        (first_row, column, first_k): (usize, usize, usize),
    ) -> usize {
        let row_stride = self.left.stride;
        // SAFETY: see the module documentation. SIMD vectors are plain data, accessed unaligned.
        unsafe {
            let mut tile = [[simd.splat_f32s(0.0); VECTORS]; ROWS];
            for k in first_k..self.right.row_count.min(first_k + PANEL_DEPTH) {
                let right = self.right.values.as_ptr().add(k * self.right.stride + column);
                let right = right.cast::<[S::f32s; VECTORS]>().read_unaligned();
                let left = self.left.values.as_ptr().add(first_row * row_stride + k);
                for (row, sums) in tile.iter_mut().enumerate() {
                    let factor = simd.splat_f32s(*left.add(row * row_stride));
                    for vector in 0..VECTORS {
                        sums[vector] = simd.mul_add_e_f32s(factor, right[vector], sums[vector]);
                    }
                }
            }
            let (output, stride) = (self.output.values.as_mut_ptr(), self.output.stride);
            for (row, sums) in tile.iter().enumerate() {
                let output_row = output.add((first_row + row) * stride + column).cast::<S::f32s>();
                for (vector, &sum) in sums.iter().enumerate() {
                    let destination = output_row.add(vector);
                    destination.write_unaligned(simd.add_f32s(destination.read_unaligned(), sum));
                }
            }
        }
        ROWS
    }
}

impl WithSimd for Matmul<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let column = if S::REGISTER_COUNT >= 32 { self.compute_panels::<S, 4>(simd, 0) } else { 0 };
        let column = self.compute_panels::<S, 2>(simd, column);
        self.compute_panels::<S, 1>(simd, column);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::matrix::Matrix;

    #[test]
    fn matmul_matches_its_definition() {
        let mut rng = fastrand::Rng::with_seed(1);
        for (height, depth, width) in [(16, 16, 16), (32, 144, 112), (48, 272, 288)] {
            let (mut left, mut right) = (Matrix::zeros(height, depth), Matrix::zeros(depth, width));
            left.fill_uniform(1.0, &mut rng);
            right.fill_uniform(1.0, &mut rng);
            for row_count in 1..14 {
                let mut output = Matrix::zeros(row_count, width);
                add_matmul(output.view_mut(), left.block(0..row_count, 0..depth), right.view());
                add_matmul(output.view_mut(), left.block(0..row_count, 0..depth), right.view());
                for row in 0..row_count {
                    for (column, actual) in output.row(row).iter().enumerate() {
                        let terms = (0..depth).map(|k| left.row(row)[k] * right.row(k)[column]);
                        assert!((actual - 2.0 * terms.sum::<f32>()).abs() < 1e-3);
                    }
                }
            }
        }
    }
}
