//! The gradients of one batch with respect to the embedding tables and the encoder's outputs.
//!
//! Those of the dense matrices are never stored: the optimizer multiplies their factors, from
//! [`Encoder::get_gradient_factors`](super::Encoder::get_gradient_factors), as it needs them.

use polyseme_util::simd::{Simd, add_scaled};

use super::config::NetworkConfig;
use crate::math::Matrix;

/// The rows of an embedding table are updated in parallel, in chunks of this size.
pub const ROWS_PER_CHUNK: usize = 512;
/// A table's first rows, such as its query types, are expected in most queries. Their terms are
/// summed at once, which saves storing the vectors of queries that use no other row.
const SUMMED_ROW_COUNT: usize = 32;

pub struct Gradients {
    /// In the layout of the parameters.
    pub embeddings: Vec<SparseGradients>,
    /// Written by the heads' backward pass and read by the encoder's.
    pub encoder_outputs: Matrix,
}

impl Gradients {
    pub fn new(config: &NetworkConfig) -> Self {
        Self {
            embeddings: config.embedding_shapes().map(SparseGradients::new).collect(),
            encoder_outputs: Matrix::default(),
        }
    }

    pub fn clear(&mut self) {
        self.embeddings.iter_mut().for_each(SparseGradients::clear);
    }
}

/// One summand of a row's gradient: `scale` times a stored vector.
#[derive(Clone, Copy)]
struct Term {
    /// The row's offset in its chunk.
    offset: u32,
    vector: u32,
    scale: f32,
}

/// A vector that terms refer to. It is stored when the first of them needs that.
pub struct SharedVector<'a> {
    values: &'a [f32],
    stored_index: Option<u32>,
}

impl<'a> SharedVector<'a> {
    #[inline(always)]
    pub fn new(values: &'a [f32]) -> Self {
        Self { values, stored_index: None }
    }
}

/// An embedding table's gradient as unsummed terms, which many rows' vectors share.
pub struct SparseGradients {
    /// The sums of the first [`SUMMED_ROW_COUNT`] rows, then the stored vectors.
    vectors: Matrix,
    /// By chunk of rows.
    terms: Vec<Vec<Term>>,
    summed_row_count: usize,
}

impl SparseGradients {
    fn new((row_count, width): (usize, usize)) -> Self {
        let terms = vec![Vec::new(); row_count.div_ceil(ROWS_PER_CHUNK)];
        let summed_row_count = row_count.min(SUMMED_ROW_COUNT);
        let mut gradients = Self { vectors: Matrix::zeros(0, width), terms, summed_row_count };
        gradients.clear();
        gradients
    }

    fn clear(&mut self) {
        self.terms.iter_mut().for_each(Vec::clear);
        self.vectors.reset(self.summed_row_count, self.vectors.column_count());
        for row in 0..self.summed_row_count as u32 {
            self.terms[0].push(Term { offset: row, vector: row, scale: 1.0 });
        }
    }

    /// Adds `scale * vector` to the gradient of `row`.
    #[inline(always)]
    pub fn add_term<S: Simd>(&mut self, simd: S, row: u32, scale: f32, vector: &mut SharedVector) {
        if (row as usize) < self.summed_row_count {
            return add_scaled(simd, self.vectors.row_mut(row as usize), scale, vector.values);
        }
        let index =
            vector.stored_index.unwrap_or_else(|| self.vectors.push_row(vector.values) as u32);
        vector.stored_index = Some(index);
        let term = Term { offset: row % ROWS_PER_CHUNK as u32, vector: index, scale };
        self.terms[row as usize / ROWS_PER_CHUNK].push(term);
    }

    /// The row offset, scale and vector of each term of one chunk.
    #[inline(always)]
    pub fn iter_terms(&self, chunk: usize) -> impl Iterator<Item = (usize, f32, &[f32])> {
        let terms = self.terms[chunk].iter();
        terms.map(|term| (term.offset as usize, term.scale, self.vectors.row(term.vector as usize)))
    }
}
