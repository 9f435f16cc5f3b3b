//! Attention within each sentence. A batch is a concatenation of sentences, so it needs no padding
//! or mask.

use std::ops::Range;

use polyseme_util::simd::Simd;
use polyseme_util::simd_fn;
use polyseme_util::softmax;

use crate::Matrix;

/// The keys and values that queries attend to, one row per position.
pub struct KeyValues {
    pub keys: Matrix,
    pub values: Matrix,
}

/// The head count and the score scale of one attention block.
pub struct HeadConfig {
    pub count: usize,
    pub scale: f32,
}

/// What one query attends to: its sentence's `rows` in `memory`. `position` is the query's.
pub struct AttentionView<'a> {
    pub memory: &'a KeyValues,
    pub rows: Range<usize>,
    pub position: usize,
}

/// T5's learned score for each distance between a query and a key.
pub struct RelativePositionBias {
    /// One row per distance in `-max_distance..=max_distance`, one column per head.
    scores: Matrix,
    max_distance: usize,
}

impl RelativePositionBias {
    /// Small distances have one bucket each; larger ones share logarithmically wider buckets.
    pub fn new(buckets: &Matrix, max_distance: usize, is_bidirectional: bool) -> Self {
        let buckets_per_direction =
            if is_bidirectional { buckets.row_count() / 2 } else { buckets.row_count() };
        let exact_bucket_count = buckets_per_direction / 2;
        let find_bucket = |index: usize| {
            let distance = index.abs_diff(max_distance);
            let log_ratio = (distance as f32 / exact_bucket_count as f32).ln()
                / (max_distance as f32 / exact_bucket_count as f32).ln();
            let log_bucket = exact_bucket_count.saturating_add(
                (log_ratio * (buckets_per_direction - exact_bucket_count) as f32) as usize,
            );
            let direction_offset =
                if is_bidirectional && index > max_distance { buckets_per_direction } else { 0 };
            direction_offset
                + if distance < exact_bucket_count {
                    distance
                } else {
                    log_bucket.min(buckets_per_direction.saturating_sub(1))
                }
        };
        Self { scores: buckets.select_rows((0..=2 * max_distance).map(find_bucket)), max_distance }
    }

    #[inline]
    fn get_scores(&self, query: usize, key: usize) -> &[f32] {
        self.scores.row((key + self.max_distance).saturating_sub(query).min(2 * self.max_distance))
    }
}

simd_fn! {
    /// Multi-head attention of each row of `queries` over the corresponding element of `views`.
    pub fn attend<'a>(
        simd,
        heads: &'a HeadConfig,
        bias: Option<&'a RelativePositionBias>,
        queries: &'a Matrix,
        views: &'a [AttentionView<'a>],
    ) -> Matrix {
        let head_width = queries.width() / heads.count;
        let mut output = Matrix::new(vec![0.0; queries.values().len()], queries.width());
        let (mut keys, mut values, mut scores) = (Vec::new(), Vec::new(), Vec::new());
        let mut context = vec![0.0; head_width.next_multiple_of(BLOCK_SIZE)];
        let mut first_query = 0;
        let is_same_sentence = |left: &AttentionView, right: &AttentionView| {
            std::ptr::eq(left.memory, right.memory) && left.rows == right.rows
        };
        for views in views.chunk_by(is_same_sentence) {
            let AttentionView { memory, rows, .. } = &views[0];
            scores.resize(rows.len().next_multiple_of(BLOCK_SIZE), 0.0);
            keys.resize(head_width * scores.len(), 0.0);
            values.resize(rows.len() * context.len(), 0.0);
            for head in 0..heads.count {
                // With the keys transposed, the scores are also a weighted sum of rows. Both
                // buffers fit in the L1 cache; results in their padding are never read.
                let columns = head * head_width..(head + 1) * head_width;
                for (index, row) in rows.clone().enumerate() {
                    let key = &memory.keys.row(row)[columns.clone()];
                    for (column, value) in key.iter().enumerate() {
                        keys[column * scores.len() + index] = value * heads.scale;
                    }
                    values[index * context.len()..][..head_width]
                        .copy_from_slice(&memory.values.row(row)[columns.clone()]);
                }
                for (query, view) in (first_query..).zip(views) {
                    let head_query = &queries.row(query)[columns.clone()];
                    compute_weighted_sum(simd, &mut scores, head_query, &keys);
                    let weights = &mut scores[..rows.len()];
                    if let Some(bias) = bias {
                        for (index, weight) in weights.iter_mut().enumerate() {
                            *weight += bias.get_scores(view.position, index)[head];
                        }
                    }
                    softmax(weights);
                    compute_weighted_sum(simd, &mut context, weights, &values);
                    output.row_mut(query)[columns.clone()].copy_from_slice(&context[..head_width]);
                }
            }
            first_query += views.len();
        }
        output
    }
}

/// Number of `f32` lanes in four AVX-512 registers.
const BLOCK_SIZE: usize = 64;

/// `output = weights · rows`. The rows are as long as `output`, a multiple of [`BLOCK_SIZE`].
#[inline(always)]
fn compute_weighted_sum<S: Simd>(simd: S, output: &mut [f32], weights: &[f32], rows: &[f32]) {
    let (output, _) = S::as_mut_simd_f32s(output).0.as_chunks_mut::<4>();
    let (rows, _) = S::as_simd_f32s(rows).0.as_chunks::<4>();
    let block_count = output.len();
    for (block, output) in output.iter_mut().enumerate() {
        let mut sums = [simd.splat_f32s(0.0); 4];
        for (&weight, row) in weights.iter().zip(rows.chunks_exact(block_count)) {
            for (sum, &value) in sums.iter_mut().zip(&row[block]) {
                *sum = simd.mul_add_e_f32s(simd.splat_f32s(weight), value, *sum);
            }
        }
        *output = sums;
    }
}
