//! The encoder: summed feature embeddings, a bidirectional LSTM, and a linear output projection.

use std::cmp::Reverse;
use std::ops::Range;

use polyseme_util::simd_fn;

use super::batch::Batch;
use super::config::{INPUT_EMBEDDINGS, PROJECTION, get_lstm_range};
use super::gradients::{Gradients, SharedVector};
use super::parameters::Parameters;
use crate::layers::dropout::{Dropout, apply_masks};
use crate::layers::embedding::EmbeddingTable;
use crate::layers::lstm::{self, Lstm};
use crate::math::{LANES, Matrix, PackedMatrix, QuantizedRows, add_quantized_matmul};

const PREFETCH_BATCH_SIZE: usize = 16;

/// The activations of one batch. Its matrices have a row per token, in the LSTM's packed order.
#[derive(Default)]
pub struct Encoder {
    /// The row of each token of the batch.
    pub token_rows: Vec<usize>,
    /// The projected states. Each head has its own range of columns.
    pub outputs: Matrix,
    /// The rows of each time step, per direction.
    time_steps: [Vec<Range<usize>>; 2],
    /// `(row, feature index)` of each input feature that dropout retained.
    active_features: Vec<(usize, u32)>,
    /// The offset of each row's dropout mask in the pool. Empty without dropout.
    mask_offsets: Vec<usize>,
    states: Matrix,
    state_gradients: Matrix,
    lstms: [Lstm; 2],
    /// After the backward pass, these are factors of the parameters' gradients.
    packed_states: PackedMatrix,
    packed_output_gradients: PackedMatrix,
    /// The input of a bias.
    packed_ones: PackedMatrix,
    buffer: QuantizedRows,
}

impl Encoder {
    fn pack_sentences(&mut self, batch: &Batch) {
        let mut sentences = batch.sentences.clone();
        sentences.sort_by_key(|tokens| Reverse(tokens.len()));
        self.token_rows.resize(batch.token_features.len(), 0);
        let (mut time_steps, mut row) = (Vec::new(), 0);
        for position in 0..sentences.first().map_or(0, Range::len) {
            let first_row = row;
            for tokens in sentences.iter().take_while(|tokens| position < tokens.len()) {
                self.token_rows[tokens.start + position] = row;
                row += 1;
            }
            time_steps.push(first_row..row);
        }
        self.time_steps = [time_steps.clone(), time_steps.into_iter().rev().collect()];
    }

    /// Computes the outputs of the first `head_count` heads.
    pub fn forward(
        &mut self,
        parameters: &Parameters,
        batch: &Batch,
        head_count: usize,
        mut dropout: Option<Dropout>,
    ) {
        let config = &parameters.config;
        self.pack_sentences(batch);
        let token_count = self.token_rows.len();
        self.states.reset(token_count, config.state_width());
        self.outputs.reset(token_count, config.get_head_column(head_count));
        if token_count == 0 {
            return;
        }
        self.active_features.clear();
        for (&row, features) in self.token_rows.iter().zip(batch.token_features.iter()) {
            self.active_features.extend(features.iter().map(|&feature| (row, feature)));
        }
        self.mask_offsets.clear();
        if let Some(Dropout { mask_pool, feature_probability, rng }) = &mut dropout {
            self.active_features.retain(|_| rng.f32() >= *feature_probability);
            let offset_count = mask_pool.len() - config.state_width();
            self.mask_offsets.resize_with(token_count, || rng.usize(..offset_count));
        }
        let mask_pool = dropout.map_or(&[][..], |dropout| dropout.mask_pool);

        let embeddings = &parameters.embeddings[INPUT_EMBEDDINGS];
        sum_embeddings(embeddings, &self.active_features, config.embedding_size, &mut self.states);
        apply_masks(&mut self.states, 0..config.embedding_size, &self.mask_offsets, mask_pool);
        for (direction, lstm) in self.lstms.iter_mut().enumerate() {
            let inputs = self.states.block(0..token_count, 0..config.embedding_size);
            let lstm_parameters = &parameters.dense[get_lstm_range(direction)];
            lstm.forward(lstm_parameters, inputs, &self.time_steps[direction]);
            let columns = config.lstm_columns(direction);
            for row in 0..token_count {
                self.states.row_mut(row)[columns.clone()].copy_from_slice(lstm.outputs.row(row));
            }
            apply_masks(&mut self.states, columns, &self.mask_offsets, mask_pool);
        }
        parameters.dense[PROJECTION].add_product(
            self.outputs.view_mut(),
            self.states.view(),
            &mut self.buffer,
        );
    }

    /// Backpropagates `gradients.encoder_outputs` to the input embeddings, and saves the factors
    /// of the dense parameters' gradients. `mask_pool` is that of the forward pass, whose batch must
    /// have a token.
    pub fn backward(
        &mut self,
        parameters: &Parameters,
        transposed_dense: &[PackedMatrix],
        mask_pool: &[f32],
        gradients: &mut Gradients,
    ) {
        let (config, token_count) = (&parameters.config, self.token_rows.len());
        let Self { states, state_gradients, mask_offsets, buffer, .. } = self;
        let output_gradients = gradients.encoder_outputs.view();
        self.packed_states.pack(states.view());
        self.packed_output_gradients.pack(output_gradients);
        let mut ones = Matrix::zeros(token_count, LANES);
        ones.values_mut().fill(1.0);
        self.packed_ones.pack(ones.view());

        state_gradients.reset(token_count, config.state_width());
        add_quantized_matmul(
            state_gradients.view_mut(),
            output_gradients,
            &transposed_dense[PROJECTION],
            buffer,
        );
        for (direction, lstm) in self.lstms.iter_mut().enumerate().rev() {
            let columns = config.lstm_columns(direction);
            apply_masks(state_gradients, columns.clone(), mask_offsets, mask_pool);
            for row in 0..token_count {
                lstm.outputs
                    .row_mut(row)
                    .copy_from_slice(&state_gradients.row(row)[columns.clone()]);
            }
            let input_gradients =
                state_gradients.block_mut(0..token_count, 0..config.embedding_size);
            lstm.backward(
                &transposed_dense[get_lstm_range(direction)],
                input_gradients,
                &self.time_steps[direction],
            );
        }
        apply_masks(state_gradients, 0..config.embedding_size, mask_offsets, mask_pool);
        let embedding_gradients = &mut gradients.embeddings[INPUT_EMBEDDINGS];
        for features in self.active_features.chunk_by(|left, right| left.0 == right.0) {
            let gradient = &state_gradients.row(features[0].0)[..config.embedding_size];
            let mut vector = SharedVector::new(gradient);
            for &(_, feature) in features {
                embedding_gradients.add_term(pulp::Scalar::new(), feature, 1.0, &mut vector);
            }
        }
    }

    /// The inputs of dense matrix `index` and the gradients of its outputs, each with a row per
    /// token. The inputs may have further columns.
    pub fn get_gradient_factors(&self, index: usize) -> (&PackedMatrix, &PackedMatrix) {
        let Some(direction) = (0..2).find(|&direction| get_lstm_range(direction).contains(&index))
        else {
            return (&self.packed_states, &self.packed_output_gradients);
        };
        let inputs = match index - get_lstm_range(direction).start {
            lstm::INPUT_WEIGHTS => &self.packed_states,
            lstm::RECURRENT_WEIGHTS => &self.lstms[direction].packed_previous_outputs,
            _ => &self.packed_ones,
        };
        (inputs, &self.lstms[direction].packed_gate_gradients)
    }
}

simd_fn! {
    /// Adds the embedding of each `(row, feature index)` to the first `width` columns of `states`.
    fn sum_embeddings<'a>(
        simd,
        embeddings: &'a EmbeddingTable,
        features: &'a [(usize, u32)],
        width: usize,
        states: &'a mut Matrix,
    ) -> () {
        for chunk in features.chunks(PREFETCH_BATCH_SIZE) {
            chunk.iter().for_each(|&(_, feature)| embeddings.prefetch_row(feature));
            for &(row, feature) in chunk {
                embeddings.add_row(simd, &mut states.row_mut(row)[..width], 1.0, feature);
            }
        }
    }
}
