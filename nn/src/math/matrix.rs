//! Row-major `f32` matrices whose rows are aligned to cache lines.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use polyseme_storage::Result;
use polyseme_storage::model_file::{ModelFile, ModelFileWriter, Section};

/// Elements per cache line. Every column count is a multiple of it, so rows are whole SIMD vectors.
pub const LANES: usize = 16;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct CacheLine([f32; LANES]);

#[derive(Default)]
pub struct Matrix {
    owned: Vec<CacheLine>,
    /// Replaces `owned` in a matrix read from a model file. Such a matrix is read-only.
    mapped: Option<Section<CacheLine>>,
    row_count: usize,
    column_count: usize,
    stride: usize,
}

/// Pads wide rows to an odd number of cache lines, so that a column does not map to one cache set.
fn compute_stride(column_count: usize) -> usize {
    assert!(column_count.is_multiple_of(LANES));
    if column_count > 256 { column_count | LANES } else { column_count }
}

impl Matrix {
    pub fn zeros(row_count: usize, column_count: usize) -> Self {
        let mut matrix = Self::default();
        matrix.reset(row_count, column_count);
        matrix
    }

    /// Resizes the matrix and fills it with zeros, reusing its allocation.
    pub fn reset(&mut self, row_count: usize, column_count: usize) {
        (self.row_count, self.column_count) = (row_count, column_count);
        self.stride = compute_stride(column_count);
        self.owned.clear();
        self.owned.resize(row_count * self.stride / LANES, CacheLine::zeroed());
    }

    /// Samples every element uniformly from `-bound..bound`.
    pub fn fill_uniform(&mut self, bound: f32, rng: &mut fastrand::Rng) {
        self.values_mut().fill_with(|| bound * (2.0 * rng.f32() - 1.0));
    }

    #[inline]
    pub fn push_zero_row(&mut self) {
        self.row_count += 1;
        self.owned.resize(self.row_count * self.stride / LANES, CacheLine::zeroed());
    }

    /// Returns the new row's index.
    #[inline(always)]
    pub fn push_row(&mut self, values: &[f32]) -> usize {
        assert_eq!(values.len(), self.column_count);
        self.owned.extend(values.as_chunks().0.iter().map(|&line| CacheLine(line)));
        // This adds the row's padding, if any.
        self.push_zero_row();
        self.row_count - 1
    }

    pub fn row_count(&self) -> usize {
        self.row_count
    }

    pub fn column_count(&self) -> usize {
        self.column_count
    }

    pub fn stride(&self) -> usize {
        self.stride
    }

    /// All elements in row-major order, including each row's padding.
    #[inline(always)]
    pub fn values(&self) -> &[f32] {
        bytemuck::cast_slice(self.mapped.as_deref().unwrap_or(&self.owned))
    }

    #[inline(always)]
    pub fn values_mut(&mut self) -> &mut [f32] {
        bytemuck::cast_slice_mut(&mut self.owned)
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[f32] {
        &self.values()[row * self.stride..][..self.column_count]
    }

    #[inline(always)]
    pub fn row_mut(&mut self, row: usize) -> &mut [f32] {
        let (start, column_count) = (row * self.stride, self.column_count);
        &mut self.values_mut()[start..][..column_count]
    }

    pub fn view(&self) -> View<'_> {
        self.block(0..self.row_count, 0..self.column_count)
    }

    pub fn view_mut(&mut self) -> ViewMut<'_> {
        self.block_mut(0..self.row_count, 0..self.column_count)
    }

    pub fn block(&self, rows: Range<usize>, columns: Range<usize>) -> View<'_> {
        let values = &self.values()[rows.start * self.stride + columns.start..];
        Block { values, row_count: rows.len(), column_count: columns.len(), stride: self.stride }
    }

    pub fn block_mut(&mut self, rows: Range<usize>, columns: Range<usize>) -> ViewMut<'_> {
        let stride = self.stride;
        let values = &mut self.values_mut()[rows.start * stride + columns.start..];
        Block { values, row_count: rows.len(), column_count: columns.len(), stride }
    }

    /// Consecutive blocks of [`LANES`] rows; the last may have fewer.
    pub fn iter_row_blocks_mut(&mut self) -> impl Iterator<Item = ViewMut<'_>> {
        let (column_count, stride) = (self.column_count, self.stride);
        let blocks = self.values_mut().chunks_mut(LANES * stride);
        blocks.map(move |values| Block {
            row_count: values.len() / stride,
            values,
            column_count,
            stride,
        })
    }

    pub fn write(&self, writer: &mut ModelFileWriter, section_name: &str) -> Result<()> {
        writer.write_section(section_name, self.values())
    }

    pub fn read(
        model_file: &ModelFile,
        section_name: &str,
        (row_count, column_count): (usize, usize),
    ) -> Result<Self> {
        let section = model_file.read_section::<CacheLine>(section_name)?;
        let (stride, value_count) = (compute_stride(column_count), section.len() * LANES);
        if row_count.checked_mul(stride) != Some(value_count) {
            return Err(model_file.corrupted(format!(
                "section `{section_name}` has {value_count} values, expected {row_count} rows of {stride}"
            )));
        }
        Ok(Self { owned: Vec::new(), mapped: Some(section), row_count, column_count, stride })
    }
}

/// A submatrix.
#[derive(Clone, Copy)]
pub struct Block<Values> {
    pub(super) values: Values,
    pub(super) row_count: usize,
    pub(super) column_count: usize,
    pub(super) stride: usize,
}

pub type View<'a> = Block<&'a [f32]>;
pub type ViewMut<'a> = Block<&'a mut [f32]>;

impl<Values> Block<Values> {
    pub fn row_count(&self) -> usize {
        self.row_count
    }

    pub fn column_count(&self) -> usize {
        self.column_count
    }
}

impl<'a> View<'a> {
    #[inline(always)]
    pub fn row(&self, row: usize) -> &'a [f32] {
        &self.values[row * self.stride..][..self.column_count]
    }
}

impl ViewMut<'_> {
    #[inline(always)]
    pub fn row_mut(&mut self, row: usize) -> &mut [f32] {
        &mut self.values[row * self.stride..][..self.column_count]
    }

    pub fn as_view(&self) -> View<'_> {
        Block {
            values: self.values,
            row_count: self.row_count,
            column_count: self.column_count,
            stride: self.stride,
        }
    }
}
