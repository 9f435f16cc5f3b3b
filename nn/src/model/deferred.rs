//! Queries that are made after a batch was encoded, because their context is not known before.

use polyseme_util::simd_fn;

use super::config::{NetworkConfig, get_head_table_index};
use super::encoder::Encoder;
use super::heads::activate_query;
use super::network::Network;
use crate::layers::embedding::EmbeddingTable;
use crate::math::Matrix;

/// The number of context embeddings of a [`DeferredQuery`].
const DEFERRED_CONTEXT_SIZE: usize = 3;
/// In queries.
const PREFETCH_DISTANCE: usize = 2;

/// The encoder's outputs for one head that reads a single token, with a row per token of a batch.
pub struct DeferredHead {
    head: usize,
    projections: Matrix,
}

/// A query on one token, as `Batch::add_query` and `Batch::add_context` would add it.
#[derive(Clone, Copy, PartialEq)]
pub struct DeferredQuery {
    pub token: u32,
    pub type_embedding_index: u32,
    pub context: [u32; DEFERRED_CONTEXT_SIZE],
}

impl DeferredHead {
    pub(super) fn new(config: &NetworkConfig, encoder: &Encoder, head: usize) -> Self {
        let (column, width) = (config.get_head_column(head), config.heads[head].width);
        let mut projections = Matrix::zeros(0, width);
        for &row in &encoder.token_rows {
            projections.push_row(&encoder.outputs.row(row)[column..][..width]);
        }
        Self { head, projections }
    }
}

impl Network {
    /// For each query and class embedding, the context term of the logit, calibrated as `task`.
    /// Consecutive equal queries are computed once.
    pub fn compute_deferred_logits(
        &self,
        head: &DeferredHead,
        task: usize,
        queries: &[(DeferredQuery, u32)],
    ) -> Vec<f32> {
        let embeddings = &self.parameters.embeddings[get_head_table_index(head.head)];
        compute_logits(embeddings, &head.projections, self.logit_scales[task], queries)
    }
}

simd_fn! {
    fn compute_logits<'a>(
        simd,
        embeddings: &'a EmbeddingTable,
        projections: &'a Matrix,
        logit_scale: f32,
        queries: &'a [(DeferredQuery, u32)],
    ) -> Vec<f32> {
        let mut buffer = Matrix::zeros(1, projections.column_count());
        let (vector, mut logits) = (buffer.row_mut(0), Vec::with_capacity(queries.len()));
        for (index, (query, class)) in queries.iter().enumerate() {
            if let Some((upcoming, class)) = queries.get(index + PREFETCH_DISTANCE) {
                upcoming.context.iter().chain([class]).for_each(|&row| embeddings.prefetch_row(row));
            }
            if index == 0 || queries[index - 1].0 != *query {
                vector.copy_from_slice(projections.row(query.token as usize));
                embeddings.add_row(simd, vector, 1.0, query.type_embedding_index);
                activate_query(simd, embeddings, &query.context, vector);
            }
            logits.push(logit_scale * embeddings.multiply_row(simd, vector, *class));
        }
        logits
    }
}
