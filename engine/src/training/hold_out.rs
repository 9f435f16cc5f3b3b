//! Tunes without a tuning set: on pairs that a provisional model is trained without.

use std::path::Path;

use hashbrown::HashMap;
use polyseme_eval::References;
use polyseme_text::{Corpus, Text};

use super::data::TrainingData;
use super::origins::PairOrigins;
use crate::confidence::calibrate_confidence;
use crate::dataset::Dataset;
use crate::error::Result;
use crate::input::SourceSentence;
use crate::model::{Config, Model, SystemWeights};
use crate::monitor::Monitor;
use crate::tuning::{Options, Tuner};

/// One eligible pair in this many is held out.
const HELD_OUT_DIVISOR: usize = 8;
/// Weights tuned on fewer pairs are no better than the defaults.
pub const MIN_HELD_OUT_COUNT: usize = 100;
const MAX_HELD_OUT_COUNT: usize = 1000;
/// Pairs are held out in runs. Scattered ones would share their rare words with their neighbours,
/// as new text does not.
const RUN_COUNT: usize = 10;

/// The held-out pairs, as the user's files have them.
pub struct HeldOutPairs {
    /// For each training pair, whether it is held out.
    mask: Vec<bool>,
    sources: Vec<SourceSentence>,
    references: Vec<String>,
}

/// Marks runs of pairs from the heaviest corpora. A source that occurs twice is never held out,
/// since the provisional model would know its translation.
fn select_pairs(source: &Corpus, origins: &PairOrigins) -> Vec<bool> {
    let mut counts = HashMap::<&[u32], usize>::new();
    source.sentences.iter().for_each(|words| *counts.entry(words).or_default() += 1);
    let is_heaviest = origins.mark_heaviest_sentences();
    let eligible = Vec::from_iter(
        (0..source.len())
            .filter(|&index| is_heaviest[index] && counts[source.sentence(index)] == 1),
    );
    let run_length = (eligible.len() / HELD_OUT_DIVISOR).min(MAX_HELD_OUT_COUNT) / RUN_COUNT;
    let mut mask = vec![false; source.len()];
    for chunk in eligible.chunks_exact((eligible.len() / RUN_COUNT).max(1)) {
        chunk[chunk.len() - run_length..].iter().for_each(|&index| mask[index] = true);
    }
    mask
}

impl HeldOutPairs {
    /// `sides` has the raw text of each pair of `data`, and `annotated` its source sentence or
    /// nothing. Returns `None` if the corpus is too small.
    pub fn select(
        data: &TrainingData,
        sides: &[Text; 2],
        annotated: &[SourceSentence],
    ) -> Option<Self> {
        let mask = select_pairs(&data.bitext.source, &data.origins);
        let (mut sources, mut references) = (Vec::new(), Vec::new());
        let pairs = sides[0].lines().zip(sides[1].lines()).enumerate();
        for (index, (source, reference)) in pairs.filter(|&(index, _)| mask[index]) {
            let create_plain = || SourceSentence { line_number: index + 1, ..source.into() };
            sources.push(annotated.get(index).cloned().unwrap_or_else(create_plain));
            references.push(reference.into());
        }
        (sources.len() >= MIN_HELD_OUT_COUNT).then_some(Self { mask, sources, references })
    }

    /// The pairs of `data` that are not held out.
    pub fn exclude_from(&self, data: &TrainingData) -> TrainingData {
        data.select_pairs(&Vec::from_iter(self.mask.iter().map(|is_held_out| !is_held_out)))
    }

    /// Tunes the baseline and then the default system of `provisional`, and stores their weights in
    /// the `config` of `model`, which was trained on all pairs.
    pub fn tune(
        self,
        mut provisional: Model,
        mut model: Model,
        path: &Path,
        monitor: &impl Monitor,
    ) -> Result<Config> {
        let references = References::new(vec![self.references])?;
        let dev =
            Dataset::from_sentences(provisional.preprocessor(), path, self.sources, references)?;
        let options = Options::new(&provisional);
        for sense in provisional.list_default_senses() {
            let name = format!("Tuning `{}` on {} held-out pairs", sense.name(), dev.lines.len());
            let (tuned, confidence) = monitor.run_stage(&name, |progress| {
                let translator = provisional.translator(sense)?;
                let tuner = Tuner::new(&translator, &dev, &options)?;
                let tuned = tuner.run(1, |iteration| {
                    progress(iteration.number as f64 / options.iterations as f64);
                })?;
                let confidence = calibrate_confidence(&tuned.translator, &dev, &tuner.sources)?;
                Ok((tuned, confidence.to_named()))
            })?;
            let (metric, score) = (options.objective, tuned.best.score);
            monitor.log(&format!("{} of the held-out pairs: {score:.2}", metric.label()));
            model.config.confidence.insert(sense.name().into(), confidence);
            let weights = tuned.translator.named_weights();
            let adapted = SystemWeights { weights: model.adapt_weights(&sense.into(), &weights)? };
            model.config.systems.insert(sense.name().into(), adapted);
            provisional.config.systems.insert(sense.name().into(), SystemWeights { weights });
        }
        Ok(model.config)
    }
}
