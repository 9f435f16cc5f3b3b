//! Adam for one dense matrix, in independent blocks of rows.

use polyseme_util::simd::vectorized;
use rayon::prelude::*;

use crate::layers::dense::DenseWeights;
use crate::math::{
    LANES, Matrix, PackedMatrix, QuantizedRows, ViewMut, add_transposed_panel_matmul,
    pack_transposed_panel,
};

const BETA1: f32 = 0.9;
const BETA2: f32 = 0.99;

/// The gradient of a matrix for one batch is the transpose of the first times the second.
pub type GradientFactors<'a> = (&'a PackedMatrix, &'a PackedMatrix);

/// The first and second moments of one matrix.
pub struct Adam([Matrix; 2]);

/// The learning rate of step `step_number`, from 1, corrected for the moments' initial zeros.
pub fn compute_step_size(learning_rate: f32, step_number: i32) -> f32 {
    learning_rate * (1.0 - BETA2.powi(step_number)).sqrt() / (1.0 - BETA1.powi(step_number))
}

impl Adam {
    pub fn new(matrix: &Matrix) -> Self {
        Self([(); 2].map(|()| Matrix::zeros(matrix.row_count(), matrix.column_count())))
    }

    /// Updates `weights` with the summed gradients of `batches`, and refreshes its quantized copies.
    pub fn step(
        &mut self,
        weights: &mut DenseWeights,
        transposed: &mut PackedMatrix,
        batches: &[GradientFactors],
        step_size: f32,
    ) {
        let [first_moments, second_moments] = &mut self.0;
        let moments = first_moments.iter_row_blocks_mut().zip(second_moments.iter_row_blocks_mut());
        let blocks = Vec::from_iter(
            weights.matrix.iter_row_blocks_mut().zip(moments).zip(transposed.iter_panels_mut()),
        );
        let create_buffers = || (Matrix::default(), QuantizedRows::default());
        blocks.into_par_iter().with_max_len(1).enumerate().for_each_init(
            create_buffers,
            |(gradient, buffer), (index, ((mut rows, moments), panel))| {
                gradient.reset(rows.row_count(), rows.column_count());
                for (inputs, output_gradients) in batches {
                    add_transposed_panel_matmul(
                        gradient.view_mut(),
                        inputs.get_panel(index),
                        output_gradients,
                    );
                }
                update_rows(&mut rows, moments, gradient, step_size);
                pack_transposed_panel(panel, rows.as_view(), buffer);
            },
        );
        weights.pack();
    }
}

/// The quantized transpose of `matrix`, which the backward pass multiplies by.
pub fn pack_transpose(matrix: &mut Matrix) -> PackedMatrix {
    let (mut transposed, mut buffer) = (PackedMatrix::default(), QuantizedRows::default());
    transposed.resize(matrix.column_count(), matrix.row_count().next_multiple_of(LANES));
    for (rows, panel) in matrix.iter_row_blocks_mut().zip(transposed.iter_panels_mut()) {
        pack_transposed_panel(panel, rows.as_view(), &mut buffer);
    }
    transposed
}

fn update_rows(
    rows: &mut ViewMut,
    (mut first_moments, mut second_moments): (ViewMut, ViewMut),
    gradient: &Matrix,
    step_size: f32,
) {
    vectorized(
        #[inline(always)]
        || {
            for row in 0..rows.row_count() {
                let moments =
                    first_moments.row_mut(row).iter_mut().zip(second_moments.row_mut(row));
                let weights = rows.row_mut(row).iter_mut().zip(gradient.row(row));
                for ((weight, gradient), (first, second)) in weights.zip(moments) {
                    // The constants act as epsilon, and prevent decay into slow subnormal values.
                    *first += (1.0 - BETA1) * (gradient - *first) + 1e-20;
                    *second += (1.0 - BETA2) * (gradient * gradient - *second) + 1e-12;
                    *weight -= step_size * *first / second.sqrt();
                }
            }
        },
    );
}
