//! Any metric as a smooth function of summed statistics, for the gradient-based optimisers.

use fastrand::Rng;
use polyseme_eval::Metric;
use polyseme_util::vector::add_scaled;

use crate::pool::Pool;
use crate::vectors::compute_variance;

const RESAMPLE_COUNT: usize = 32;
/// The finite-difference step, relative to the statistic.
const RELATIVE_STEP: f64 = 1e-5;

/// The mean gain over bootstrap resamples of the sentences. A metric may have kinks, as BLEU has
/// where the brevity penalty starts. Their position varies between test sets, and the mean smooths
/// them over that range.
pub struct Objective {
    metric: Metric,
    /// For each resample, the ratios of its statistics to those of the whole set.
    ratios: Vec<Vec<f64>>,
    /// Makes the gain's standard deviation within a list 1, whatever the metric's scale.
    gain_scale: f64,
}

impl Objective {
    /// The objective around the hypotheses at `one_best_indices`, one index per sentence.
    pub fn new(metric: Metric, pool: &Pool, one_best_indices: &[usize], rng: &mut Rng) -> Self {
        let total = pool.sum_statistics(one_best_indices);
        let mut rows = vec![0.0; one_best_indices.len() * pool.statistic_count];
        for ((row, list), &one_best_index) in
            rows.chunks_mut(pool.statistic_count).zip(&pool.lists).zip(one_best_indices)
        {
            list.statistics.add_row(one_best_index, 1.0, row);
        }
        let mut ratios = Vec::new();
        for _ in 0..RESAMPLE_COUNT {
            let mut resample = vec![0.0; pool.statistic_count];
            for _ in one_best_indices {
                let row = &rows[rng.usize(..one_best_indices.len()) * pool.statistic_count..];
                add_scaled(&mut resample, 1.0, row);
            }
            let ratio: Vec<f64> = resample
                .iter()
                .zip(&total)
                .map(|(resampled, total_count)| (resampled + 1.0) / (total_count + 1.0))
                .collect();
            // Antithetic sampling: adding the reciprocal ratios keeps the smoothing unbiased.
            ratios.push(ratio.iter().map(|ratio| ratio.recip()).collect());
            ratios.push(ratio);
        }

        let mut objective = Self { metric, ratios, gain_scale: 1.0 };
        let statistic_gradient = objective.compute_gradient(&total);
        let variances = pool.sum(1, |_, list, gains, sum| {
            list.statistics.compute_weighted_sums(&statistic_gradient, gains);
            sum[0] += compute_variance(gains);
        });
        if variances[0] > 0.0 {
            objective.gain_scale = (one_best_indices.len() as f64 / variances[0]).sqrt();
        }
        objective
    }

    pub fn evaluate(&self, total: &[f64]) -> f64 {
        let mut resample = total.to_vec();
        let gains = self.ratios.iter().map(|ratios| {
            for ((resampled, total_count), ratio) in resample.iter_mut().zip(total).zip(ratios) {
                *resampled = total_count * ratio;
            }
            self.metric.gain(&resample)
        });
        self.gain_scale * gains.sum::<f64>() / self.ratios.len() as f64
    }

    /// The gradient with respect to the summed statistics, by finite differences.
    pub fn compute_gradient(&self, total: &[f64]) -> Vec<f64> {
        // Metrics are discontinuous where a count is zero, so the derivative is taken just above
        // zero.
        let mut point: Vec<f64> = total.iter().map(|count| count.max(RELATIVE_STEP)).collect();
        let value = self.evaluate(&point);
        let compute_derivative = |index: usize| {
            let count = point[index];
            point[index] += RELATIVE_STEP * count;
            let increase = self.evaluate(&point) - value;
            point[index] = count;
            increase / (RELATIVE_STEP * count)
        };
        (0..total.len()).map(compute_derivative).collect()
    }
}
