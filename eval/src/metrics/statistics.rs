//! Per-sentence sufficient statistics, which are additive over a corpus.

/// Rows of equal width, one per translation. The sum of any rows can be given to
/// [`Metric::score`](crate::Metric::score).
#[derive(Clone, Debug, PartialEq)]
pub struct Statistics {
    width: usize,
    values: Vec<f64>,
}

impl Statistics {
    /// Creates an empty table with `width` columns.
    pub fn new(width: usize) -> Self {
        Self { width, values: Vec::new() }
    }

    pub fn len(&self) -> usize {
        self.values.len() / self.width
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    #[inline]
    pub fn row(&self, index: usize) -> &[f64] {
        &self.values[index * self.width..][..self.width]
    }

    pub fn rows(&self) -> std::slice::ChunksExact<'_, f64> {
        self.values.chunks_exact(self.width)
    }

    pub fn push(&mut self, row: &[f64]) {
        assert_eq!(row.len(), self.width, "the row length must equal the number of columns");
        self.values.extend_from_slice(row);
    }

    /// The sum of all rows.
    pub fn total(&self) -> Vec<f64> {
        let mut total = vec![0.0; self.width];
        for row in self.rows() {
            total.iter_mut().zip(row).for_each(|(sum, value)| *sum += value);
        }
        total
    }
}
