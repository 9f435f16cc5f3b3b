//! The source of training examples, and their division into batches.

use polyseme_storage::Result;

use crate::model::Batch;

/// Shuffled sentences are sorted by length in buckets of this size, so that the sentences of a
/// batch have similar lengths.
const BUCKET_SIZE: usize = 2048;

/// Labelled sentences. They are encoded on demand in each epoch, so they need not fit in memory.
pub trait TrainingDataset: Sync {
    /// The number of tokens in each sentence.
    fn compute_sentence_lengths(&self) -> Vec<usize>;

    /// Adds sentence `index` with its queries, classes and target weights.
    fn add_to_batch(&self, index: usize, batch: &mut Batch) -> Result<()>;
}

pub fn fill_batch(
    mut batch: Batch,
    dataset: &impl TrainingDataset,
    sentence_indices: &[usize],
) -> Result<Batch> {
    sentence_indices.iter().try_for_each(|&index| dataset.add_to_batch(index, &mut batch))?;
    Ok(batch)
}

/// Shuffles `sentence_indices` and splits them into one epoch's batches, in random order.
pub fn sample_batches<'a>(
    sentence_indices: &'a mut [usize],
    sentence_lengths: &[usize],
    tokens_per_batch: usize,
    rng: &mut fastrand::Rng,
) -> Vec<&'a [usize]> {
    rng.shuffle(sentence_indices);
    for bucket in sentence_indices.chunks_mut(BUCKET_SIZE) {
        bucket.sort_by_key(|&index| sentence_lengths[index]);
    }
    let (mut batches, mut start, mut token_count) = (Vec::new(), 0, 0);
    for (end, &index) in (1..).zip(&*sentence_indices) {
        token_count += sentence_lengths[index];
        if token_count >= tokens_per_batch || end == sentence_indices.len() {
            batches.push(&sentence_indices[start..end]);
            (start, token_count) = (end, 0);
        }
    }
    rng.shuffle(&mut batches);
    batches
}
