//! Minimum risk training (Smith and Eisner 2006): maximises the metric of the expected statistics,
//! which for BLEU is the expected BLEU of Pauls, DeNero and Klein (2009).

use std::sync::Mutex;

use fastrand::Rng;
use polyseme_eval::Metric;
use polyseme_util::softmax;
use polyseme_util::vector::{add_scaled, dot, dot_chunked};

use crate::bfgs::{DifferentiableFunction, maximize};
use crate::objective::Objective;
use crate::pool::Pool;
use crate::vectors::{multiply_elementwise, scale_vector};

/// The annealing schedule: the L2 norm of the weights over standardised features. The first stage
/// gives probability to hypotheses that rank far from the top.
const INVERSE_TEMPERATURES: [f64; 2] = [2.0, 8.0];
/// A further stage runs if the mean probability of the 1-best hypotheses is below this. Long
/// sentences and distant hypotheses inflate the standard deviations, which flattens the softmax until
/// the expected gain no longer tracks the 1-best score. On a peaked softmax, that stage overfits.
const MIN_TOP_PROBABILITY: f64 = 0.3;
const EXTRA_INVERSE_TEMPERATURE: f64 = 32.0;
/// Per sentence, the coefficient of the L2 penalty on the distance from the starting weights.
const L2_PENALTY: f64 = 0.5;
/// Per sentence, the convergence tolerance of BFGS.
const TOLERANCE: f64 = 1e-4;
/// The number of partial sums in a dot product.
const LANES: usize = 16;

pub fn optimize(pool: &Pool, metric: Metric, weights: &[f64], rng: &mut Rng) -> Vec<f64> {
    let one_best_indices = pool.find_one_best(weights);
    let deviations: Vec<f64> = pool
        .compute_standard_deviations()
        .iter()
        .map(|&deviation| if deviation > 0.0 { deviation } else { 1.0 })
        .collect();
    let direction = multiply_elementwise(weights, &deviations);
    let norm = dot(&direction, &direction).sqrt();
    let start = scale_vector(if norm > 0.0 { norm.recip() } else { 0.0 }, &direction);
    let sentence_count = pool.lists.len() as f64;
    let mut risk = ExpectedGain {
        pool,
        objective: Objective::new(metric, pool, &one_best_indices, rng),
        deviations,
        start: start.clone(),
        inverse_temperature: 0.0,
        l2_penalty: L2_PENALTY * sentence_count,
        calibration: vec![1.0; pool.statistic_count],
        probabilities: pool.lists.iter().map(|_| Mutex::default()).collect(),
        expected: Vec::new(),
    };
    let mut point = start;
    for inverse_temperature in INVERSE_TEMPERATURES {
        point = risk.maximize_stage(point, inverse_temperature);
    }
    if risk.compute_mean_top_probability() < MIN_TOP_PROBABILITY {
        point = risk.maximize_stage(point, EXTRA_INVERSE_TEMPERATURE);
    }
    risk.compute_weights(&point)
}

/// The expected gain under the softmax of the model scores. A point holds the weights of
/// standardised features, and only its direction matters: an unconstrained norm would grow until
/// only 1-best hypotheses had probability, as in MERT.
struct ExpectedGain<'a> {
    pool: &'a Pool,
    objective: Objective,
    deviations: Vec<f64>,
    start: Vec<f64>,
    inverse_temperature: f64,
    /// The coefficient of the squared distance from `start`. The lists predict the decoder's output
    /// only near `start`.
    l2_penalty: f64,
    /// Per statistic, the ratio of the 1-best total to the expected total, which corrects for their
    /// different lengths.
    calibration: Vec<f64>,
    /// Per sentence, the softmax at the last evaluated point. The locks are never contended.
    probabilities: Vec<Mutex<Vec<f32>>>,
    expected: Vec<f64>,
}

impl ExpectedGain<'_> {
    /// Runs one annealing stage from `point`.
    fn maximize_stage(&mut self, point: Vec<f64>, inverse_temperature: f64) -> Vec<f64> {
        self.inverse_temperature = inverse_temperature;
        self.calibrate(&point);
        maximize(self, point, TOLERANCE * self.pool.lists.len() as f64)
    }

    fn compute_scale(&self, point: &[f64]) -> f64 {
        let norm = dot(point, point).sqrt();
        if norm > 0.0 { self.inverse_temperature / norm } else { 1.0 }
    }

    fn compute_weights(&self, point: &[f64]) -> Vec<f64> {
        let scale = self.compute_scale(point);
        point
            .iter()
            .zip(&self.deviations)
            .map(|(value, deviation)| scale * value / deviation)
            .collect()
    }

    fn compute_expected_statistics(&self, weights: &[f64]) -> Vec<f64> {
        self.pool.sum(self.pool.statistic_count, |sentence, list, _, sums| {
            let probabilities =
                &mut *self.probabilities[sentence].lock().expect("no thread panicked");
            list.features.compute_weighted_sums(weights, probabilities);
            softmax(probabilities);
            for (sum, column) in sums.iter_mut().zip(list.statistics.iter()) {
                *sum += f64::from(dot_chunked::<LANES>(probabilities, column));
            }
        })
    }

    /// The mean over sentences of the highest probability, at the last evaluated point.
    fn compute_mean_top_probability(&self) -> f64 {
        let sums = self.pool.sum(1, |sentence, _, _, sums| {
            let probabilities = self.probabilities[sentence].lock().expect("no thread panicked");
            sums[0] += f64::from(probabilities.iter().copied().fold(0.0, f32::max));
        });
        sums[0] / self.pool.lists.len() as f64
    }

    fn calibrate(&mut self, point: &[f64]) {
        let weights = self.compute_weights(point);
        let one_best_total = self.pool.sum_statistics(&self.pool.find_one_best(&weights));
        let pairs = one_best_total.iter().zip(self.compute_expected_statistics(&weights));
        self.calibration =
            pairs.map(|(one_best, expected)| (one_best + 1.0) / (expected + 1.0)).collect();
    }

    fn compute_displacement(&self, point: &[f64]) -> Vec<f64> {
        point.iter().zip(&self.start).map(|(value, start)| value - start).collect()
    }
}

impl DifferentiableFunction for ExpectedGain<'_> {
    fn evaluate(&mut self, point: &[f64]) -> f64 {
        self.expected = multiply_elementwise(
            &self.compute_expected_statistics(&self.compute_weights(point)),
            &self.calibration,
        );
        let displacement = self.compute_displacement(point);
        self.objective.evaluate(&self.expected)
            - self.l2_penalty / 2.0 * dot(&displacement, &displacement)
    }

    fn compute_gradient(&self, point: &[f64]) -> Vec<f64> {
        let statistic_gradient = multiply_elementwise(
            &self.objective.compute_gradient(&self.expected),
            &self.calibration,
        );
        // The partial derivative for a weight is the covariance of its feature with the gain.
        let covariances = self.pool.sum(point.len(), |sentence, list, gains, sums| {
            let probabilities = &*self.probabilities[sentence].lock().expect("no thread panicked");
            list.statistics.compute_weighted_sums(&statistic_gradient, gains);
            let mean = dot_chunked::<LANES>(probabilities, gains);
            gains
                .iter_mut()
                .zip(probabilities)
                .for_each(|(gain, probability)| *gain = probability * (*gain - mean));
            for (sum, column) in sums.iter_mut().zip(list.features.iter()) {
                *sum += f64::from(dot_chunked::<LANES>(gains, column));
            }
        });
        let scale = self.compute_scale(point);
        let pairs = covariances.iter().zip(&self.deviations);
        let mut gradient: Vec<f64> =
            pairs.map(|(covariance, deviation)| scale * covariance / deviation).collect();
        let radial_component = dot(&gradient, point) * (scale / self.inverse_temperature).powi(2);
        add_scaled(&mut gradient, -radial_component, point);
        add_scaled(&mut gradient, -self.l2_penalty, &self.compute_displacement(point));
        gradient
    }
}
