//! A classifier for all target words of a lexical sample, and its file.

use std::path::Path;

use polyseme_nn::NetworkConfig;
use polyseme_storage::model_file::{FileFormat, ModelFile, ModelFileWriter};
use polyseme_text::lexical_sample::SenseExample;
use polyseme_util::Progress;
use rayon::prelude::*;

use super::error::Result;
use super::inventory::SenseInventory;
use super::network::NetworkClassifier;
use super::sample::locate_target;
use crate::ensemble::{EnsembleHyperparameters, EnsembleSet, EnsembleSetWriter, TrainingInstance};
use crate::features::{ContextFeatureExtractor, FeatureHash};

/// Larger than a translation model's, because a lexical sample has few targets.
const HYPERPARAMETERS: EnsembleHyperparameters = EnsembleHyperparameters {
    boosting_round_count: 400,
    exemplar_count: 1000,
    component_count: 64,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClassifierKind {
    /// Naive Bayes, maximum entropy, boosting and kernel PCA, for each word.
    Ensemble,
    /// One recurrent network for all words.
    Network,
}

pub struct LexicalSampleClassifier {
    inventory: SenseInventory,
    model: Model,
}

enum Model {
    /// Keys are word indices and sense ids are sense indices, both in the inventory.
    Ensemble(EnsembleSet),
    Network(NetworkClassifier),
}

/// The most probable sense of one example.
#[derive(Clone, Debug, PartialEq)]
pub struct SensePrediction {
    pub sense: String,
    pub probability: f32,
    /// The baseline: the word's most frequent sense in the training data.
    pub most_frequent_sense: String,
}

impl LexicalSampleClassifier {
    pub const FORMAT: FileFormat =
        FileFormat { name: "sense classifier", tag: *b"lexical ", version: 1 };

    /// Trains a classifier, and saves it to `output_path` if one is given.
    pub fn train(
        examples: &[&SenseExample],
        kind: ClassifierKind,
        output_path: Option<&Path>,
        progress: Progress,
    ) -> Result<Self> {
        let mut writer = match output_path {
            Some(path) => ModelFileWriter::create(path, &Self::FORMAT)?,
            None => ModelFileWriter::create_temporary(&Self::FORMAT)?,
        };
        let inventory = SenseInventory::from_examples(examples);
        let network_config = match kind {
            ClassifierKind::Network => {
                Some(NetworkClassifier::train(&mut writer, &inventory, examples, progress)?)
            }
            ClassifierKind::Ensemble => {
                train_ensembles(&mut writer, &inventory, examples, progress)?;
                None
            }
        };
        writer.write_metadata(&(inventory, network_config))?;
        Self::read(&writer.finish()?)
    }

    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::read(&ModelFile::open(path, &Self::FORMAT)?)
    }

    fn read(model_file: &ModelFile) -> Result<Self> {
        let (inventory, network_config): (SenseInventory, Option<NetworkConfig>) =
            model_file.read_metadata()?;
        let model = match network_config {
            Some(config) => {
                Model::Network(NetworkClassifier::read(model_file, config, &inventory)?)
            }
            None => Model::Ensemble(EnsembleSet::read(model_file)?),
        };
        Ok(Self { inventory, model })
    }

    /// The target word, if the classifier was trained on exactly one.
    pub fn get_single_word(&self) -> Option<&str> {
        let [entry] = &self.inventory.entries[..] else { return None };
        Some(&entry.word)
    }

    /// Returns `None` for an example whose word is not in the training data.
    pub fn predict(&self, examples: &[&SenseExample]) -> Result<Vec<Option<SensePrediction>>> {
        examples.par_iter().map(|example| self.predict_example(example)).collect()
    }

    /// Like [`predict`](Self::predict), but fails if no example's word is in the training data.
    pub fn predict_test_set(
        &self,
        examples: &[&SenseExample],
    ) -> Result<Vec<Option<SensePrediction>>> {
        let predictions = self.predict(examples)?;
        if let Some(example) = examples.first()
            && predictions.iter().all(Option::is_none)
        {
            let word = &example.word;
            let message = format!(
                "the classifier was not trained on `{word}`; name each word in a first column"
            );
            return Err(example.error(message).into());
        }
        Ok(predictions)
    }

    fn predict_example(&self, example: &SenseExample) -> Result<Option<SensePrediction>> {
        let Some(word_index) = self.inventory.find_word(&example.word) else { return Ok(None) };
        let probabilities = match &self.model {
            Model::Network(network) => network.predict(&self.inventory, word_index, example),
            Model::Ensemble(ensembles) => {
                let distribution =
                    ensembles.predict(word_index as u64, &extract_features(example))?;
                let entries =
                    distribution.into_iter().flat_map(|distribution| distribution.probabilities);
                entries.map(|(_, probability)| probability).collect()
            }
        };
        let senses = &self.inventory.entries[word_index].senses;
        // `min_by` returns the first of equal elements, so a tie goes to the more frequent sense.
        let best =
            senses.iter().zip(probabilities).min_by(|left, right| right.1.total_cmp(&left.1));
        Ok(best.map(|((sense, _), probability)| SensePrediction {
            sense: sense.clone(),
            probability,
            most_frequent_sense: senses[0].0.clone(),
        }))
    }
}

fn train_ensembles(
    writer: &mut ModelFileWriter,
    inventory: &SenseInventory,
    examples: &[&SenseExample],
    progress: Progress,
) -> Result<()> {
    let mut targets = Vec::from_iter((0..).zip(vec![Vec::new(); inventory.entries.len()]));
    for &example in examples {
        let (word_index, sense_index) = inventory.encode_label(example);
        targets[word_index].1.push((example, sense_index as u32));
    }
    let build_instance = |&(example, sense_id): &(&SenseExample, u32)| TrainingInstance {
        features: extract_features(example),
        sense_ids: vec![sense_id],
    };
    let build_instances = |examples: &Vec<_>| examples.iter().map(build_instance).collect();
    let mut ensembles = EnsembleSetWriter::new(writer, HYPERPARAMETERS)?;
    ensembles.train_targets(&targets, build_instances, progress)?;
    Ok(ensembles.finish()?)
}

fn extract_features(example: &SenseExample) -> Vec<FeatureHash> {
    let (sentence, span) = locate_target(example);
    ContextFeatureExtractor::new(&sentence).extract_features(&span)
}
