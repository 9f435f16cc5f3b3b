//! Every optimiser on a synthetic task whose best weights are known.

use std::convert::Infallible;
use std::sync::atomic::{AtomicUsize, Ordering};

use fastrand::Rng;
use polyseme_eval::{Metric, MetricOptions, MetricScorer, References};
use polyseme_tune::{Hypothesis, Iteration, NBestGenerator, Optimizer, TuningSettings, tune};

const SENTENCE_COUNT: usize = 70;
const LENGTH: usize = 12;
/// These favour wrong words and noise.
const BAD_START: [f32; 5] = [0.1, 0.05, 0.3, -0.2, 0.1];

/// The hypotheses of a sentence are copies of its reference with words replaced or dropped. Their
/// features are two noisy counts of the wrong words, pure noise, the length and a constant.
struct SyntheticTask {
    hypotheses: Vec<Vec<Hypothesis>>,
}

impl SyntheticTask {
    fn new() -> Self {
        let mut rng = Rng::with_seed(7);
        let mut hypothesis = || {
            let length = LENGTH - rng.usize(..4);
            let word = |index| if rng.f32() < 0.3 { "wrong".into() } else { format!("w{index}") };
            let words: Vec<String> = (0..length).map(word).collect();
            let wrong = words.iter().filter(|word| *word == "wrong").count() as f32;
            let features = vec![
                wrong + 3.0 * rng.f32(),
                -10.0 * (wrong + 3.0 * rng.f32()),
                5.0 * rng.f32(),
                length as f32,
                1.0,
            ];
            Hypothesis { text: words.join(" "), features }
        };
        Self {
            hypotheses: (0..SENTENCE_COUNT)
                .map(|_| (0..60).map(|_| hypothesis()).collect())
                .collect(),
        }
    }
}

/// Returns the best iteration and all iterations.
fn run_tuning(
    task: &impl NBestGenerator<Error = Infallible>,
    metric: Metric,
    start: &[f32],
    settings: &TuningSettings,
) -> (Iteration, Vec<Iteration>) {
    let reference: Vec<String> = (0..LENGTH).map(|index| format!("w{index}")).collect();
    let references = References::new(vec![vec![reference.join(" "); SENTENCE_COUNT]]).unwrap();
    let scorer = MetricScorer::new(metric, &references, &MetricOptions::default()).unwrap();
    let mut history = Vec::new();
    let Ok(best) =
        tune(task, &scorer, start, settings, |iteration| history.push(iteration.clone()));
    (best, history)
}

impl NBestGenerator for SyntheticTask {
    type Weighted = Vec<f32>;
    type Error = Infallible;

    fn with_weights(&self, weights: &[f32]) -> Result<Vec<f32>, Infallible> {
        Ok(weights.into())
    }

    fn n_best(&self, sentence: usize, weights: &Vec<f32>) -> Result<Vec<Hypothesis>, Infallible> {
        let score = |hypothesis: &Hypothesis| -> f32 {
            hypothesis.features.iter().zip(weights).map(|(value, weight)| value * weight).sum()
        };
        let mut list = self.hypotheses[sentence].clone();
        list.sort_by(|left, right| score(right).total_cmp(&score(left)));
        list.truncate(15);
        Ok(list)
    }
}

fn create_settings(optimizer: Optimizer, seed: u64) -> TuningSettings {
    TuningSettings { optimizer, seed, ..TuningSettings::default() }
}

#[test]
fn every_optimizer_approaches_the_target_score_on_every_metric() {
    let task = SyntheticTask::new();
    let untuned = TuningSettings { iterations: 0, ..TuningSettings::default() };
    for metric in Metric::DEFAULT.into_iter().filter(|&metric| metric != Metric::Meteor) {
        let target_score = run_tuning(&task, metric, &[-1.0, 0.1, 0.0, 1.5, 0.0], &untuned).0.score;
        for optimizer in Optimizer::ALL {
            let (best, history) =
                run_tuning(&task, metric, &BAD_START, &create_settings(optimizer, 1));
            let gap_fraction = (best.score - history[0].score) / (target_score - history[0].score);
            assert!(
                gap_fraction > 0.9,
                "{optimizer} on {metric}: {} against {target_score}",
                best.score
            );
        }
    }
}

#[test]
fn the_result_depends_on_the_seed_but_not_on_the_thread_count() {
    let task = SyntheticTask::new();
    for optimizer in Optimizer::ALL {
        let run = |threads, seed| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| {
                run_tuning(&task, Metric::Bleu, &BAD_START, &create_settings(optimizer, seed))
            })
        };
        assert_eq!(run(1, 5), run(3, 5), "{optimizer}");
        assert_ne!(run(1, 5), run(1, 6), "{optimizer}");
    }
}

#[test]
fn the_best_iteration_is_kept_even_if_it_is_the_first() {
    let task = SyntheticTask::new();
    let (tuned, history) =
        run_tuning(&task, Metric::Ter, &BAD_START, &create_settings(Optimizer::Mert, 1));
    assert!(history.iter().all(|iteration| iteration.score >= tuned.score));
    let (retuned, history) =
        run_tuning(&task, Metric::Ter, &tuned.weights, &create_settings(Optimizer::Mira, 1));
    assert!(history.len() > 1);
    assert_eq!((retuned.number, retuned.weights), (0, tuned.weights));
}

#[test]
fn zero_weights_are_a_usable_start() {
    let task = SyntheticTask::new();
    for optimizer in Optimizer::ALL {
        let (best, history) =
            run_tuning(&task, Metric::Bleu, &[0.0; 5], &create_settings(optimizer, 1));
        assert!(best.score > history[0].score + 20.0, "{optimizer}");
    }
}

#[test]
fn single_hypothesis_lists_keep_the_weights_finite() {
    let mut task = SyntheticTask::new();
    task.hypotheses.iter_mut().for_each(|list| list.truncate(1));
    for optimizer in Optimizer::ALL {
        let (_, history) =
            run_tuning(&task, Metric::Bleu, &BAD_START, &create_settings(optimizer, 1));
        assert!(
            history
                .iter()
                .flat_map(|iteration| &iteration.weights)
                .all(|weight| weight.is_finite())
        );
    }
}

/// A task with a cliff: once the length bonus exceeds 0.4 times the cost of a wrong word, the
/// decoder appends wrong words. No n-best list from before the cliff contains such a hypothesis.
struct TaskWithCliff(SyntheticTask);

impl NBestGenerator for TaskWithCliff {
    type Weighted = Vec<f32>;
    type Error = Infallible;

    fn with_weights(&self, weights: &[f32]) -> Result<Vec<f32>, Infallible> {
        Ok(weights.into())
    }

    fn n_best(&self, sentence: usize, weights: &Vec<f32>) -> Result<Vec<Hypothesis>, Infallible> {
        let mut list = self.0.n_best(sentence, weights)?;
        let bonus_ratio = weights[3] / (10.0 * weights[1] - weights[0]);
        if bonus_ratio > 0.4 {
            // The padded hypotheses win narrowly, so they reveal little about the cliff's position.
            let wrong_count = 0.99 * bonus_ratio * LENGTH as f32;
            for Hypothesis { text, features } in &mut list {
                *text += &" wrong".repeat(LENGTH);
                features[0] += wrong_count;
                features[1] -= 10.0 * wrong_count;
                features[3] += LENGTH as f32;
            }
        }
        Ok(list)
    }
}

#[test]
fn every_optimizer_backs_off_after_a_step_that_collapses_the_score() {
    let task = TaskWithCliff(SyntheticTask::new());
    let start = [-1.0, 0.1, 0.0, -0.2, 0.0];
    let untuned = TuningSettings { iterations: 0, ..TuningSettings::default() };
    let near_cliff = [-1.0, 0.1, 0.0, 0.75, 0.0];
    let target_score = run_tuning(&task, Metric::Bleu, &near_cliff, &untuned).0.score;
    for optimizer in Optimizer::ALL {
        let (best, history) =
            run_tuning(&task, Metric::Bleu, &start, &create_settings(optimizer, 1));
        let scores: Vec<f64> = history.iter().map(|iteration| iteration.score).collect();
        assert!(scores.iter().any(|&score| score < 0.8 * scores[0]), "{optimizer}: {scores:?}");
        let gap_fraction = (best.score - scores[0]) / (target_score - scores[0]);
        assert!(gap_fraction > 0.8, "{optimizer}: {scores:?}, expected {target_score}");
    }
}

/// Has a constant score, and yields only new hypotheses in iterations 0 to 6.
#[derive(Default)]
struct TaskWithGrowingLists {
    pass_count: AtomicUsize,
}

impl NBestGenerator for TaskWithGrowingLists {
    type Weighted = usize;
    type Error = Infallible;

    fn with_weights(&self, _: &[f32]) -> Result<usize, Infallible> {
        Ok(self.pass_count.fetch_add(1, Ordering::Relaxed).min(6))
    }

    fn n_best(&self, _: usize, pass: &usize) -> Result<Vec<Hypothesis>, Infallible> {
        Ok(vec![Hypothesis { text: format!("w0 w1 w2 w3 wrong{pass}"), features: vec![1.0] }])
    }
}

#[test]
fn tuning_continues_until_the_lists_stop_growing() {
    let task = TaskWithGrowingLists::default();
    let (_, history) = run_tuning(&task, Metric::Bleu, &[1.0], &TuningSettings::default());
    assert_eq!(history.last().unwrap().number, 7);
}
