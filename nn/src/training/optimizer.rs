//! One optimizer step: Adam for the dense matrices, and Adagrad for the embedding tables.
//!
//! The parameters are divided among the threads, and each sums its gradients over a step's batches
//! in a fixed order. So the result does not depend on the thread count.

use rayon::prelude::*;

use super::adagrad::Adagrad;
use super::adam::{Adam, compute_step_size, pack_transpose};
use crate::math::PackedMatrix;
use crate::model::{Encoder, Gradients, INPUT_EMBEDDINGS, Parameters};

const ADAM_LEARNING_RATE: f32 = 0.005;
/// The learning rate and the initial accumulator.
const INPUT_ADAGRAD: (f32, f32) = (0.12, 0.01);
const HEAD_ADAGRAD: (f32, f32) = (0.06, 1.0);

pub struct Optimizer {
    /// The transposes of the dense matrices, updated in each step for the backward pass.
    pub transposed_dense: Vec<PackedMatrix>,
    dense: Vec<Adam>,
    embeddings: Vec<Adagrad>,
    step_count: i32,
}

impl Optimizer {
    /// Also switches `parameters` to quantized matrix products.
    pub fn new(parameters: &mut Parameters) -> Self {
        let Parameters { config, dense, .. } = parameters;
        dense.iter_mut().for_each(|weights| weights.pack());
        let create_adagrad = |(index, (row_count, _))| {
            let (learning_rate, initial_accumulator) =
                if index == INPUT_EMBEDDINGS { INPUT_ADAGRAD } else { HEAD_ADAGRAD };
            Adagrad::new(row_count, learning_rate, initial_accumulator)
        };
        Self {
            transposed_dense: dense
                .iter_mut()
                .map(|weights| pack_transpose(&mut weights.matrix))
                .collect(),
            dense: dense.iter().map(|weights| Adam::new(&weights.matrix)).collect(),
            embeddings: config.embedding_shapes().enumerate().map(create_adagrad).collect(),
            step_count: 0,
        }
    }

    /// Updates `parameters` with the summed gradients of `batches`, after their backward passes.
    pub fn step(
        &mut self,
        parameters: &mut Parameters,
        batches: &[(Encoder, Gradients)],
        learning_rate_scale: f32,
    ) {
        self.step_count += 1;
        let step_size =
            compute_step_size(ADAM_LEARNING_RATE * learning_rate_scale, self.step_count);
        let dense = (&mut self.dense, &mut parameters.dense, &mut self.transposed_dense);
        let update_dense = || {
            dense.into_par_iter().with_max_len(1).enumerate().for_each(
                |(index, (adam, weights, transposed))| {
                    let factors =
                        batches.iter().map(|(encoder, _)| encoder.get_gradient_factors(index));
                    adam.step(weights, transposed, &Vec::from_iter(factors), step_size);
                },
            )
        };
        let embeddings = (&mut self.embeddings, &mut parameters.embeddings);
        let update_embeddings = || {
            embeddings.into_par_iter().with_max_len(1).enumerate().for_each(
                |(index, (adagrad, table))| {
                    let gradients =
                        batches.iter().map(|(_, gradients)| &gradients.embeddings[index]);
                    adagrad.step(
                        table.matrix_mut(),
                        &Vec::from_iter(gradients),
                        learning_rate_scale,
                    );
                },
            )
        };
        rayon::join(update_embeddings, update_dense);
    }
}
