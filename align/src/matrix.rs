//! Matrices whose rows are padded to whole vectors.
//!
//! The arithmetic has a fixed lane count and order, so every instruction set gives the same bits.
//! It is inlined into callers that run under `vectorized`, which selects the instruction set.

use std::array::from_fn;

use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut};

pub const LANES: usize = 16;

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Lanes(pub [f32; LANES]);

impl Lanes {
    #[inline(always)]
    pub fn from_fn(operation: impl Fn(usize) -> f32) -> Self {
        // Without this barrier the compiler vectorises across blocks, with slow gathers.
        std::hint::black_box(());
        Self(from_fn(operation))
    }

    #[inline(always)]
    pub fn map(self, operation: impl Fn(f32) -> f32) -> Self {
        Self::from_fn(|lane| operation(self.0[lane]))
    }

    #[inline(always)]
    pub fn zip(self, other: Self, operation: impl Fn(f32, f32) -> f32) -> Self {
        Self::from_fn(|lane| operation(self.0[lane], other.0[lane]))
    }
}

#[derive(Default)]
pub struct PaddedMatrix {
    blocks: Vec<Lanes>,
    /// Blocks per row.
    width: usize,
}

impl PaddedMatrix {
    /// Resizes and zeroes the matrix. Each row has at least one column of padding.
    #[inline(always)]
    pub fn reset(&mut self, rows: usize, columns: usize) {
        self.width = columns / LANES + 1;
        self.blocks.clear();
        self.blocks.resize(rows * self.width, Lanes::default());
    }

    #[inline(always)]
    pub fn blocks(&self, row: usize) -> &[Lanes] {
        &self.blocks[row * self.width..][..self.width]
    }

    #[inline(always)]
    pub fn blocks_mut(&mut self, row: usize) -> &mut [Lanes] {
        &mut self.blocks[row * self.width..][..self.width]
    }

    #[inline(always)]
    pub fn adjacent_rows_mut(&mut self, row: usize) -> (&mut [Lanes], &mut [Lanes]) {
        self.blocks[row * self.width..][..2 * self.width].split_at_mut(self.width)
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[f32] {
        cast_slice(self.blocks(row))
    }

    #[inline(always)]
    pub fn row_mut(&mut self, row: usize) -> &mut [f32] {
        cast_slice_mut(self.blocks_mut(row))
    }

    /// Sets `self` to the transpose of the first `rows` and `columns` of `other`.
    #[inline(always)]
    pub fn transpose(&mut self, other: &Self, rows: usize, columns: usize) {
        self.reset(columns, rows);
        let (stride, other_stride) = (self.width * LANES, other.width * LANES);
        let cells: &mut [f32] = cast_slice_mut(&mut self.blocks);
        let source: &[f32] = cast_slice(&other.blocks[..rows * other.width]);
        // Four rows at a time, so that each store is a small vector.
        for (group, source) in source.chunks_exact(4 * other_stride).enumerate() {
            let rows_of_group: [&[f32]; 4] =
                from_fn(|row| &source[row * other_stride..][..columns]);
            for column in 0..columns {
                let values: [f32; 4] = from_fn(|row| rows_of_group[row][column]);
                cells[column * stride + 4 * group..][..4].copy_from_slice(&values);
            }
        }
        for row in rows / 4 * 4..rows {
            for (column, &value) in other.row(row)[..columns].iter().enumerate() {
                cells[column * stride + row] = value;
            }
        }
    }

    /// Sets `output` to the weighted sum of the first `weights.len()` rows.
    #[inline(always)]
    pub fn sum_weighted_rows(&self, weights: &[f32], output: &mut [Lanes]) {
        for (strip, output) in output.chunks_mut(4).enumerate() {
            match output.len() {
                1 => self.sum_weighted_strip::<1>(4 * strip, weights, output),
                2 => self.sum_weighted_strip::<2>(4 * strip, weights, output),
                3 => self.sum_weighted_strip::<3>(4 * strip, weights, output),
                _ => self.sum_weighted_strip::<4>(4 * strip, weights, output),
            }
        }
    }

    /// The weighted sum over `N` blocks of each row, few enough to accumulate in registers.
    #[inline(always)]
    fn sum_weighted_strip<const N: usize>(
        &self,
        first: usize,
        weights: &[f32],
        output: &mut [Lanes],
    ) {
        let mut sums = [Lanes::default(); N];
        let (mut rest, width) = (&self.blocks[..], self.width);
        for &weight in weights {
            let row;
            (row, rest) = rest.split_at(width);
            for (sum, &block) in sums.iter_mut().zip(&row[first..first + N]) {
                *sum = sum.zip(block, |sum, cell| sum + weight * cell);
            }
        }
        output.copy_from_slice(&sums);
    }
}

#[inline(always)]
pub fn sum(row: &[Lanes]) -> f32 {
    let mut total = Lanes::default();
    for &block in row {
        total = total.zip(block, |total, cell| total + cell);
    }
    let half: [f32; 8] = from_fn(|lane| total.0[lane] + total.0[lane + 8]);
    let quarter: [f32; 4] = from_fn(|lane| half[lane] + half[lane + 4]);
    (quarter[0] + quarter[2]) + (quarter[1] + quarter[3])
}

/// Multiplies a row by `factor`. Negligible cells become zero, as subnormal numbers are slow.
#[inline(always)]
pub fn scale(row: &mut [Lanes], factor: f32) {
    for block in row {
        *block = block.map(|cell| if cell * factor > 1e-15 { cell * factor } else { 0.0 });
    }
}

/// Replaces each cell of `row` with `operation` of it and the matching cell of `other`.
#[inline(always)]
pub fn update(row: &mut [Lanes], other: &[Lanes], operation: impl Fn(f32, f32) -> f32) {
    for (block, &other) in row.iter_mut().zip(other) {
        *block = block.zip(other, &operation);
    }
}
