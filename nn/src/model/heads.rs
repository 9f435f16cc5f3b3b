//! The output heads, from encoder outputs to context logits, and the cross-entropy gradient.

use polyseme_util::simd::{Simd, add_scaled};
use polyseme_util::{simd_fn, unnormalized_softmax};

use super::batch::{Batch, Query, QuerySpan};
use super::config::{NetworkConfig, get_head_table_index};
use super::encoder::Encoder;
use super::gradients::{Gradients, SharedVector};
use super::parameters::Parameters;
use crate::layers::embedding::EmbeddingTable;
use crate::math::{Matrix, tanh};

/// Backpropagation skips classes whose logit gradient has an absolute value at or below this.
const GRADIENT_THRESHOLD: f32 = 0.0005;
/// Context embeddings are multiplied by this. They share a table and an optimizer with the class
/// embeddings, and their gradients are smaller.
const CONTEXT_SCALE: f32 = 4.0;
/// In class embeddings.
const PREFETCH_DISTANCE: usize = 12;
/// A table of this size stays in the CPU cache, and needs no prefetching.
const MAX_CACHED_ROW_COUNT: usize = 256;

/// Returns the context-dependent term of each class's logit.
pub fn forward(parameters: &Parameters, batch: &Batch, encoder: &Encoder) -> Vec<f32> {
    run_heads(parameters, batch, encoder, None)
}

/// Runs the forward pass and, query by query, accumulates the gradients of the batch's
/// cross-entropy with respect to the head embeddings and the encoder outputs.
pub fn backward(
    parameters: &Parameters,
    batch: &Batch,
    encoder: &Encoder,
    gradients: &mut Gradients,
) {
    gradients.encoder_outputs.reset(encoder.outputs.row_count(), encoder.outputs.column_count());
    run_heads(parameters, batch, encoder, Some(gradients));
}

simd_fn! {
    fn run_heads<'a>(
        simd,
        parameters: &'a Parameters,
        batch: &'a Batch,
        encoder: &'a Encoder,
        gradients: Option<&'a mut Gradients>,
    ) -> Vec<f32> {
        let (config, mut gradients) = (&parameters.config, gradients);
        let mut logits = vec![0.0; batch.log_priors.len()];
        let mut buffer = Matrix::zeros(1, 2 * config.projection_width());
        for query in &batch.queries {
            let Some(span) = query.span.filter(|_| !query.groups.is_empty()) else { continue };
            let embeddings = &parameters.embeddings[get_head_table_index(span.head)];
            let width = config.heads[span.head].width;
            let (vector, vector_gradient) = buffer.row_mut(0)[..2 * width].split_at_mut(width);
            vector.fill(0.0);
            embeddings.add_row(simd, vector, 1.0, span.type_embedding_index);
            for (row, column) in locate_query_inputs(config, encoder, span) {
                add_scaled(simd, vector, 1.0, &encoder.outputs.row(row)[column..][..width]);
            }
            activate_query(simd, embeddings, batch.get_context(query), vector);

            let indices = batch.class_embedding_indices.items();
            let is_cached = config.heads[span.head].embedding_count <= MAX_CACHED_ROW_COUNT;
            for class in batch.get_classes(query) {
                for position in batch.class_embedding_indices.range(class) {
                    if let Some(&upcoming) = indices.get(position + PREFETCH_DISTANCE).filter(|_| !is_cached) {
                        embeddings.prefetch_row(upcoming);
                    }
                    logits[class] += embeddings.multiply_row(simd, vector, indices[position]);
                }
            }
            if let Some(gradients) = &mut gradients {
                let activations = QueryActivations { query, span, vector, logits: &mut logits };
                backpropagate_query(simd, parameters, (batch, encoder), activations, vector_gradient, gradients);
            }
        }
        logits
    }
}

/// Adds the `context` embeddings to a query's other inputs, and applies the activation function.
#[inline(always)]
pub(super) fn activate_query<S: Simd>(
    simd: S,
    embeddings: &EmbeddingTable,
    context: &[u32],
    vector: &mut [f32],
) {
    for &index in context {
        embeddings.add_row(simd, vector, CONTEXT_SCALE, index);
    }
    for value in vector {
        *value = tanh(*value);
    }
}

/// The result of one query's forward pass.
struct QueryActivations<'a> {
    query: &'a Query,
    span: QuerySpan,
    vector: &'a [f32],
    /// Of the whole batch. The query's are overwritten with their gradients.
    logits: &'a mut [f32],
}

#[inline(always)]
fn backpropagate_query<S: Simd>(
    simd: S,
    parameters: &Parameters,
    (batch, encoder): (&Batch, &Encoder),
    QueryActivations { query, span, vector, logits }: QueryActivations,
    vector_gradient: &mut [f32],
    gradients: &mut Gradients,
) {
    for group in &batch.groups[query.groups.clone()] {
        compute_logit_gradients(
            &mut logits[group.classes.clone()],
            &batch.log_priors[group.classes.clone()],
            &batch.target_weights[group.classes.clone()],
        );
    }
    let embeddings = &parameters.embeddings[get_head_table_index(span.head)];
    let embedding_gradients = &mut gradients.embeddings[get_head_table_index(span.head)];
    let mut shared_vector = SharedVector::new(vector);
    vector_gradient.fill(0.0);
    for class in batch.get_classes(query) {
        if logits[class].abs() > GRADIENT_THRESHOLD {
            for &index in &batch.class_embedding_indices[class] {
                embeddings.add_row(simd, vector_gradient, logits[class], index);
                embedding_gradients.add_term(simd, index, logits[class], &mut shared_vector);
            }
        }
    }
    for (gradient, &value) in vector_gradient.iter_mut().zip(vector) {
        *gradient *= 1.0 - value * value;
    }
    let mut shared_gradient = SharedVector::new(vector_gradient);
    embedding_gradients.add_term(simd, span.type_embedding_index, 1.0, &mut shared_gradient);
    for &index in batch.get_context(query) {
        embedding_gradients.add_term(simd, index, CONTEXT_SCALE, &mut shared_gradient);
    }
    for (row, column) in locate_query_inputs(&parameters.config, encoder, span) {
        let output_gradient = &mut gradients.encoder_outputs.row_mut(row)[column..][..vector.len()];
        add_scaled(simd, output_gradient, 1.0, vector_gradient);
    }
}

/// The `(row, first column)` of each slice of the encoder outputs that is summed into a query.
#[inline(always)]
fn locate_query_inputs(
    config: &NetworkConfig,
    encoder: &Encoder,
    span: QuerySpan,
) -> impl Iterator<Item = (usize, usize)> {
    let (column, head) = (config.get_head_column(span.head), config.heads[span.head]);
    let first = (encoder.token_rows[span.first], column);
    let last = (encoder.token_rows[span.last], column + head.width);
    [first, last].into_iter().take(1 + usize::from(head.uses_last_token))
}

/// Replaces one group's context logits by the gradient of its cross-entropy with respect to them.
#[inline(always)]
fn compute_logit_gradients(logits: &mut [f32], log_priors: &[f32], target_weights: &[f32]) {
    logits.iter_mut().zip(log_priors).for_each(|(logit, log_prior)| *logit += log_prior);
    let normalizer = unnormalized_softmax(logits, f32::NEG_INFINITY);
    let scale = target_weights.iter().sum::<f32>() / normalizer;
    for (value, target_weight) in logits.iter_mut().zip(target_weights) {
        *value = *value * scale - target_weight;
    }
}
