//! The weights of a linear layer.

use crate::math::{
    Matrix, PackedMatrix, QuantizedRows, View, ViewMut, add_matmul, add_quantized_matmul,
};

pub struct DenseWeights {
    pub matrix: Matrix,
    /// If present, products use this quantized copy of `matrix`.
    pub packed: Option<PackedMatrix>,
}

impl DenseWeights {
    pub fn new(matrix: Matrix) -> Self {
        Self { matrix, packed: None }
    }

    /// Creates or refreshes the quantized copy.
    pub fn pack(&mut self) {
        self.packed.get_or_insert_default().pack(self.matrix.view());
    }

    /// `output += inputs * matrix`, for as many columns as `output` has.
    pub fn add_product(&self, output: ViewMut, inputs: View, buffer: &mut QuantizedRows) {
        match &self.packed {
            Some(packed) => add_quantized_matmul(output, inputs, packed, buffer),
            None => {
                let weights =
                    self.matrix.block(0..self.matrix.row_count(), 0..output.column_count());
                add_matmul(output, inputs, weights);
            }
        }
    }
}
