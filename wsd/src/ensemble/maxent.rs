//! Maximum entropy (multinomial logistic regression) with a Gaussian prior, trained by Adagrad.

use polyseme_util::log_softmax;

use super::training_set::TrainingSet;

const EPOCH_COUNT: usize = 6;
const LEARNING_RATE: f32 = 0.3;
/// The inverse of the Gaussian prior's variance.
const L2_PENALTY: f32 = 0.2;
/// Adagrad's initial accumulators, which keep the first updates proportional to the gradient.
const INITIAL_WEIGHT_ACCUMULATOR: f32 = 0.3;
const INITIAL_BIAS_ACCUMULATOR: f32 = 1.0;

pub struct MaxEnt {
    /// By sense.
    pub biases: Vec<f32>,
    /// By weight index.
    pub weights: Vec<f32>,
}

pub fn train(training_set: &TrainingSet) -> MaxEnt {
    let weight_senses = training_set.feature_senses.items();
    let mut biases = training_set.compute_log_priors();
    let mut weights = vec![0.0; weight_senses.len()];
    let mut bias_accumulators = vec![INITIAL_BIAS_ACCUMULATOR; biases.len()];
    let mut weight_accumulators = vec![INITIAL_WEIGHT_ACCUMULATOR; weights.len()];
    let mut logits = biases.clone();
    for instance in (0..EPOCH_COUNT).flat_map(|_| 0..training_set.instance_count()) {
        logits.copy_from_slice(&biases);
        for (value, indices) in training_set.iter_features(instance) {
            indices
                .for_each(|index| logits[weight_senses[index] as usize] += value * weights[index]);
        }
        let logit_gradients =
            compute_logit_gradients(&mut logits, &training_set.instance_senses[instance]);
        for (sense, &gradient) in logit_gradients.iter().enumerate() {
            apply_adagrad(&mut biases[sense], &mut bias_accumulators[sense], gradient);
        }
        let features = &training_set.instance_features[instance];
        for ((value, indices), &feature) in training_set.iter_features(instance).zip(features) {
            // Dividing a feature's penalty among its instances keeps each update sparse.
            let penalty = L2_PENALTY / training_set.postings[feature as usize].len() as f32;
            for index in indices {
                let gradient = value * logit_gradients[weight_senses[index] as usize]
                    + penalty * weights[index];
                apply_adagrad(&mut weights[index], &mut weight_accumulators[index], gradient);
            }
        }
    }
    MaxEnt { biases, weights }
}

/// Overwrites `logits` with the gradient of the cross-entropy against a uniform distribution over
/// `correct_senses`.
fn compute_logit_gradients<'a>(logits: &'a mut [f32], correct_senses: &[u32]) -> &'a [f32] {
    log_softmax(logits);
    logits.iter_mut().for_each(|value| *value = value.exp());
    for &sense in correct_senses {
        logits[sense as usize] -= 1.0 / correct_senses.len() as f32;
    }
    logits
}

fn apply_adagrad(parameter: &mut f32, accumulator: &mut f32, gradient: f32) {
    *accumulator += gradient * gradient;
    *parameter -= LEARNING_RATE * gradient / accumulator.sqrt();
}
