//! Several systems, each with one or more tuning runs, scored on several test sets.

use polyseme_storage::{Error, Result};
use polyseme_util::stable_hash;
use rayon::prelude::*;

use super::bootstrap::{Distribution, resample_sentences};
use crate::metrics::{Metric, MetricOptions, MetricScorer, Statistics};
use crate::output::Output;
use crate::test_set::{SystemOutputs, TestSet};

#[derive(Clone, Debug)]
pub struct ComparisonSettings {
    pub metrics: Vec<Metric>,
    pub options: MetricOptions,
    pub resamples: usize,
    pub seed: u64,
}

impl Default for ComparisonSettings {
    fn default() -> Self {
        Self {
            metrics: Metric::DEFAULT.into(),
            options: MetricOptions::default(),
            resamples: 1000,
            seed: 1,
        }
    }
}

/// One system on one metric.
pub(crate) struct Measurement {
    pub runs: Vec<Statistics>,
    pub distribution: Distribution,
}

/// One system on one test set.
pub(crate) struct ScoredSystem<'a> {
    pub system: &'a SystemOutputs,
    /// One per metric of the settings; `None` where the metric is unavailable.
    pub measurements: Vec<Option<Measurement>>,
}

/// Scores with their bootstrap distributions, from which tables and the HTML report are rendered.
///
/// ```
/// use polyseme_eval::{
///     Comparison, ComparisonSettings, Metric, References, SystemOutputs, TableFormat, TestSet,
/// };
///
/// let system = |name: &str, line: &str| SystemOutputs {
///     name: name.into(),
///     runs: vec![vec![line.to_owned().into()]],
/// };
/// let sets = [TestSet {
///     name: "travel".into(),
///     source: Vec::new(),
///     references: References::new(vec![vec!["turn right at the bank".into()]])?,
///     systems: vec![system("plain", "turn law at the bank"), system("psd", "turn right at the bank")],
/// }];
/// let settings = ComparisonSettings { metrics: vec![Metric::Wer], ..Default::default() };
/// let comparison = Comparison::new(&sets, &settings)?;
/// assert!(comparison.format_table(TableFormat::Markdown).contains("| plain | 20.00 |"));
/// # Ok::<(), polyseme_storage::Error>(())
/// ```
pub struct Comparison<'a> {
    pub(crate) settings: ComparisonSettings,
    pub(crate) sets: Vec<(&'a TestSet, Vec<ScoredSystem<'a>>)>,
    /// The names of the systems that others are tested against, besides the first system.
    pub(crate) extra_baselines: Vec<&'a str>,
}

impl<'a> Comparison<'a> {
    /// METEOR with synonyms is reported as unavailable if WordNet is not installed.
    pub fn new(sets: &'a [TestSet], settings: &ComparisonSettings) -> Result<Self> {
        if settings.resamples == 0 || settings.metrics.is_empty() || sets.is_empty() {
            return Err(Error::Invalid(
                "a comparison requires at least one test set, one metric and one resample".into(),
            ));
        }
        let sets = sets
            .iter()
            .map(|set| Ok((set, set.score_systems(settings)?)))
            .collect::<Result<_>>()?;
        Ok(Self { settings: settings.clone(), sets, extra_baselines: Vec::new() })
    }

    /// Makes every table that shows the system `name` also give each other system's p-value
    /// against it. Fails if no test set has that system.
    pub fn add_baseline(&mut self, name: &str) -> Result<()> {
        let mut systems = self.sets.iter().flat_map(|&(set, _)| &set.systems);
        let Some(system) = systems.find(|system| system.name == name) else {
            let names: Vec<_> = self.sets[0].0.systems.iter().map(|system| &*system.name).collect();
            let message = format!("unknown system `{name}`; expected one of {}", names.join(", "));
            return Err(Error::Invalid(message));
        };
        if !self.extra_baselines.contains(&name) {
            self.extra_baselines.push(&system.name);
        }
        Ok(())
    }
}

impl TestSet {
    fn score_systems(&self, settings: &ComparisonSettings) -> Result<Vec<ScoredSystem<'_>>> {
        if self.systems.is_empty() || self.systems.iter().any(|system| system.runs.is_empty()) {
            return Err(Error::Invalid(
                "a comparison requires at least one system, each with at least one run".into(),
            ));
        }
        if !self.source.is_empty() {
            self.references.check_length("the source", self.source.len())?;
        }
        let runs: Vec<&[Output]> =
            self.systems.iter().flat_map(|system| &system.runs).map(Vec::as_slice).collect();
        let score_runs = |&metric: &Metric| {
            let scorer =
                MetricScorer::new_if_available(metric, &self.references, &settings.options)?;
            scorer.map(|scorer| scorer.score_corpora(&runs)).transpose()
        };
        let by_metric: Vec<_> =
            settings.metrics.par_iter().map(score_runs).collect::<Result<_>>()?;

        let outputs = settings.metrics.iter().zip(&by_metric);
        let outputs =
            outputs.flat_map(|(&metric, runs)| runs.iter().flatten().map(move |run| (metric, run)));
        let mut resampled =
            resample_sentences(&Vec::from_iter(outputs), settings.resamples, settings.seed)
                .into_iter();

        let mut scored_systems: Vec<_> = self
            .systems
            .iter()
            .map(|system| ScoredSystem { system, measurements: Vec::new() })
            .collect();
        for (metric, statistics) in settings.metrics.iter().zip(by_metric) {
            let mut statistics = statistics.map(Vec::into_iter);
            for ScoredSystem { system, measurements } in &mut scored_systems {
                measurements.push(statistics.as_mut().map(|statistics| {
                    let runs: Vec<_> = statistics.take(system.runs.len()).collect();
                    let resampled: Vec<_> = resampled.by_ref().take(runs.len()).collect();
                    let scores = runs.iter().map(|run| metric.score(&run.total())).collect();
                    // Seeding by name makes a system's results independent of the other systems
                    // compared.
                    let seed = settings.seed ^ stable_hash(system.name.as_bytes());
                    Measurement { runs, distribution: Distribution::new(scores, &resampled, seed) }
                }));
            }
        }
        Ok(scored_systems)
    }
}
