//! Multinomial naive Bayes with additive smoothing.

use super::training_set::TrainingSet;

const PSEUDOCOUNT: f32 = 0.1;

/// log p(feature | sense) is the sense's `unseen_log_likelihoods` plus the pair's weight, so a pair
/// that never co-occurred needs no weight.
pub struct NaiveBayes {
    pub unseen_log_likelihoods: Vec<f32>,
    /// By weight index.
    pub weights: Vec<f32>,
}

pub fn train(training_set: &TrainingSet) -> NaiveBayes {
    let weight_senses = training_set.feature_senses.items();
    let mut counts = vec![0.0f32; weight_senses.len()];
    let pseudocount_total = PSEUDOCOUNT * training_set.features.len() as f32;
    let mut totals = vec![pseudocount_total; training_set.sense_ids.len()];
    for (instance, senses) in training_set.instance_senses.iter().enumerate() {
        let fractional_count = 1.0 / senses.len() as f32;
        for index in training_set.iter_features(instance).flat_map(|(_, indices)| indices) {
            if senses.contains(&weight_senses[index]) {
                counts[index] += fractional_count;
                totals[weight_senses[index] as usize] += fractional_count;
            }
        }
    }
    NaiveBayes {
        unseen_log_likelihoods: totals.iter().map(|total| (PSEUDOCOUNT / total).ln()).collect(),
        weights: counts.iter().map(|count| (count / PSEUDOCOUNT).ln_1p()).collect(),
    }
}
