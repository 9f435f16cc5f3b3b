//! AdaBoost.MH over decision stumps with real-valued predictions (Schapire and Singer 2000).
//!
//! A stump abstains where its feature is absent, so a round only visits that feature's postings.
//!
//! An instance has a row of `2 * sense_count` weights: first one per sense for a negative label,
//! then one per sense for a positive label. The weight of the label that does not apply is 0.

use std::collections::BTreeMap;

use super::training_set::TrainingSet;

/// Ranking all features dominates the cost, so one ranking selects the stumps of several rounds.
const ROUNDS_PER_RANKING: usize = 8;
/// The learning rate, which scales each stump's optimal prediction.
const SHRINKAGE: f32 = 0.7;
/// Added to the positive and negative weight sums, so that predictions are finite.
const SMOOTHING: f32 = 0.5;

/// Predictions are one-versus-rest log odds, by sense.
pub struct Boosting {
    pub biases: Vec<f32>,
    /// The summed predictions of each selected feature's stumps, by feature index.
    pub stumps: BTreeMap<u32, Vec<f32>>,
}

pub fn train(training_set: &TrainingSet, max_round_count: usize) -> Boosting {
    let (sense_count, postings) = (training_set.sense_ids.len(), &training_set.postings);
    let total = training_set.instance_count() as f32;
    let compute_log_odds = |count: &f32| ((count + SMOOTHING) / (total - count + SMOOTHING)).ln();
    let biases: Vec<f32> = training_set.sense_counts.iter().map(compute_log_odds).collect();
    let mut weights = vec![0.0; training_set.instance_count() * 2 * sense_count];
    for (row, senses) in
        weights.chunks_mut(2 * sense_count).zip(training_set.instance_senses.iter())
    {
        for (sense, bias) in biases.iter().enumerate() {
            let is_positive = senses.contains(&(sense as u32));
            let margin = if is_positive { *bias } else { -bias };
            row[usize::from(is_positive) * sense_count + sense] = (-margin / 2.0).exp();
        }
    }

    let (mut weight_sums, mut factors) = (vec![0.0; 2 * sense_count], vec![0.0; 2 * sense_count]);
    let mut gains = vec![0.0f32; training_set.features.len()];
    let mut stumps = BTreeMap::<u32, Vec<f32>>::new();
    let mut features: Vec<u32> = (0..).take(gains.len()).collect();
    features.retain(|&feature| postings[feature as usize].len() > 1);
    for _ in 0..max_round_count.min(features.len()).div_ceil(ROUNDS_PER_RANKING) {
        for &feature in &features {
            sum_weights(&weights, &postings[feature as usize], &mut weight_sums);
            gains[feature as usize] = compute_gain(&weight_sums);
        }
        let compare_gains = |&left: &u32, &right: &u32| {
            gains[right as usize].total_cmp(&gains[left as usize]).then(left.cmp(&right))
        };
        let selected_count = ROUNDS_PER_RANKING.min(features.len());
        features.select_nth_unstable_by(selected_count - 1, compare_gains);
        features[..selected_count].sort_unstable_by(compare_gains);
        for &feature in &features[..selected_count] {
            let instances = &postings[feature as usize];
            sum_weights(&weights, instances, &mut weight_sums);
            let (negative, positive) = weight_sums.split_at(sense_count);
            let predictions = stumps.entry(feature).or_insert_with(|| vec![0.0; sense_count]);
            for (sense, prediction) in predictions.iter_mut().enumerate() {
                let odds = (positive[sense] + SMOOTHING) / (negative[sense] + SMOOTHING);
                let update = SHRINKAGE * odds.ln();
                *prediction += update;
                factors[sense] = (update / 2.0).exp();
                factors[sense_count + sense] = (-update / 2.0).exp();
            }
            for &instance in instances {
                let row = &mut weights[instance as usize * 2 * sense_count..];
                row.iter_mut().zip(&factors).for_each(|(weight, factor)| *weight *= factor);
            }
        }
    }
    Boosting { biases, stumps }
}

/// Sets `sums` to the sum of the weight rows of `instances`.
fn sum_weights(weights: &[f32], instances: &[u32], sums: &mut [f32]) {
    sums.fill(0.0);
    for &instance in instances {
        let row = &weights[instance as usize * sums.len()..];
        sums.iter_mut().zip(row).for_each(|(sum, weight)| *sum += weight);
    }
}

/// The decrease in exponential loss from the optimal smoothed stump.
fn compute_gain(weight_sums: &[f32]) -> f32 {
    let (negative, positive) = weight_sums.split_at(weight_sums.len() / 2);
    let compute_sense_gain = |(negative, positive): (&f32, &f32)| {
        ((positive + SMOOTHING).sqrt() - (negative + SMOOTHING).sqrt()).powi(2)
    };
    negative.iter().zip(positive).map(compute_sense_gain).sum()
}
