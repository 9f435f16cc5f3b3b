//! Tuning.

use std::path::PathBuf;

use polyseme_decoder::MAX_N_BEST;
use polyseme_engine::Dataset;
use polyseme_engine::training::Monitor;
use polyseme_engine::tuning::{Options, TuningJob};
use polyseme_tune::TuningSettings;
use pyo3::prelude::*;

use crate::arguments::{CorpusArguments, check_range, parse_optional_argument};
use crate::job::{Cancellation, JobSettings};
use crate::selection::SystemArguments;

/// `None` selects the engine's default.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct TuningArguments {
    model: PathBuf,
    source: PathBuf,
    references: Vec<PathBuf>,
    optimizer: Option<String>,
    objective: Option<String>,
    seed: Option<u64>,
    iterations: Option<i64>,
    n_best: Option<i64>,
    restart: bool,
}

/// The system's name, the objective's name, its best score, and whether the weights were stored.
type TuningRecord = (String, &'static str, f64, bool);

#[pyfunction]
pub fn tune_model(
    py: Python,
    tuning: TuningArguments,
    system: SystemArguments,
    corpus: CorpusArguments,
    job: JobSettings,
) -> PyResult<Vec<TuningRecord>> {
    let cancellation = Cancellation::default();
    let selection = system.into_selection(&cancellation)?;
    let (source_options, pair_options) = corpus.to_options()?;
    let optimizer = parse_optional_argument("optimizer", &tuning.optimizer)?;
    let objective = parse_optional_argument("objective", &tuning.objective)?;
    let iterations = check_range("iterations", tuning.iterations, 1..=usize::MAX)?;
    let n_best = check_range("n_best", tuning.n_best, 1..=MAX_N_BEST)?;
    job.run_with_cancellation(py, &cancellation, |job| {
        let mut selected = selection.open(&tuning.model)?;
        let systems = selected.list_systems_to_tune();
        let model = &mut selected.model;
        let (source, references) = (&tuning.source, &tuning.references);
        let dev = Dataset::read_with(model, source, references, &source_options, &pair_options)?;
        let mut options = Options::new(model);
        options.optimizer = optimizer.unwrap_or(options.optimizer);
        options.objective = objective.unwrap_or(options.objective);
        options.iterations = iterations.unwrap_or(options.iterations);
        options.n_best = n_best.unwrap_or(options.n_best);
        let seed = tuning.seed.unwrap_or(TuningSettings::default().seed);
        let tuning_job = TuningJob { dev: &dev, options: &options, seed, restart: tuning.restart };
        let metric = options.objective;
        let records = systems.into_iter().map(|system| {
            let outcome = job.run_stage(&format!("Tuning {}", system.name), |progress| {
                tuning_job.run(model, &system, |iteration| {
                    let (number, score) = (iteration.number, iteration.score);
                    job.log(&format!("Iteration {number}: {} {score:.2}", metric.label()));
                    progress(number as f64 / options.iterations as f64);
                })
            })?;
            Ok((system.name, metric.name(), outcome.best.score, outcome.is_stored))
        });
        records.collect()
    })
}
