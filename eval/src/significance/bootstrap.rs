//! The bootstrap (Koehn 2004), over sentences and over tuning runs.

use fastrand::Rng;
use polyseme_util::simd::vectorized;
use rayon::prelude::*;

use crate::metrics::{Metric, Statistics};

/// The number of columns summed together: few enough for the sums to stay in vector registers.
const TILE_WIDTH: usize = 32;
/// Score differences below this are ties, so that summation order does not matter.
const TIE_TOLERANCE: f64 = 1e-9;

#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Tile([f64; TILE_WIDTH]);

/// The sum of `rows.len()` rows sampled with replacement.
#[inline(always)]
fn sum_sampled_rows(rows: &[Tile], mut rng: Rng) -> Tile {
    let mut sum = Tile::default();
    for _ in 0..rows.len() {
        let sample = &rows[rng.usize(..rows.len())];
        sum.0.iter_mut().zip(&sample.0).for_each(|(sum, value)| *sum += value);
    }
    sum
}

/// The scores of each output on `resamples` test sets sampled with replacement. All outputs use the
/// same samples, which makes the test paired.
pub fn resample_sentences(
    outputs: &[(Metric, &Statistics)],
    resamples: usize,
    seed: u64,
) -> Vec<Vec<f64>> {
    let Some((_, first)) = outputs.first() else { return Vec::new() };
    let width: usize = outputs.iter().map(|(metric, _)| metric.statistic_count()).sum();
    let mut tiles = vec![vec![Tile::default(); first.len()]; width.div_ceil(TILE_WIDTH)];
    let columns = outputs.iter().flat_map(|&(metric, statistics)| {
        (0..metric.statistic_count()).map(move |index| statistics.rows().map(move |row| row[index]))
    });
    for (column, values) in columns.enumerate() {
        let rows = tiles[column / TILE_WIDTH].iter_mut();
        rows.zip(values).for_each(|(row, value)| row.0[column % TILE_WIDTH] = value);
    }
    let mut seeds = Rng::with_seed(seed);
    let mut totals: Vec<_> = (0..resamples).map(|_| (seeds.fork(), Vec::<f64>::new())).collect();
    for rows in &tiles {
        totals.par_iter_mut().for_each(|(rng, total)| {
            total.extend(
                vectorized(
                    #[inline(always)]
                    || sum_sampled_rows(rows, rng.clone()),
                )
                .0,
            );
        });
    }
    let mut column = 0;
    let scores = |&(metric, _): &(Metric, _)| {
        let columns = column..column + metric.statistic_count();
        column = columns.end;
        totals.iter().map(|(_, total)| metric.score(&total[columns.clone()])).collect()
    };
    outputs.iter().map(scores).collect()
}

fn compute_mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}

/// The bootstrap distribution of one system's score on one metric.
pub struct Distribution {
    pub run_scores: Vec<f64>,
    resampled: Vec<f64>,
}

impl Distribution {
    /// Resamples the tuning runs, given each run's score and its result from `resample_sentences`.
    pub fn new(run_scores: Vec<f64>, resampled_runs: &[Vec<f64>], seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        // Sampling n - 1 of n runs makes the variance of their mean unbiased; n would underestimate
        // it.
        let sample_size = (run_scores.len() - 1).max(1);
        let resample = |index: usize| {
            compute_mean(
                (0..sample_size).map(|_| resampled_runs[rng.usize(..run_scores.len())][index]),
            )
        };
        let resampled = (0..resampled_runs[0].len()).map(resample).collect();
        Self { run_scores, resampled }
    }

    pub fn score(&self) -> f64 {
        compute_mean(self.run_scores.iter().copied())
    }

    /// The sample standard deviation over runs, if there are several.
    pub fn compute_standard_deviation(&self) -> Option<f64> {
        let (score, run_count) = (self.score(), self.run_scores.len());
        let squares: f64 = self.run_scores.iter().map(|run| (run - score).powi(2)).sum();
        (run_count > 1).then(|| (squares / (run_count - 1) as f64).sqrt())
    }

    /// The 95% percentile interval.
    pub fn compute_interval(&self) -> [f64; 2] {
        let mut scores = self.resampled.clone();
        let tail = scores.len() / 40;
        [tail, scores.len() - 1 - tail]
            .map(|index| *scores.select_nth_unstable_by(index, f64::total_cmp).1)
    }

    /// The two-sided p-value: the fraction of resamples whose difference deviates from the observed
    /// difference d by at least |d|. Ties count, so identical systems get 1.
    pub fn compute_p_value(&self, other: &Self) -> f64 {
        let observed = self.score() - other.score();
        let differences =
            self.resampled.iter().zip(&other.resampled).map(|(left, right)| left - right);
        let extreme = differences
            .filter(|sample| (sample - observed).abs() + TIE_TOLERANCE >= observed.abs());
        (extreme.count() + 1) as f64 / (self.resampled.len() + 1) as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A system with one run per entry of `error_probabilities`, on 200 one-word sentences.
    fn simulate_system(error_probabilities: &[f64], rng: &mut Rng) -> Distribution {
        let run = |&probability: &f64| {
            let mut run = Statistics::new(Metric::Wer.statistic_count());
            (0..200).for_each(|_| run.push(&[f64::from(rng.f64() < probability), 1.0]));
            run
        };
        let runs: Vec<_> = error_probabilities.iter().map(run).collect();
        let outputs: Vec<_> = runs.iter().map(|run| (Metric::Wer, run)).collect();
        let scores = runs.iter().map(|run| Metric::Wer.score(&run.total())).collect();
        Distribution::new(scores, &resample_sentences(&outputs, 400, 1), rng.u64(..))
    }

    #[test]
    fn interval_matches_the_binomial_interval() {
        let [low, high] = simulate_system(&[0.5], &mut Rng::with_seed(1)).compute_interval();
        let expected = 2.0 * 1.96 * 100.0 * (0.25f64 / 200.0).sqrt();
        assert!((high - low - expected).abs() < 2.0, "{low} to {high}");
    }

    #[test]
    fn false_positive_rate_is_five_percent() {
        let mut rng = Rng::with_seed(2);
        let mut p_value = || {
            simulate_system(&[0.4], &mut rng).compute_p_value(&simulate_system(&[0.4], &mut rng))
        };
        let false_positive_count = (0..300).filter(|_| p_value() < 0.05).count();
        assert!((5..=25).contains(&false_positive_count), "{false_positive_count} of 300");
    }

    #[test]
    fn variance_between_runs_raises_the_p_value() {
        let mut rng = Rng::with_seed(3);
        let baseline = simulate_system(&[0.5, 0.5, 0.5], &mut rng);
        assert!(simulate_system(&[0.3, 0.3, 0.3], &mut rng).compute_p_value(&baseline) < 0.01);
        assert!(simulate_system(&[0.05, 0.15, 0.7], &mut rng).compute_p_value(&baseline) > 0.1);
    }
}
