//! The contents of a comparison table, shared by all formats. Field names are JSON keys.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::metrics::{Metric, WORDNET_INSTALL_HINT};
use crate::significance::{Comparison, ScoredSystem};

const SIGNIFICANCE_LEVEL: f64 = 0.05;

#[derive(Serialize)]
pub(crate) struct Summary<'a> {
    test: &'static str,
    resamples: usize,
    seed: u64,
    #[serde(skip)]
    pub metrics: &'a [Metric],
    #[serde(skip)]
    pub extra_baselines: &'a [&'a str],
    pub test_sets: Vec<SetSummary<'a>>,
}

#[derive(Serialize)]
pub(crate) struct SetSummary<'a> {
    pub name: &'a str,
    pub sentences: usize,
    pub signature: String,
    pub systems: Vec<Row<'a>>,
}

#[derive(Serialize)]
pub(crate) struct Row<'a> {
    pub name: &'a str,
    pub runs: usize,
    /// Relative to the first row, like `Cell::p_value`.
    pub percent_differing: Option<f64>,
    scores: BTreeMap<&'static str, Option<Cell>>,
}

#[derive(Serialize)]
pub(crate) struct Cell {
    score: f64,
    interval: [f64; 2],
    run_scores: Vec<f64>,
    run_deviation: Option<f64>,
    p_value: Option<f64>,
    /// Keyed by the name of an extra baseline.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    p_values_against: BTreeMap<String, f64>,
    #[serde(skip)]
    metric: Metric,
    #[serde(skip)]
    pub is_best: bool,
    #[serde(skip)]
    pub beats_baseline: bool,
}

impl Row<'_> {
    pub fn get_cell(&self, metric: &Metric) -> Option<&Cell> {
        self.scores[metric.name()].as_ref()
    }

    pub fn format_percent_differing(&self) -> String {
        self.percent_differing.map_or_else(String::new, |percent| format!("{percent:.1}%"))
    }
}

impl Cell {
    fn format_number(&self, value: f64) -> String {
        format!("{value:.*}", self.metric.decimals())
    }

    pub fn is_significant(&self) -> bool {
        self.p_value.is_some_and(|p_value| p_value < SIGNIFICANCE_LEVEL)
    }

    pub fn format_score(&self) -> String {
        self.format_number(self.score)
    }

    pub fn format_interval(&self) -> Option<String> {
        Some(format!("±{}", self.format_number((self.interval[1] - self.interval[0]) / 2.0)))
    }

    pub fn format_deviation(&self) -> Option<String> {
        self.run_deviation.map(|deviation| self.format_number(deviation))
    }

    pub fn format_p_value(&self) -> Option<String> {
        self.p_value.map(format_probability)
    }

    pub fn format_p_value_against(&self, baseline: &str) -> Option<String> {
        self.p_values_against.get(baseline).copied().map(format_probability)
    }
}

/// Never rounds down to 0.
fn format_probability(probability: f64) -> String {
    format!("{:.3}", probability.max(0.001))
}

fn build_rows<'a>(
    scored_systems: &[&ScoredSystem<'a>],
    metrics: &[Metric],
    extra_baselines: &[&str],
) -> Vec<Row<'a>> {
    let cell = |row: usize, column: usize| {
        let metric = metrics[column];
        let get_score = |scored: &&'_ ScoredSystem| {
            scored.measurements[column].as_ref().map(|measurement| measurement.distribution.score())
        };
        let distribution = &scored_systems[row].measurements[column].as_ref()?.distribution;
        let baseline = &scored_systems[0].measurements[column].as_ref()?.distribution;
        let compute_advantage = |other: f64| metric.sign() * (distribution.score() - other);
        // `p_value` already covers every pair that includes the first row.
        let other_rows = (1..scored_systems.len()).filter(|&other| row > 0 && other != row);
        let p_values_against = other_rows.filter_map(|other| {
            let ScoredSystem { system, measurements } = scored_systems[other];
            let baseline = &measurements[column].as_ref()?.distribution;
            let is_baseline = extra_baselines.contains(&system.name.as_str());
            is_baseline.then(|| (system.name.clone(), distribution.compute_p_value(baseline)))
        });
        Some(Cell {
            score: distribution.score(),
            interval: distribution.compute_interval(),
            run_scores: distribution.run_scores.clone(),
            run_deviation: distribution.compute_standard_deviation(),
            p_value: (row > 0).then(|| distribution.compute_p_value(baseline)),
            p_values_against: p_values_against.collect(),
            metric,
            is_best: scored_systems.len() > 1
                && scored_systems
                    .iter()
                    .filter_map(get_score)
                    .all(|other| compute_advantage(other) >= 0.0),
            beats_baseline: compute_advantage(baseline.score()) > 0.0,
        })
    };
    let row = |(row, scored): (usize, &&ScoredSystem<'a>)| Row {
        name: &scored.system.name,
        runs: scored.system.runs.len(),
        percent_differing: (row > 0)
            .then(|| scored.system.compute_percent_differing(scored_systems[0].system)),
        scores: (0..metrics.len())
            .map(|column| (metrics[column].name(), cell(row, column)))
            .collect(),
    };
    scored_systems.iter().enumerate().map(row).collect()
}

impl<'a> Summary<'a> {
    /// Summarises the named `systems` in that order, or all systems if `None`.
    pub fn new(comparison: &'a Comparison, systems: Option<&[&str]>) -> Self {
        let settings = &comparison.settings;
        let test_sets = comparison.sets.iter().map(|(set, scored_systems)| {
            let find_by_name =
                |name: &&str| scored_systems.iter().find(|scored| scored.system.name == *name);
            let scored_systems: Vec<_> = match systems {
                Some(names) => names.iter().filter_map(find_by_name).collect(),
                None => scored_systems.iter().collect(),
            };
            SetSummary {
                name: &set.name,
                sentences: set.references.sentence_count(),
                signature: settings.options.format_signature(&set.references),
                systems: build_rows(
                    &scored_systems,
                    &settings.metrics,
                    &comparison.extra_baselines,
                ),
            }
        });
        Self {
            test: "two-sided paired bootstrap over sentences and tuning runs",
            resamples: settings.resamples,
            seed: settings.seed,
            metrics: &settings.metrics,
            extra_baselines: &comparison.extra_baselines,
            test_sets: test_sets.collect(),
        }
    }

    /// The footnotes of a table.
    pub fn format_footnotes(&self) -> Vec<String> {
        let rows = || self.test_sets.iter().flat_map(|set| &set.systems);
        let Self { test, resamples, seed, .. } = self;
        let mut footnotes = vec![
            format!("±: 95% interval. *: p < {SIGNIFICANCE_LEVEL} against the first system."),
            format!("Test: {test}, {resamples} resamples, seed {seed}."),
        ];
        if rows().any(|row| row.runs > 1) {
            footnotes
                .push("Scores are means over tuning runs; sd is their standard deviation.".into());
        }
        for set in &self.test_sets {
            let name =
                if self.test_sets.len() > 1 { format!(" of {}", set.name) } else { String::new() };
            footnotes.push(format!("Signature{name}: {}", set.signature));
        }
        if rows().any(|row| row.scores.values().any(Option::is_none)) {
            footnotes.push(format!("n/a: unavailable. {WORDNET_INSTALL_HINT}."));
        }
        footnotes
    }
}
