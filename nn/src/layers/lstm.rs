//! One direction of one LSTM layer, over a batch of sequences.
//!
//! Rows are ordered as in PyTorch's `PackedSequence`: by time step, then by decreasing sequence
//! length. A time step is a range of rows, and a sequence has the same offset in each range.

use std::ops::Range;

use polyseme_util::simd::vectorized;

use super::dense::DenseWeights;
use crate::math::{
    Matrix, PackedMatrix, QuantizedRows, View, ViewMut, add_assign, add_quantized_matmul, sigmoid,
    tanh,
};

pub const PARAMETER_COUNT: usize = 3;
pub const INPUT_WEIGHTS: usize = 0;
pub const RECURRENT_WEIGHTS: usize = 1;
const BIAS: usize = 2;

/// The shapes of the parameters. Their columns are the input, forget and output gates, then the
/// candidate cell state.
pub fn compute_shapes(input_size: usize, hidden_size: usize) -> [(usize, usize); PARAMETER_COUNT] {
    [input_size, hidden_size, 1].map(|row_count| (row_count, 4 * hidden_size))
}

pub fn initialize_parameters(parameters: &mut [Matrix], rng: &mut fastrand::Rng) {
    for weights in &mut parameters[..BIAS] {
        weights.fill_uniform((1.5 / weights.row_count() as f32).sqrt(), rng);
    }
}

/// The activations of a forward pass, saved for the backward pass. Each has a row per token.
#[derive(Default)]
pub struct Lstm {
    /// The hidden states.
    pub outputs: Matrix,
    gates: Matrix,
    cells: Matrix,
    previous_outputs: Matrix,
    previous_cells: Matrix,
    previous_output_gradients: Matrix,
    previous_cell_gradients: Matrix,
    /// After the backward pass, these are factors of the parameters' gradients.
    pub packed_previous_outputs: PackedMatrix,
    pub packed_gate_gradients: PackedMatrix,
    buffer: QuantizedRows,
}

impl Lstm {
    /// Processes the rows of `inputs` in the order of `time_steps`.
    pub fn forward(
        &mut self,
        parameters: &[DenseWeights],
        inputs: View,
        time_steps: &[Range<usize>],
    ) {
        let token_count = time_steps.iter().map(Range::len).sum();
        let hidden_size = parameters[RECURRENT_WEIGHTS].matrix.row_count();
        self.gates.reset(token_count, 4 * hidden_size);
        let Self { outputs, cells, previous_outputs, previous_cells, .. } = self;
        for matrix in [outputs, cells, previous_outputs, previous_cells] {
            matrix.reset(token_count, hidden_size);
        }
        for row in 0..token_count {
            self.gates.row_mut(row).copy_from_slice(parameters[BIAS].matrix.row(0));
        }
        parameters[INPUT_WEIGHTS].add_product(self.gates.view_mut(), inputs, &mut self.buffer);
        let mut previous_rows = 0..0;
        for rows in time_steps {
            for (row, previous_row) in rows.clone().zip(previous_rows) {
                self.previous_outputs.row_mut(row).copy_from_slice(self.outputs.row(previous_row));
                self.previous_cells.row_mut(row).copy_from_slice(self.cells.row(previous_row));
            }
            parameters[RECURRENT_WEIGHTS].add_product(
                self.gates.block_mut(rows.clone(), 0..4 * hidden_size),
                self.previous_outputs.block(rows.clone(), 0..hidden_size),
                &mut self.buffer,
            );
            vectorized(
                #[inline(always)]
                || {
                    for row in rows.clone() {
                        self.forward_cell(row);
                    }
                },
            );
            previous_rows = rows.clone();
        }
    }

    /// Applies the activation functions to one token's gates, and computes its cell and output.
    #[inline(always)]
    fn forward_cell(&mut self, row: usize) {
        let size = self.cells.column_count();
        let (gates, candidate) = self.gates.row_mut(row).split_at_mut(3 * size);
        for gate in gates.iter_mut() {
            *gate = sigmoid(*gate);
        }
        let (input_gate, forget_gate, output_gate) =
            (&gates[..size], &gates[size..][..size], &gates[2 * size..][..size]);
        let candidate = &mut candidate[..size];
        let previous_cell = &self.previous_cells.row(row)[..size];
        let cell = &mut self.cells.row_mut(row)[..size];
        let output = &mut self.outputs.row_mut(row)[..size];
        for unit in 0..size {
            candidate[unit] = tanh(candidate[unit]);
            cell[unit] =
                forget_gate[unit] * previous_cell[unit] + input_gate[unit] * candidate[unit];
        }
        for unit in 0..size {
            output[unit] = output_gate[unit] * tanh(cell[unit]);
        }
    }

    /// Accumulates `input_gradients`. The caller must first overwrite
    /// `self.outputs` with the gradients of the outputs.
    pub fn backward(
        &mut self,
        transposed_parameters: &[PackedMatrix],
        input_gradients: ViewMut,
        time_steps: &[Range<usize>],
    ) {
        let (token_count, hidden_size) = (self.cells.row_count(), self.cells.column_count());
        self.previous_output_gradients.reset(token_count, hidden_size);
        self.previous_cell_gradients.reset(token_count, hidden_size);
        let mut next_rows = 0..0;
        for rows in time_steps.iter().rev() {
            vectorized(
                #[inline(always)]
                || {
                    for row in rows.clone() {
                        self.backward_cell(row, next_rows.next());
                    }
                },
            );
            add_quantized_matmul(
                self.previous_output_gradients.block_mut(rows.clone(), 0..hidden_size),
                self.gates.block(rows.clone(), 0..4 * hidden_size),
                &transposed_parameters[RECURRENT_WEIGHTS],
                &mut self.buffer,
            );
            next_rows = rows.clone();
        }
        let gate_gradients = self.gates.view();
        self.packed_gate_gradients.pack(gate_gradients);
        self.packed_previous_outputs.pack(self.previous_outputs.view());
        add_quantized_matmul(
            input_gradients,
            gate_gradients,
            &transposed_parameters[INPUT_WEIGHTS],
            &mut self.buffer,
        );
    }

    /// Overwrites one token's gates with the gradients of their pre-activations. `next_row` is the
    /// same sequence's row at the next time step.
    #[inline(always)]
    fn backward_cell(&mut self, row: usize, next_row: Option<usize>) {
        let (size, stride) = (self.cells.column_count(), self.cells.stride());
        if let Some(next_row) = next_row {
            add_assign(self.outputs.row_mut(row), self.previous_output_gradients.row(next_row));
            let next_range = next_row * stride..next_row * stride + size;
            self.previous_cell_gradients.values_mut().copy_within(next_range, row * stride);
        }
        let (input_gate, remainder) = self.gates.row_mut(row).split_at_mut(size);
        let (forget_gate, remainder) = remainder.split_at_mut(size);
        let (output_gate, candidate) = remainder.split_at_mut(size);
        let candidate = &mut candidate[..size];
        let cell = &self.cells.row(row)[..size];
        let previous_cell = &self.previous_cells.row(row)[..size];
        let output_gradient = &self.outputs.row(row)[..size];
        let cell_gradient = &mut self.previous_cell_gradients.row_mut(row)[..size];
        // Three loops, because the compiler only vectorizes a loop over few slices.
        for unit in 0..size {
            let (gate, cell_tanh) = (output_gate[unit], tanh(cell[unit]));
            cell_gradient[unit] += output_gradient[unit] * gate * (1.0 - cell_tanh * cell_tanh);
            output_gate[unit] = output_gradient[unit] * cell_tanh * gate * (1.0 - gate);
        }
        for unit in 0..size {
            let (gate, value) = (input_gate[unit], candidate[unit]);
            input_gate[unit] = cell_gradient[unit] * value * gate * (1.0 - gate);
            candidate[unit] = cell_gradient[unit] * gate * (1.0 - value * value);
        }
        for unit in 0..size {
            cell_gradient[unit] *= forget_gate[unit];
            forget_gate[unit] =
                cell_gradient[unit] * previous_cell[unit] * (1.0 - forget_gate[unit]);
        }
    }
}
