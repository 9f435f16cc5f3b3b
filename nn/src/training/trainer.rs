//! The training loop.

use polyseme_storage::Result;
use polyseme_util::Progress;
use rayon::prelude::*;

use super::calibration::fit_logit_scales;
use super::dataset::{TrainingDataset, fill_batch, sample_batches};
use super::optimizer::Optimizer;
use crate::layers::dropout::{Dropout, sample_mask_pool};
use crate::model::{Batch, Encoder, Gradients, Network, NetworkConfig, Parameters, heads};

/// One sentence in this many is held out for calibration, up to [`MAX_HELD_OUT_COUNT`].
const HELD_OUT_DIVISOR: usize = 25;
const MAX_HELD_OUT_COUNT: usize = 1000;
/// With fewer sentences none is held out, and the trained network predicts only the priors.
pub const MIN_SENTENCE_COUNT: usize = HELD_OUT_DIVISOR;
const WARMUP_STEP_COUNT: f32 = 30.0;

#[derive(Clone, Copy, Debug)]
pub struct TrainingSchedule {
    pub epoch_count: usize,
    /// The approximate size of a batch. One thread processes one batch.
    pub tokens_per_batch: usize,
    /// The number of batches whose gradients are summed in one optimizer step. It also limits the
    /// number of threads in the forward and backward passes.
    pub batches_per_step: usize,
    /// The dropout probability of token states. That of input features is half of it.
    pub dropout: f32,
}

/// Trains a network, then calibrates it on held-out sentences.
///
/// # Panics
///
/// If a size in `config` is not a multiple of 16 from 16 to 4,096, or it has not 1 to 8 heads.
pub fn train(
    config: NetworkConfig,
    schedule: TrainingSchedule,
    dataset: &impl TrainingDataset,
    progress: Progress,
) -> Result<Network> {
    let mut rng = fastrand::Rng::with_seed(1);
    let lengths = dataset.compute_sentence_lengths();
    let mut indices: Vec<_> = (0..lengths.len()).filter(|&index| lengths[index] > 0).collect();
    rng.shuffle(&mut indices);
    let held_out_count = (indices.len() / HELD_OUT_DIVISOR).min(MAX_HELD_OUT_COUNT);
    let (held_out_indices, training_indices) = indices.split_at_mut(held_out_count);

    let mut parameters = Parameters::initialize(config, &mut rng);
    let mask_pool = &sample_mask_pool(schedule.dropout, &mut rng);
    let feature_probability = schedule.dropout / 2.0;
    let mut optimizer = Optimizer::new(&mut parameters);
    let mut workers: Vec<_> = (0..schedule.batches_per_step)
        .map(|_| (Encoder::default(), Gradients::new(&parameters.config)))
        .collect();
    let mut global_step = 0.0;
    for epoch in 0..schedule.epoch_count {
        let batches =
            sample_batches(training_indices, &lengths, schedule.tokens_per_batch, &mut rng);
        let steps = batches.chunks(schedule.batches_per_step);
        let step_count = steps.len();
        for (step, step_batches) in steps.enumerate() {
            let rngs: Vec<_> = step_batches.iter().map(|_| rng.fork()).collect();
            let workers = &mut workers[..step_batches.len()];
            let jobs = (&mut *workers, step_batches, rngs).into_par_iter().with_max_len(1);
            jobs.try_for_each(|((encoder, gradients), sentence_indices, mut rng)| -> Result<()> {
                let batch = fill_batch(Batch::for_training(&mut rng), dataset, sentence_indices)?;
                let dropout = Dropout { mask_pool, feature_probability, rng };
                gradients.clear();
                encoder.forward(&parameters, &batch, parameters.config.heads.len(), Some(dropout));
                heads::backward(&parameters, &batch, encoder, gradients);
                encoder.backward(&parameters, &optimizer.transposed_dense, mask_pool, gradients);
                Ok(())
            })?;
            let completed_epochs = epoch as f64 + step as f64 / step_count as f64;
            let completed_fraction = completed_epochs / schedule.epoch_count as f64;
            global_step += 1.0;
            let learning_rate_scale =
                compute_learning_rate_scale(global_step, completed_fraction as f32);
            optimizer.step(&mut parameters, workers, learning_rate_scale);
            progress(completed_fraction);
        }
    }
    let logit_scales = fit_logit_scales(&parameters, dataset, held_out_indices)?;
    parameters.dense.iter_mut().for_each(|weights| weights.packed = None);
    progress(1.0);
    Ok(Network { parameters, logit_scales })
}

/// Linear warmup, and linear decay to 0 over the second half of training.
fn compute_learning_rate_scale(global_step: f32, completed_fraction: f32) -> f32 {
    (global_step / WARMUP_STEP_COUNT).min(1.0) * (2.0 - 2.0 * completed_fraction).min(1.0)
}
