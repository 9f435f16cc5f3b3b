//! Batch k-best MIRA (Cherry and Foster 2012).
//!
//! A hypothesis' gain is its effect on the corpus score, with every other sentence fixed at its
//! latest 1-best.

use fastrand::Rng;
use polyseme_eval::Metric;
use polyseme_util::vector::{add_scaled, dot};

use crate::objective::Objective;
use crate::pool::Pool;
use crate::vectors::{argmax, normalize_l1};

const EPOCH_COUNT: usize = 20;
/// The maximum step size of an update: the paper's C.
const MAX_STEP: f64 = 0.01;
/// The number of sentences between recomputations of the objective's gradient.
const BATCH_SIZE: usize = 32;

pub fn optimize(pool: &Pool, metric: Metric, weights: &[f64], rng: &mut Rng) -> Vec<f64> {
    let mut weights = normalize_l1(weights);
    let mut one_best_indices = pool.find_one_best(&weights);
    let mut background = pool.sum_statistics(&one_best_indices);
    let objective = Objective::new(metric, pool, &one_best_indices, rng);
    let mut order: Vec<usize> = (0..pool.lists.len()).collect();
    let mut weight_sum = vec![0.0; pool.feature_count];
    let (mut scores, mut gains) = (Vec::new(), Vec::new());
    let mut best = (f64::NEG_INFINITY, weights.clone());

    for _ in 0..EPOCH_COUNT {
        rng.shuffle(&mut order);
        for batch in order.chunks(BATCH_SIZE) {
            let statistic_gradient = objective.compute_gradient(&background);
            for &sentence in batch {
                let list = &pool.lists[sentence];
                list.statistics.add_row(one_best_indices[sentence], -1.0, &mut background);
                one_best_indices[sentence] = list.find_best(&weights, &mut scores);
                list.statistics.add_row(one_best_indices[sentence], 1.0, &mut background);

                list.statistics.compute_weighted_sums(&statistic_gradient, &mut gains);
                let hope = argmax(scores.iter().zip(&gains).map(|(score, gain)| score + gain));
                let fear = argmax(scores.iter().zip(&gains).map(|(score, gain)| score - gain));
                let loss = f64::from(gains[hope] - gains[fear] - (scores[hope] - scores[fear]));
                let mut difference = vec![0.0; pool.feature_count];
                list.features.add_row(hope, 1.0, &mut difference);
                list.features.add_row(fear, -1.0, &mut difference);
                if loss > 0.0 {
                    let step = (loss / dot(&difference, &difference)).min(MAX_STEP);
                    add_scaled(&mut weights, step, &difference);
                }
                add_scaled(&mut weight_sum, 1.0, &weights);
            }
        }
        let average = normalize_l1(&weight_sum);
        let gain = metric.gain(&pool.sum_statistics(&pool.find_one_best(&average)));
        if gain > best.0 {
            best = (gain, average);
        }
    }
    best.1
}
