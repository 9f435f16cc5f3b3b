//! The outer loop: decode, merge the n-best lists, optimise within a trust region, and keep the
//! best weights.

use fastrand::Rng;
use polyseme_eval::{MetricScorer, Statistics};
use rayon::prelude::*;

use crate::generator::NBestGenerator;
use crate::optimizer::Optimizer;
use crate::pool::Pool;
use crate::trust_region::TrustRegion;

/// No stopping rule applies while more than this fraction of the decoded hypotheses is new.
const MAX_NEW_FRACTION: f64 = 0.5;
/// Tuning stops after this many accepted steps that each fall short of `MIN_PROGRESS`.
const MAX_STALLED_ITERATIONS: usize = 3;
/// The relative gain over the best score that resets the count of stalled iterations.
const MIN_PROGRESS: f64 = 1e-3;
/// Tuning stops when the length of the next step is below this.
const MIN_STEP_LENGTH: f64 = 0.05;
/// A step is rejected if its score is worse than the best score by this fraction.
const REJECTION_LOSS: f64 = 0.02;
/// Beyond this loss the output is degenerate. Its hypotheses would dominate the feature variances
/// and expected statistics, so they are removed from the pool.
const COLLAPSE_LOSS: f64 = 0.05;

#[derive(Clone, Debug, PartialEq)]
pub struct TuningSettings {
    pub optimizer: Optimizer,
    pub seed: u64,
    /// The maximum number of weight updates. Tuning usually converges sooner.
    pub iterations: usize,
}

impl Default for TuningSettings {
    fn default() -> Self {
        Self { optimizer: Optimizer::default(), seed: 1, iterations: 15 }
    }
}

/// One decoding pass over the tuning set.
#[derive(Clone, Debug, PartialEq)]
pub struct Iteration {
    /// 0 for the starting weights.
    pub number: usize,
    pub weights: Vec<f32>,
    /// The metric's score of the 1-best translations.
    pub score: f64,
}

/// Returns the iteration with the best score, which is the starting one if no other is better.
/// `observe` is called after every iteration. The result does not depend on the number of threads.
pub fn tune<D: NBestGenerator>(
    decoder: &D,
    scorer: &MetricScorer,
    start: &[f32],
    settings: &TuningSettings,
    mut observe: impl FnMut(&Iteration),
) -> Result<Iteration, D::Error> {
    let metric = scorer.metric();
    let mut pool = Pool::new(scorer.sentence_count(), start.len(), metric.statistic_count());
    let mut rng = Rng::with_seed(settings.seed);
    let mut trust_region = TrustRegion::new();

    let mut pass = decode_tuning_set(decoder, scorer, start, &mut pool)?;
    let mut best = Iteration { number: 0, weights: start.into(), score: metric.score(&pass.total) };
    observe(&best);
    let mut best_gain = metric.gain(&pass.total);
    let mut center = best.weights.clone();
    let mut stalled_iteration_count = 0;
    for number in 1..=settings.iterations {
        let may_stop = !pass.is_pool_growing();
        if may_stop && stalled_iteration_count >= MAX_STALLED_ITERATIONS {
            break;
        }
        let origin: Vec<f64> = center.iter().copied().map(f64::from).collect();
        let proposal = settings.optimizer.propose_weights(&pool, metric, &origin, &mut rng);
        let step = trust_region.clip_step(&origin, &proposal, &pool.compute_standard_deviations());
        if may_stop && step.length < MIN_STEP_LENGTH {
            break;
        }

        let weights: Vec<f32> = step.weights.iter().map(|&weight| weight as f32).collect();
        let previous_lengths = pool.get_list_lengths();
        pass = decode_tuning_set(decoder, scorer, &weights, &mut pool)?;
        let iteration = Iteration { number, weights, score: metric.score(&pass.total) };
        observe(&iteration);

        let gain = metric.gain(&pass.total);
        let (progress, gain_scale) = (gain - best_gain, best_gain.abs());
        if progress < -COLLAPSE_LOSS * gain_scale && pass.is_pool_growing() {
            pool.truncate_lists(&previous_lengths);
        }
        if progress < -REJECTION_LOSS * gain_scale {
            // This does not count as a stall: a shorter step may still gain.
            trust_region.shrink(&step);
            center.clone_from(&best.weights);
            continue;
        }
        center.clone_from(&iteration.weights);
        if progress >= 0.0 {
            trust_region.expand(&step);
        }
        if progress > 0.0 {
            (best, best_gain) = (iteration, gain);
        }
        if progress > MIN_PROGRESS * gain_scale {
            stalled_iteration_count = 0;
        } else {
            stalled_iteration_count += 1;
        }
        // The optimiser has converged on this pool.
        if pass.new_count == 0 && !step.is_clipped {
            break;
        }
    }
    Ok(best)
}

/// The result of decoding the tuning set once.
struct DecodingPass {
    /// The summed metric statistics of the 1-best translations.
    total: Vec<f64>,
    hypothesis_count: usize,
    /// The number of hypotheses that were not in the pool.
    new_count: usize,
}

impl DecodingPass {
    fn is_pool_growing(&self) -> bool {
        self.new_count as f64 > MAX_NEW_FRACTION * self.hypothesis_count as f64
    }
}

/// Decodes every sentence with `weights`, and merges its n-best list into `pool`.
fn decode_tuning_set<D: NBestGenerator>(
    decoder: &D,
    scorer: &MetricScorer,
    weights: &[f32],
    pool: &mut Pool,
) -> Result<DecodingPass, D::Error> {
    let weighted = decoder.with_weights(weights)?;
    let lists = pool.lists.par_iter_mut().enumerate().with_max_len(1);
    let results = lists.map(|(sentence, list)| {
        let hypotheses = decoder.n_best(sentence, &weighted)?;
        let statistics = scorer.score_sentence(sentence, [hypotheses[0].text.as_str()]);
        Ok((statistics, hypotheses.len(), list.merge(sentence, &hypotheses, scorer)))
    });
    let mut one_best_statistics = Statistics::new(pool.statistic_count);
    let (mut hypothesis_count, mut new_count) = (0, 0);
    for result in results.collect::<Vec<_>>() {
        let (statistics, list_length, added_count) = result?;
        one_best_statistics.push(statistics.row(0));
        hypothesis_count += list_length;
        new_count += added_count;
    }
    Ok(DecodingPass { total: one_best_statistics.total(), hypothesis_count, new_count })
}
