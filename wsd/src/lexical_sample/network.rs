//! One network shared by all target words of a lexical sample.

use polyseme_nn::{
    Batch, HeadConfig, MIN_SENTENCE_COUNT, Network, NetworkConfig, QuerySpan, TrainingDataset,
    TrainingSchedule,
};
use polyseme_storage::model_file::{ModelFile, ModelFileWriter};
use polyseme_text::lexical_sample::SenseExample;
use polyseme_text::split_words;
use polyseme_util::Progress;

use super::error::{Error, Result};
use super::inventory::SenseInventory;
use super::sample::locate_target;
use crate::features::{WordFeatureVocabulary, expand_span};

/// The number of context words on each side of the target.
const CONTEXT_WINDOW: usize = 20;
/// The embedding size, hidden size and head width.
const WIDTH: usize = 48;
const TASK_COUNT: usize = 1;
const MIN_EPOCH_COUNT: usize = 6;
/// A small sample gets more epochs, so that training does not end during the warmup.
const MIN_STEP_COUNT: usize = 60;

/// Converts examples to network inputs.
struct ExampleEncoder {
    vocabulary: WordFeatureVocabulary,
    /// Each word's first head embedding: its query type embedding, followed by one per sense.
    embedding_offsets: Vec<u32>,
    embedding_count: usize,
}

impl ExampleEncoder {
    fn new(vocabulary: WordFeatureVocabulary, inventory: &SenseInventory) -> Self {
        let (mut embedding_offsets, mut embedding_count) = (Vec::new(), 0);
        for entry in &inventory.entries {
            embedding_offsets.push(embedding_count as u32);
            embedding_count += 1 + entry.senses.len();
        }
        Self { vocabulary, embedding_offsets, embedding_count }
    }

    fn create_head_config(&self) -> HeadConfig {
        HeadConfig { width: WIDTH, embedding_count: self.embedding_count, uses_last_token: true }
    }

    fn add_example(
        &self,
        batch: &mut Batch,
        inventory: &SenseInventory,
        word_index: usize,
        example: &SenseExample,
    ) {
        let (sentence, span) = locate_target(example);
        let window = expand_span(&span, CONTEXT_WINDOW, sentence.words.len());
        let (first, last) = (span.start - window.start, span.end - 1 - window.start);
        let words = sentence.words[window].iter();
        batch.add_sentence(words.map(|word| self.vocabulary.encode_word(word, None)));
        let type_embedding_index = self.embedding_offsets[word_index];
        batch.add_query(Some(QuerySpan { head: 0, first, last, type_embedding_index }));
        let senses = &inventory.entries[word_index].senses;
        for (embedding_index, (sense, count)) in (type_embedding_index + 1..).zip(senses) {
            // Prediction ignores the target weight, so a test example's label does not leak.
            let target_weight = f32::from(*sense == example.sense);
            batch.add_class([embedding_index], (*count as f32).ln(), target_weight);
        }
        batch.add_softmax_group(0);
    }
}

struct Dataset<'a> {
    encoder: &'a ExampleEncoder,
    inventory: &'a SenseInventory,
    examples: &'a [&'a SenseExample],
}

impl TrainingDataset for Dataset<'_> {
    fn compute_sentence_lengths(&self) -> Vec<usize> {
        let targets = self.examples.iter().map(|example| locate_target(example));
        targets
            .map(|(sentence, span)| expand_span(&span, CONTEXT_WINDOW, sentence.words.len()).len())
            .collect()
    }

    fn add_to_batch(&self, index: usize, batch: &mut Batch) -> polyseme_storage::Result<()> {
        let example = self.examples[index];
        let (word_index, _) = self.inventory.encode_label(example);
        self.encoder.add_example(batch, self.inventory, word_index, example);
        Ok(())
    }
}

pub struct NetworkClassifier {
    encoder: ExampleEncoder,
    network: Network,
}

impl NetworkClassifier {
    /// Writes the sections, and returns the configuration, that [`read`](Self::read) needs.
    pub fn train(
        writer: &mut ModelFileWriter,
        inventory: &SenseInventory,
        examples: &[&SenseExample],
        progress: Progress,
    ) -> Result<NetworkConfig> {
        if examples.len() < MIN_SENTENCE_COUNT {
            return Err(Error::TooFewExamples {
                example_count: examples.len(),
                min_count: MIN_SENTENCE_COUNT,
            });
        }
        let tokens = examples.iter().flat_map(|example| split_words(&example.sentence));
        let vocabulary = WordFeatureVocabulary::from_tokens(tokens.map(|word| (word, None)));
        let encoder = ExampleEncoder::new(vocabulary, inventory);
        let config = NetworkConfig {
            feature_count: encoder.vocabulary.feature_count(),
            embedding_size: WIDTH,
            hidden_size: WIDTH,
            heads: vec![encoder.create_head_config()],
            task_count: TASK_COUNT,
        };
        let dataset = Dataset { encoder: &encoder, inventory, examples };
        let (tokens_per_batch, batches_per_step) = (256, 2);
        let token_count: usize = dataset.compute_sentence_lengths().iter().sum();
        let steps_per_epoch = token_count.div_ceil(tokens_per_batch * batches_per_step);
        let epoch_count = MIN_STEP_COUNT.div_ceil(steps_per_epoch).max(MIN_EPOCH_COUNT);
        let schedule =
            TrainingSchedule { epoch_count, tokens_per_batch, batches_per_step, dropout: 0.3 };
        let network = polyseme_nn::train(config.clone(), schedule, &dataset, progress)?;
        encoder.vocabulary.write(writer)?;
        network.write(writer)?;
        Ok(config)
    }

    pub fn read(
        model_file: &ModelFile,
        config: NetworkConfig,
        inventory: &SenseInventory,
    ) -> Result<Self> {
        let vocabulary = WordFeatureVocabulary::read(model_file, config.feature_count)?;
        let encoder = ExampleEncoder::new(vocabulary, inventory);
        (config.check_outputs(&[encoder.create_head_config()], TASK_COUNT))
            .map_err(|message| model_file.corrupted(message))?;
        Ok(Self { encoder, network: Network::read(model_file, config, false)? })
    }

    /// The probability of each sense of the word at `word_index` in `inventory`.
    pub fn predict(
        &self,
        inventory: &SenseInventory,
        word_index: usize,
        example: &SenseExample,
    ) -> Vec<f32> {
        let mut batch = Batch::default();
        self.encoder.add_example(&mut batch, inventory, word_index, example);
        self.network.predict_log_probabilities(&batch).into_iter().map(f32::exp).collect()
    }
}
