//! Row-wise Adagrad for one embedding table, in independent chunks of rows.

use polyseme_util::simd::{add_scaled, dot};
use polyseme_util::{prefetch, simd_fn};
use rayon::prelude::*;

use crate::math::{LANES, Matrix};
use crate::model::{ROWS_PER_CHUNK, SparseGradients};

const NO_SLOT: u16 = u16::MAX;

pub struct Adagrad {
    learning_rate: f32,
    /// Per row, the sum of its mean squared gradients.
    accumulators: Vec<f32>,
}

/// The summed gradients of the rows of one chunk that have any.
#[derive(Default)]
struct ChunkGradients {
    sums: Matrix,
    /// For each row of `sums`, its offset in the chunk.
    offsets: Vec<usize>,
}

impl Adagrad {
    /// `initial_accumulator` keeps the first updates of a rare row proportional to its gradient.
    pub fn new(row_count: usize, learning_rate: f32, initial_accumulator: f32) -> Self {
        Self { learning_rate, accumulators: vec![initial_accumulator; row_count] }
    }

    /// Updates `table` with the summed gradients of `batches`.
    pub fn step(
        &mut self,
        table: &mut Matrix,
        batches: &[&SparseGradients],
        learning_rate_scale: f32,
    ) {
        let (width, stride) = (table.column_count(), table.stride());
        let learning_rate = self.learning_rate * learning_rate_scale;
        let chunks = table.values_mut().par_chunks_mut(ROWS_PER_CHUNK * stride);
        // Frequent words have low indices, so the chunks' costs are very uneven.
        let jobs = chunks
            .zip(self.accumulators.par_chunks_mut(ROWS_PER_CHUNK))
            .enumerate()
            .with_max_len(8);
        jobs.for_each_init(
            ChunkGradients::default,
            |gradients, (chunk, (values, accumulators))| {
                gradients.sums.reset(0, width);
                gradients.offsets.clear();
                update_chunk(values, accumulators, chunk, batches, learning_rate, gradients);
            },
        );
    }
}

simd_fn! {
    fn update_chunk<'a>(
        simd,
        values: &'a mut [f32],
        accumulators: &'a mut [f32],
        chunk: usize,
        batches: &'a [&'a SparseGradients],
        learning_rate: f32,
        gradients: &'a mut ChunkGradients,
    ) -> () {
        let ChunkGradients { sums, offsets } = gradients;
        let (width, stride) = (sums.column_count(), sums.stride());
        let mut slots = [NO_SLOT; ROWS_PER_CHUNK];
        for batch in batches {
            for (offset, scale, vector) in batch.iter_terms(chunk) {
                if slots[offset] == NO_SLOT {
                    slots[offset] = offsets.len() as u16;
                    offsets.push(offset);
                    sums.push_zero_row();
                    values[offset * stride..][..width].chunks(LANES).for_each(|line| prefetch(line.as_ptr()));
                }
                add_scaled(simd, sums.row_mut(slots[offset].into()), scale, vector);
            }
        }
        for (slot, &offset) in offsets.iter().enumerate() {
            let gradient = sums.row(slot);
            accumulators[offset] += dot(simd, gradient, gradient) / width as f32;
            let step_size = learning_rate / accumulators[offset].sqrt();
            add_scaled(simd, &mut values[offset * stride..][..width], -step_size, gradient);
        }
    }
}
