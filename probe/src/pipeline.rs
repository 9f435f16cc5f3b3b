//! A whole probe run: reads the inputs, runs the models, and writes the report.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use polyseme_eval::Output;
use polyseme_storage::OverwritePolicy;
use polyseme_text::Lines;
use polyseme_text::lexical_sample::{self, SenseExample};
use polyseme_util::Progress;

use crate::accuracy::{AcceptedTranslations, Mucow, Outcome, SystemScore};
use crate::{
    EncoderStates, Error, NeuralModel, ProbeOutput, PromptOptions, Result, Results, SourceSentence,
    States, run_study, write_report,
};

/// The inputs and settings of [`run_probe`].
pub struct ProbeConfig {
    pub dataset: ProbeDataset,
    /// Model directories or Hugging Face names.
    pub models: Vec<String>,
    /// The name and the file of each system's translations.
    pub systems: Vec<(String, PathBuf)>,
    /// Text before each sentence, which replaces the model's own prefix.
    pub prefix: Option<String>,
    /// Seeds the folds and the shuffled labels.
    pub seed: u64,
    pub output_directory: PathBuf,
}

pub enum ProbeDataset {
    Senses(SenseDataset),
    /// The source file of a MuCoW language pair.
    Mucow(PathBuf),
}

/// Sentences with a sense-labelled word.
pub struct SenseDataset {
    pub sense_paths: Vec<PathBuf>,
    /// The name and the file of each encoder's precomputed states.
    pub states: Vec<(String, PathBuf)>,
    /// Without accepted translations, nothing is translated or judged.
    pub accepted_path: Option<PathBuf>,
    /// See [`PromptOptions`].
    pub source_language: String,
    pub target_language: String,
    /// Whether to export each model's states.
    pub saves_states: bool,
}

/// Receives the progress and the messages of a run.
pub trait ProbeMonitor {
    fn run_stage<T>(&self, name: &str, work: impl FnOnce(Progress) -> Result<T>) -> Result<T>;

    fn log_message(&self, message: &str);
}

/// Writes the report to `config.output_directory`, and returns its main tables as text.
pub fn run_probe(config: &ProbeConfig, monitor: &impl ProbeMonitor) -> Result<String> {
    let policy =
        OverwritePolicy::default().with_inputs(config.systems.iter().map(|(_, path)| path));
    let (states, policy) = match &config.dataset {
        ProbeDataset::Senses(SenseDataset { sense_paths, states, accepted_path, .. }) => {
            let paths = states.iter().map(|(_, path)| path).chain(sense_paths).chain(accepted_path);
            (&states[..], policy.with_inputs(paths))
        }
        ProbeDataset::Mucow(path) => (&[][..], policy.with_inputs([path])),
    };
    check_unique_names(config.models.iter().chain(states.iter().map(|(name, _)| name)))?;
    check_unique_names(config.systems.iter().map(|(name, _)| name))?;
    let output = ProbeOutput::lock(&config.output_directory, policy)?;
    let pipeline = Pipeline { config, monitor, output, translations: Vec::new() };
    match &config.dataset {
        ProbeDataset::Senses(dataset) => pipeline.probe_senses(dataset),
        ProbeDataset::Mucow(path) => pipeline.score_mucow(path),
    }
}

fn check_unique_names<'a>(mut names: impl Iterator<Item = &'a String>) -> Result<()> {
    let mut seen_names = HashSet::new();
    let duplicate = names.find(|&name| !seen_names.insert(name));
    duplicate.map_or(Ok(()), |name| Err(Error::DuplicateName(name.clone())))
}

struct Pipeline<'a, M> {
    config: &'a ProbeConfig,
    monitor: &'a M,
    output: ProbeOutput,
    /// Each system's name, and its translation of every source sentence.
    translations: Vec<(String, Vec<String>)>,
}

impl<M: ProbeMonitor> Pipeline<'_, M> {
    fn probe_senses(mut self, dataset: &SenseDataset) -> Result<String> {
        let ProbeConfig { models, systems, seed, .. } = self.config;
        let examples = lexical_sample::read(&dataset.sense_paths)?;
        let sources: Vec<SourceSentence> = examples.iter().map(SourceSentence::from).collect();
        let accepted = match &dataset.accepted_path {
            Some(_) if models.is_empty() && systems.is_empty() => {
                return Err(Error::NoTranslations);
            }
            Some(path) => Some(AcceptedTranslations::read(Lines::open(path)?, &examples)?),
            None => None,
        };
        // Files are read before any model runs, so that an invalid one fails fast.
        self.read_translations(sources.len())?;
        let mut encoders = Vec::new();
        for (name, path) in &dataset.states {
            let states = States::read(path, examples.len())?;
            encoders.push(EncoderStates { name: name.clone(), states, correct_mask: None });
        }
        for name in models {
            let model =
                self.open_model(name, &dataset.source_language, &dataset.target_language)?;
            let states = self
                .monitor
                .run_stage("Encoding", |progress| model.extract_states(&sources, progress))?;
            if dataset.saves_states {
                self.output.save_states(name, &states)?;
            }
            if accepted.is_some() {
                self.add_translations(name, &model, &sources)?;
            }
            encoders.push(EncoderStates { name: name.clone(), states, correct_mask: None });
        }

        let system_scores = &accepted
            .map(|accepted| self.judge_translations(&accepted, &examples, &mut encoders))
            .unwrap_or_default();
        let words = &self
            .monitor
            .run_stage("Measuring", |progress| run_study(&examples, &encoders, *seed, progress))?;
        for word in words.iter().filter(|_| !encoders.is_empty()) {
            if let Some(warning) = &word.warning {
                self.monitor.log_message(&format!("warning: {}: {warning}", word.word));
            }
        }
        self.write_results(&Results { seed: *seed, examples: &examples, words, system_scores })
    }

    fn score_mucow(mut self, path: &Path) -> Result<String> {
        let suite = Mucow::open(path)?;
        let sources = suite.collect_sources();
        self.read_translations(sources.len())?;
        for name in &self.config.models {
            let model = self.open_model(name, suite.source_language(), suite.target_language())?;
            self.add_translations(name, &model, &sources)?;
        }
        let system_scores = &Vec::from_iter(
            self.translations
                .iter()
                .map(|(name, lines)| SystemScore::new(name, suite.judge_translations(lines))),
        );
        let seed = self.config.seed;
        self.write_results(&Results { seed, examples: &[], words: &[], system_scores })
    }

    fn open_model(
        &self,
        name: &str,
        source_language: &str,
        target_language: &str,
    ) -> Result<NeuralModel> {
        let prefix = self.config.prefix.as_deref();
        let options = PromptOptions { source_language, target_language, prefix };
        let stage_name = format!("Loading {name}");
        self.monitor.run_stage(&stage_name, |progress| NeuralModel::open(name, options, progress))
    }

    fn read_translations(&mut self, sentence_count: usize) -> Result<()> {
        for (name, path) in &self.config.systems {
            let outputs = Output::read(&mut Lines::open(path)?)?;
            if outputs.len() != sentence_count {
                let message = format!(
                    "the file has {} lines, but there are {sentence_count} source sentences; give \
                     one translation for each, in order, `unclear` ones included",
                    outputs.len()
                );
                return Err(Error::file(path, message));
            }
            let lines = outputs.into_iter().map(|output| output.translation);
            self.translations.push((name.clone(), lines.collect()));
        }
        Ok(())
    }

    /// Translates with `model`, unless a file of translations already has its `name`.
    fn add_translations(
        &mut self,
        name: &str,
        model: &NeuralModel,
        sources: &[SourceSentence],
    ) -> Result<()> {
        if self.translations.iter().all(|(system_name, _)| system_name != name) {
            let lines = self
                .monitor
                .run_stage("Translating", |progress| model.translate(sources, progress))?;
            self.output.save_translations(name, &lines)?;
            self.translations.push((name.into(), lines));
        }
        Ok(())
    }

    /// Scores every system, and sets `correct_mask` of the encoder with the same name.
    fn judge_translations(
        &self,
        accepted: &AcceptedTranslations,
        examples: &[SenseExample],
        encoders: &mut [EncoderStates],
    ) -> Vec<SystemScore> {
        let mut scores = Vec::new();
        for (name, lines) in &self.translations {
            let judgments = accepted.judge_translations(examples, lines);
            if let Some(encoder) = encoders.iter_mut().find(|encoder| encoder.name == *name) {
                let mask = judgments.iter().map(|judgment| {
                    judgment.is_some_and(|judgment| judgment.outcome == Outcome::Correct)
                });
                encoder.correct_mask = Some(mask.collect());
            }
            scores.push(SystemScore::new(name, judgments.into_iter().flatten()));
        }
        self.monitor.log_message(&format!(
            "{} of {} examples have a sense with accepted translations",
            scores[0].total.count_sentences(),
            examples.len()
        ));
        let unlisted_senses = accepted.find_unlisted_senses(examples);
        if !unlisted_senses.is_empty() {
            let senses = unlisted_senses.join(", ");
            self.monitor
                .log_message(&format!("Senses without accepted translations: {senses:.300}"));
        }
        scores
    }

    fn write_results(mut self, results: &Results) -> Result<String> {
        write_report(results, &mut self.output)?;
        Ok(results.format_summary())
    }
}
