//! Minimum error rate training (Och 2003): exact line searches from several starting points.

use fastrand::Rng;
use polyseme_eval::Metric;
use polyseme_util::vector::add_scaled;
use rayon::prelude::*;

use crate::envelope::Envelope;
use crate::pool::{CHUNK_SIZE, Pool};
use crate::vectors::normalize_l1;

const RANDOM_RESTART_COUNT: usize = 2;
const MAX_SWEEPS: usize = 6;
/// Coordinate ascent stops after a sweep whose relative gain is below this.
const MIN_PROGRESS: f64 = 2e-4;
/// Narrower intervals are lost when the weights are rounded to single precision.
const MIN_INTERVAL: f64 = 1e-6;
/// The distance from the finite end of an unbounded interval to the step selected in it.
const UNBOUNDED_MARGIN: f64 = 0.01;

pub fn optimize(pool: &Pool, metric: Metric, weights: &[f64], rng: &mut Rng) -> Vec<f64> {
    let weights = normalize_l1(weights);
    let mut starts = vec![(weights.clone(), rng.fork())];
    for _ in 0..RANDOM_RESTART_COUNT {
        let start = weights.iter().map(|weight| weight * 2.0 * rng.f64()).collect();
        starts.push((start, rng.fork()));
    }
    let ascents = starts
        .into_par_iter()
        .map(|(start, rng)| CoordinateAscent::new(pool, metric, start).run(rng));
    let optima: Vec<CoordinateAscent> = ascents.collect();
    let best = optima
        .into_iter()
        .reduce(|best, optimum| if optimum.gain > best.gain { optimum } else { best });
    best.expect("`starts` is not empty").weights
}

struct CoordinateAscent<'a> {
    pool: &'a Pool,
    metric: Metric,
    weights: Vec<f64>,
    gain: f64,
    /// Per sentence, the model scores under `weights`.
    scores: Vec<Vec<f32>>,
}

/// The envelope breakpoints of a chunk of sentences along one direction.
struct Breakpoints {
    /// The summed statistics at minus infinity.
    first: Vec<f64>,
    steps: Vec<f64>,
    /// Per element of `steps`, one row with the change in the statistics.
    differences: Vec<f64>,
}

impl<'a> CoordinateAscent<'a> {
    fn new(pool: &'a Pool, metric: Metric, weights: Vec<f64>) -> Self {
        let mut scores = vec![Vec::new(); pool.lists.len()];
        let lists = pool.lists.par_iter().zip(&mut scores);
        let one_best_indices: Vec<usize> =
            lists.map(|(list, scores)| list.find_best(&weights, scores)).collect();
        Self {
            pool,
            metric,
            gain: metric.gain(&pool.sum_statistics(&one_best_indices)),
            weights,
            scores,
        }
    }

    /// Each sweep searches along the axes in random order, and then along its own net displacement.
    fn run(mut self, mut rng: Rng) -> Self {
        let mut axes: Vec<usize> = (0..self.pool.feature_count).collect();
        for _ in 0..MAX_SWEEPS {
            let (gain, start) = (self.gain, self.weights.clone());
            rng.shuffle(&mut axes);
            for &axis in &axes {
                let mut direction = vec![0.0; axes.len()];
                direction[axis] = 1.0;
                self.step_along(&direction);
            }
            let mut displacement = self.weights.clone();
            add_scaled(&mut displacement, -1.0, &start);
            self.step_along(&normalize_l1(&displacement));
            if self.gain - gain <= MIN_PROGRESS * gain.abs() {
                break;
            }
        }
        self
    }

    fn step_along(&mut self, direction: &[f64]) {
        let Some((step, gain)) = self.search_line(direction) else { return };
        self.gain = gain;
        add_scaled(&mut self.weights, step, direction);
        let lists = self.pool.lists.par_iter().zip(&mut self.scores).with_min_len(CHUNK_SIZE);
        lists.for_each_init(Vec::new, |slopes, (list, scores)| {
            list.features.compute_weighted_sums(direction, slopes);
            scores.iter_mut().zip(slopes).for_each(|(score, slope)| *score += step as f32 * *slope);
        });
    }

    /// The middle of the best interval along `direction` and its gain, if that is an improvement.
    fn search_line(&self, direction: &[f64]) -> Option<(f64, f64)> {
        let chunks = self.compute_breakpoints(direction);
        let mut total = vec![0.0; self.pool.statistic_count];
        let mut breakpoints: Vec<(f64, &[f64])> = Vec::new();
        for chunk in &chunks {
            add_scaled(&mut total, 1.0, &chunk.first);
            breakpoints
                .extend(chunk.steps.iter().copied().zip(chunk.differences.chunks(total.len())));
        }
        breakpoints.sort_unstable_by(|left, right| left.0.total_cmp(&right.0));
        let mut interval_start = breakpoints.first()?.0 - 2.0 * UNBOUNDED_MARGIN;
        breakpoints.push((breakpoints.last()?.0 + 2.0 * UNBOUNDED_MARGIN, &[]));

        let mut best: Option<(f64, f64)> = None;
        for (interval_end, difference) in breakpoints {
            if interval_end - interval_start > MIN_INTERVAL {
                let (step, gain) =
                    ((interval_start + interval_end) / 2.0, self.metric.gain(&total));
                // Of equally good intervals, the nearest disturbs the weights least.
                if best.is_none_or(|best| (gain, -step.abs()) > (best.1, -best.0.abs())) {
                    best = Some((step, gain));
                }
            }
            add_scaled(&mut total, 1.0, difference);
            interval_start = interval_end;
        }
        best.filter(|&(_, gain)| gain > self.gain)
    }

    fn compute_breakpoints(&self, direction: &[f64]) -> Vec<Breakpoints> {
        let statistic_count = self.pool.statistic_count;
        let chunks = self.pool.lists.par_chunks(CHUNK_SIZE).zip(self.scores.par_chunks(CHUNK_SIZE));
        let chunks = chunks.map(|(lists, scores)| {
            let mut chunk = Breakpoints {
                first: vec![0.0; statistic_count],
                steps: Vec::new(),
                differences: Vec::new(),
            };
            let (mut envelope, mut slopes) = (Envelope::default(), Vec::new());
            for (list, scores) in lists.iter().zip(scores) {
                list.features.compute_weighted_sums(direction, &mut slopes);
                let (first, breakpoints) = envelope.compute(scores, &slopes);
                list.statistics.add_row(first, 1.0, &mut chunk.first);
                for breakpoint in breakpoints {
                    chunk.steps.push(breakpoint.step);
                    chunk.differences.extend(list.statistics.iter().map(|column| {
                        f64::from(column[breakpoint.to as usize])
                            - f64::from(column[breakpoint.from as usize])
                    }));
                }
            }
            chunk
        });
        chunks.collect()
    }
}
