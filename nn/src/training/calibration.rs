//! Temperature scaling of the context logits, per task.
//!
//! On a small dataset the network becomes overconfident. A scale below 1 moves its predictions
//! towards the priors.

use polyseme_storage::Result;
use polyseme_util::vector::dot;
use rayon::prelude::*;

use super::dataset::{TrainingDataset, fill_batch};
use crate::model::{Batch, Parameters, compute_context_logits, compute_log_probabilities};

/// The scales searched are 0, 0.1, ..., 1.
const GRID_SIZE: usize = 11;
const SENTENCES_PER_BATCH: usize = 16;

/// One task's cross-entropy at each grid point.
type Losses = [f64; GRID_SIZE];

fn get_logit_scale(grid_index: usize) -> f32 {
    grid_index as f32 / (GRID_SIZE - 1) as f32
}

/// Returns, per task, the scale with the lowest cross-entropy on the held-out sentences. Ties go
/// to the smallest scale, so a task without held-out examples gets 0.
pub fn fit_logit_scales(
    parameters: &Parameters,
    dataset: &impl TrainingDataset,
    held_out_indices: &[usize],
) -> Result<Vec<f32>> {
    let task_count = parameters.config.task_count;
    let compute_losses = |sentence_indices| {
        let batch = fill_batch(Batch::default(), dataset, sentence_indices)?;
        let (logits, _) = compute_context_logits(parameters, &batch, 0);
        let mut task_losses = vec![Losses::default(); task_count];
        for group in &batch.groups {
            let [logits, log_priors, target_weights] =
                [&logits, &batch.log_priors, &batch.target_weights]
                    .map(|values| &values[group.classes.clone()]);
            add_group_losses(&mut task_losses[group.task], logits, log_priors, target_weights);
        }
        Ok(task_losses)
    };
    let batches = held_out_indices.par_chunks(SENTENCES_PER_BATCH);
    let batch_losses = batches.map(compute_losses).collect::<Result<Vec<_>>>()?;
    let select_scale = |task: usize| {
        let sum_losses = |index: usize| batch_losses.iter().map(|losses| losses[task][index]).sum();
        let best_index = (0..GRID_SIZE)
            .min_by(|&left, &right| f64::total_cmp(&sum_losses(left), &sum_losses(right)));
        best_index.map_or(0.0, get_logit_scale)
    };
    Ok((0..task_count).map(select_scale).collect())
}

fn add_group_losses(
    losses: &mut Losses,
    logits: &[f32],
    log_priors: &[f32],
    target_weights: &[f32],
) {
    let mut outputs = vec![0.0; logits.len()];
    for (grid_index, loss) in losses.iter_mut().enumerate() {
        outputs.copy_from_slice(logits);
        compute_log_probabilities(&mut outputs, get_logit_scale(grid_index), log_priors);
        *loss -= f64::from(dot(&outputs, target_weights));
    }
}
