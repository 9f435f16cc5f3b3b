//! Tunes and tests each system.

use std::borrow::Cow;

use polyseme_eval::{Output, SystemOutputs, TestSet};

use super::counts::TargetCounts;
use super::results::Results;
use super::tags::{MISSING_TAGS_REASON, ensure_tags};
use crate::dataset::Dataset;
use crate::error::{Error, Result};
use crate::model::{Model, Plugin, System};
use crate::monitor::Monitor;
use crate::sense::Sense;
use crate::translator::{TranslateOptions, Translator};
use crate::tuning::{self, Tuned, Tuner};

pub const DEFAULT_RUN_COUNT: usize = 3;

pub struct Experiment<'a> {
    pub model: &'a Model,
    pub dev: Dataset,
    pub tests: Vec<Dataset>,
    /// The first is the baseline.
    pub systems: Vec<System>,
    pub tuning: tuning::Options,
    /// Tuning runs per system.
    pub run_count: usize,
    /// The seed of each system's first run. Later runs count up from it.
    pub seed: u64,
}

/// Returns the baseline, then `senses` in the paper's order, then `plugins` added to the baseline
/// and to PSD, with or without the joint model. Empty `senses` mean the model's default and,
/// without plug-ins, the paper's systems.
pub fn select_systems(model: &Model, senses: &[Sense], plugins: &[Plugin]) -> Vec<System> {
    let mut senses = match (senses, plugins) {
        ([], []) => [&Sense::PAPER[..], &[model.default_sense()]].concat(),
        ([], _) => vec![model.default_sense()],
        _ => senses.to_vec(),
    };
    senses.push(Sense::None);
    senses.sort();
    senses.dedup();
    let extended = senses.iter().filter(|sense| {
        matches!(sense, Sense::None | Sense::Psd | Sense::Joint) && !plugins.is_empty()
    });
    let extended = extended.map(|&sense| System::new(sense, plugins));
    senses.iter().map(|&sense| sense.into()).chain(extended).collect()
}

impl Experiment<'_> {
    /// Every run starts from the default weights. The model is not modified.
    pub fn run(&self, monitor: &impl Monitor) -> Result<Results> {
        let translators = self.create_translators()?;
        let mut results = self.create_empty_results();
        for (system, translator) in self.systems.iter().zip(translators) {
            let label = system.format_label();
            let sets = std::iter::once(&self.dev).chain(&self.tests);
            let sets: Option<Vec<_>> = match system.sense {
                Sense::WsdNounsVerbs => sets.map(ensure_tags).collect(),
                _ => Some(sets.map(Cow::Borrowed).collect()),
            };
            let Some(sets) = sets else {
                results.notes.push(format!("{label} is left out: {MISSING_TAGS_REASON}."));
                continue;
            };
            let runs = self.tune_system(&label, &translator, &sets[0], monitor)?;
            monitor.run_stage(&format!("Testing {label}"), |progress| {
                for (number, (test, set)) in (1..).zip(sets[1..].iter().zip(&mut results.sets)) {
                    let runs = translate_test_set(test, &translator, &runs)?;
                    set.systems.push(SystemOutputs { name: label.clone(), runs });
                    results
                        .counts
                        .extend(TargetCounts::compute(system, self.model, test, &set.name)?);
                    progress(f64::from(number) / self.tests.len() as f64);
                }
                Ok(())
            })?;
            results.tuned.push((system.clone(), runs));
        }
        Ok(results)
    }

    /// Finds every configuration error before the long work starts.
    fn create_translators(&self) -> Result<Vec<Translator>> {
        if self.run_count == 0 || self.systems.is_empty() {
            let message = "an experiment needs at least one system and one run";
            return Err(Error::InvalidOptions(message.into()));
        }
        let create_translator = |(index, system): (usize, &System)| {
            if self.systems[..index].iter().any(|other| other.name == system.name) {
                let message = format!("two systems are called `{}`; rename one", system.name);
                return Err(Error::InvalidOptions(message));
            }
            self.model.create_untuned_translator(system)
        };
        self.systems.iter().enumerate().map(create_translator).collect()
    }

    fn create_empty_results(&self) -> Results {
        let (mut sets, mut notes) = (Vec::<TestSet>::new(), Vec::new());
        for (number, test) in (1..).zip(&self.tests) {
            let mut name = test.path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            if sets.iter().any(|set| set.name == name) {
                name = format!("{name} #{number}");
            }
            if test.lines == self.dev.lines {
                notes.push(format!("{name} is the tuning set, so its scores are too favourable."));
            }
            let (source, references) = (test.lines.clone(), test.references.clone());
            sets.push(TestSet { name, source, references, systems: Vec::new() });
        }
        Results { tuned: Vec::new(), sets, counts: Vec::new(), notes }
    }

    fn tune_system(
        &self,
        label: &str,
        translator: &Translator,
        dev: &Dataset,
        monitor: &impl Monitor,
    ) -> Result<Vec<Tuned>> {
        monitor.run_stage(&format!("Tuning {label}"), |progress| {
            let tuner = Tuner::new(translator, dev, &self.tuning)?;
            let run_tuner = |run_index: usize| {
                let tuned = tuner.run(self.seed.wrapping_add(run_index as u64), |_| ());
                progress((run_index + 1) as f64 / self.run_count as f64);
                tuned
            };
            (0..self.run_count).map(run_tuner).collect()
        })
    }
}

/// Returns each run's outputs. Spans do not depend on the weights, so only the first run has them.
fn translate_test_set(
    test: &Dataset,
    untuned: &Translator,
    runs: &[Tuned],
) -> Result<Vec<Vec<Output>>> {
    let outputs_by_sentence = test.map_sentences(|index| {
        let source = test.prepare(index, untuned)?;
        let outputs = runs.iter().enumerate().map(|(run_index, run)| {
            let options = TranslateOptions { spans: run_index == 0, ..Default::default() };
            Ok(run.translator.search(&source, &options)?.to_output())
        });
        let mut outputs: Vec<Output> = outputs.collect::<Result<_>>()?;
        let mut spans = std::mem::take(&mut outputs[0].spans);
        let segments = outputs.iter().flat_map(|output| &output.segments);
        let selected: Vec<&str> = segments.map(|segment| segment.target.as_str()).collect();
        spans.iter_mut().for_each(|span| span.retain_top_candidates(&selected));
        outputs[0].spans = spans;
        Ok(outputs)
    })?;
    let mut outputs_by_run = vec![Vec::new(); runs.len()];
    for outputs in outputs_by_sentence {
        outputs_by_run.iter_mut().zip(outputs).for_each(|(run, output)| run.push(output));
    }
    Ok(outputs_by_run)
}
