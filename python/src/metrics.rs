//! Translation metrics.

use polyseme_eval::{Metric, MetricOptions, MetricScorer, References};
use pyo3::prelude::*;

use crate::arguments::{parse_argument, parse_optional_argument};
use crate::job::JobSettings;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct MetricArguments {
    metric: String,
    tokenize: Option<String>,
    lowercase: bool,
    tokenize_ter: bool,
}

/// The metric's label, the score, its components and the signature.
type ScoreRecord = (&'static str, f64, Option<String>, String);

#[pyfunction]
pub fn score_corpus(
    py: Python,
    hypotheses: Vec<String>,
    references: Vec<Vec<String>>,
    arguments: MetricArguments,
) -> PyResult<ScoreRecord> {
    let metric: Metric = parse_argument("metric", &arguments.metric)?;
    let options = MetricOptions {
        tokenizer: parse_optional_argument("tokenize", &arguments.tokenize)?,
        lowercase: arguments.lowercase,
        tokenize_ter: arguments.tokenize_ter,
        wordnet: None,
    };
    JobSettings::default().run(py, |_| {
        let references = References::new(references)?;
        let scorer = MetricScorer::new(metric, &references, &options)?;
        let total = scorer.score_corpus(&hypotheses)?.total();
        let signature = options.format_signature(&references);
        Ok((metric.label(), metric.score(&total), metric.format_details(&total), signature))
    })
}
