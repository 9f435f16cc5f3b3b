//! Tunes the weights of any translator, whatever its features.
//!
//! ```no_run
//! use polyseme_engine::model::Sense;
//! use polyseme_engine::tuning::{Options, Tuner};
//! use polyseme_engine::{Dataset, Model};
//!
//! let mut model = Model::open("model")?;
//! let translator = model.translator(Sense::Psd)?;
//! let dev = Dataset::read(&translator, "dev.fr", &["dev.en"])?;
//! let tuned = Tuner::new(&translator, &dev, &Options::new(&model))?.run(1, |_| ())?;
//! model.store_weights("psd", &tuned.translator)?;
//! # Ok::<(), polyseme_engine::Error>(())
//! ```

use polyseme_decoder::NBest;
use polyseme_eval::{Metric, MetricOptions, MetricScorer};
use polyseme_tune::{Hypothesis, NBestGenerator, TuningSettings};
pub use polyseme_tune::{Iteration, Optimizer};

use crate::confidence::calibrate_confidence;
use crate::dataset::Dataset;
use crate::error::{Error, Result};
use crate::model::{Model, System};
use crate::translator::{PreparedSource, TranslateOptions, Translator};

pub const DEFAULT_N_BEST: usize = 100;

#[derive(Clone, Debug)]
pub struct Options {
    pub optimizer: Optimizer,
    /// The metric to improve.
    pub objective: Metric,
    pub scoring: MetricOptions,
    /// The number of distinct translations per sentence and iteration.
    pub n_best: usize,
    /// The maximum number of weight updates. Tuning usually converges sooner.
    pub iterations: usize,
}

impl Options {
    /// The defaults for a translator of `model`.
    pub fn new(model: &Model) -> Self {
        let TuningSettings { optimizer, iterations, .. } = TuningSettings::default();
        let scoring = model.resolve_metric_options(MetricOptions::default());
        let defaults = Self {
            optimizer,
            objective: Metric::Bleu,
            scoring,
            n_best: DEFAULT_N_BEST,
            iterations,
        };
        match model.config.lexicon {
            // Few 4-grams of a small corpus' translations are right, so BLEU alone is a weak signal.
            // Its default weights are near the optimum, and its iterations cost several times as much.
            Some(_) => Self { objective: Metric::BleuChrf, n_best: 50, iterations: 10, ..defaults },
            None => defaults,
        }
    }
}

/// A translator and a tuning set, prepared for any number of runs.
pub struct Tuner<'a> {
    translator: &'a Translator,
    dev: &'a Dataset,
    pub(crate) sources: Vec<PreparedSource>,
    metric_scorer: MetricScorer,
    options: Options,
    tunable_offsets: Vec<usize>,
    fixed_offsets: Vec<usize>,
}

pub struct Tuned {
    /// Has the weights of the best iteration.
    pub translator: Translator,
    pub best: Iteration,
}

impl<'a> Tuner<'a> {
    /// Calls the translator's sense scorers once per sentence; no run calls them again.
    pub fn new(translator: &'a Translator, dev: &'a Dataset, options: &Options) -> Result<Self> {
        let list_offsets = |tunable: bool| {
            let features = translator.decoder().features().iter();
            let features = features.filter(|feature| feature.tunable == tunable);
            features.flat_map(|feature| feature.range.clone()).collect()
        };
        Ok(Self {
            translator,
            dev,
            metric_scorer: MetricScorer::new(options.objective, &dev.references, &options.scoring)?,
            sources: dev.map_sentences(|index| dev.prepare(index, translator))?,
            options: options.clone(),
            tunable_offsets: list_offsets(true),
            fixed_offsets: list_offsets(false),
        })
    }

    /// Starts from the translator's weights, and keeps them if no iteration scores better.
    /// `observe` is called at the end of each iteration.
    pub fn run(&self, seed: u64, observe: impl FnMut(&Iteration)) -> Result<Tuned> {
        let Options { optimizer, iterations, .. } = self.options;
        let initial_weights = self.select_tunable(self.translator.decoder().weights());
        let settings = TuningSettings { optimizer, seed, iterations };
        let best =
            polyseme_tune::tune(self, &self.metric_scorer, &initial_weights, &settings, observe)?;
        Ok(Tuned { translator: self.with_weights(&best.weights)?, best })
    }

    fn select_tunable(&self, values: &[f32]) -> Vec<f32> {
        self.tunable_offsets.iter().map(|&offset| values[offset]).collect()
    }
}

impl NBestGenerator for Tuner<'_> {
    type Weighted = Translator;
    type Error = Error;

    fn with_weights(&self, tunable_weights: &[f32]) -> Result<Translator> {
        let mut weights = self.translator.decoder().weights().to_vec();
        for (&offset, &weight) in self.tunable_offsets.iter().zip(tunable_weights) {
            weights[offset] = weight;
        }
        self.translator.with_weights(weights)
    }

    fn n_best(&self, sentence: usize, translator: &Translator) -> Result<Vec<Hypothesis>> {
        let n_best = Some(NBest { count: self.options.n_best, distinct: true });
        let response = translator
            .search(&self.sources[sentence], &TranslateOptions { n_best, ..Default::default() })
            .map_err(|error| self.dev.locate_error(sentence, error))?;
        // The list may come from a wider search. The score to report is that of the actual output.
        let mut hypotheses = response.n_best;
        if hypotheses[0].text != response.best.text {
            hypotheses.insert(0, response.best);
        }
        // The fixed penalty for another OOV word outweighs any tuned weights.
        let best_values = hypotheses[0].derivation.features.clone();
        hypotheses.retain(|hypothesis| {
            let values = &hypothesis.derivation.features;
            self.fixed_offsets.iter().all(|&offset| values[offset] == best_values[offset])
        });
        let hypotheses = hypotheses.into_iter().map(|hypothesis| Hypothesis {
            features: self.select_tunable(&hypothesis.derivation.features),
            text: hypothesis.text,
        });
        Ok(hypotheses.collect())
    }
}

/// Tunes one system of a model and stores the result.
pub struct TuningJob<'a> {
    pub dev: &'a Dataset,
    pub options: &'a Options,
    pub seed: u64,
    /// Start from the default weights, and replace the stored ones even if those score better.
    pub restart: bool,
}

impl TuningJob<'_> {
    /// `observe` is called at the end of each iteration.
    pub fn run(
        &self,
        model: &mut Model,
        system: &System,
        observe: impl FnMut(&Iteration),
    ) -> Result<TuningOutcome> {
        let translator = match self.restart {
            true => model.create_untuned_translator(system)?,
            false => model.create_translator(system)?,
        };
        let tuner = Tuner::new(&translator, self.dev, self.options)?;
        let tuned = tuner.run(self.seed, observe)?;
        // Inherited weights are stored even if unbeaten, as their source may change later.
        let is_stored = tuned.best.number > 0
            || self.restart
            || !model.config.systems.contains_key(&system.name);
        if is_stored {
            model.store_weights(&system.name, &tuned.translator)?;
        }
        if is_stored || !model.config.confidence.contains_key(&system.name) {
            let calibrated = calibrate_confidence(&tuned.translator, self.dev, &tuner.sources)?;
            model.store_confidence(&system.name, calibrated.to_named())?;
        }
        Ok(TuningOutcome { best: tuned.best, is_stored })
    }
}

pub struct TuningOutcome {
    pub best: Iteration,
    /// False if no iteration beat the weights that the system already had.
    pub is_stored: bool,
}
