//! A dense `f32` matrix with one row per example or token.

use candle_core::{Device, Tensor};

/// Row-major storage.
#[derive(Clone, Debug, PartialEq)]
pub struct Matrix {
    values: Vec<f32>,
    width: usize,
}

impl Matrix {
    /// Panics unless `width` is positive and divides `values.len()`.
    pub fn new(values: Vec<f32>, width: usize) -> Self {
        assert!(
            width > 0 && values.len().is_multiple_of(width),
            "the value count must be a multiple of width"
        );
        Self { values, width }
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn row_count(&self) -> usize {
        self.values.len() / self.width
    }

    pub fn values(&self) -> &[f32] {
        &self.values
    }

    #[inline]
    pub fn row(&self, row_index: usize) -> &[f32] {
        &self.values[row_index * self.width..][..self.width]
    }

    pub fn rows(&self) -> std::slice::ChunksExact<'_, f32> {
        self.values.chunks_exact(self.width)
    }

    #[inline]
    pub(crate) fn row_mut(&mut self, row_index: usize) -> &mut [f32] {
        &mut self.values[row_index * self.width..][..self.width]
    }

    pub(crate) fn rows_mut(&mut self) -> std::slice::ChunksExactMut<'_, f32> {
        self.values.chunks_exact_mut(self.width)
    }

    pub(crate) fn push_row(&mut self, row: &[f32]) {
        self.values.extend_from_slice(row);
    }

    pub(crate) fn select_rows(&self, rows: impl IntoIterator<Item = usize>) -> Self {
        let rows: Vec<&[f32]> = rows.into_iter().map(|row| self.row(row)).collect();
        Self::new(rows.concat(), self.width)
    }

    /// The mean of each column over the given rows.
    pub(crate) fn compute_column_means(
        &self,
        rows: impl ExactSizeIterator<Item = usize>,
    ) -> Vec<f32> {
        let row_count = rows.len().max(1) as f64;
        let mut sums = vec![0.0; self.width];
        for row in rows {
            sums.iter_mut().zip(self.row(row)).for_each(|(sum, &value)| *sum += f64::from(value));
        }
        sums.iter().map(|sum| (sum / row_count) as f32).collect()
    }

    pub(crate) fn subtract_row(&mut self, offsets: &[f32]) {
        for row in self.rows_mut() {
            row.iter_mut().zip(offsets).for_each(|(value, offsets)| *value -= offsets);
        }
    }

    pub(crate) fn from_tensor(tensor: &Tensor) -> candle_core::Result<Self> {
        Ok(Self::new(tensor.flatten_all()?.to_vec1()?, tensor.dims2()?.1))
    }

    pub(crate) fn into_tensor(self) -> candle_core::Result<Tensor> {
        let shape = (self.row_count(), self.width);
        Tensor::from_vec(self.values, shape, &Device::Cpu)
    }
}
