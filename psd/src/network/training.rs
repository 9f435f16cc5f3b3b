//! Trains the network on the corpus that the phrase table was extracted from.

use std::sync::Arc;

use polyseme_nn::{Batch, NetworkConfig, TrainingDataset, TrainingSchedule};
use polyseme_storage::Result;
use polyseme_text::Annotation;
use polyseme_util::{Progress, mix};
use polyseme_wsd::WordFeatureVocabulary;

use super::base_rates::estimate_base_rates;
use super::example_encoder::{
    ExampleEncoder, create_jump_query, create_span_query, create_word_query,
};
use super::joint::JointEncoder;
use super::model::NetworkModel;
use super::reordering::{Jump, ReorderingLabels};
use super::target_classes::assign_target_indices;
use super::word_tasks::{WordTask, build_shortlists, extract_labels};
use crate::instances::Labeler;
use crate::table_identity::TableIdentity;

/// The jump heads are narrow because they have few classes, and PSD's has many queries.
const JUMP_HEAD_WIDTH: usize = 64;

struct Dataset<'a> {
    labeler: &'a Labeler<'a>,
    annotations: &'a [Vec<Annotation>],
    encoder: &'a ExampleEncoder,
}

impl NetworkModel {
    /// `annotations` has one row per source sentence, or is empty.
    pub fn train(
        labeler: &Labeler,
        annotations: &[Vec<Annotation>],
        progress: Progress,
    ) -> Result<Self> {
        let Labeler { table, bitext, .. } = labeler;
        let (target_indices, target_counts) = assign_target_indices(table, &bitext.target);
        let tokens =
            (0..bitext.source.len()).flat_map(|index| iter_tokens(labeler, annotations, index));
        let ((shortlists, base_rates), (vocabulary, joint)) = rayon::join(
            || rayon::join(|| build_shortlists(labeler), || estimate_base_rates(labeler)),
            || {
                rayon::join(
                    || WordFeatureVocabulary::from_tokens(tokens),
                    || JointEncoder::from_corpus(labeler),
                )
            },
        );
        let encoder = ExampleEncoder {
            vocabulary,
            target_counts,
            target_indices,
            shortlists,
            base_rates: base_rates?,
            joint: Some(Arc::new(joint)),
        };
        let (config, schedule) =
            select_hyperparameters(&encoder, bitext.source.sentences.items().len());
        let dataset = Dataset { labeler, annotations, encoder: &encoder };
        let network = polyseme_nn::train(config, schedule, &dataset, progress)?;
        Ok(Self { table_identity: TableIdentity::from_table(table), encoder, network })
    }
}

/// The words of a source sentence, with their annotations.
fn iter_tokens<'a>(
    labeler: &Labeler<'a>,
    annotations: &'a [Vec<Annotation>],
    sentence_index: usize,
) -> impl Iterator<Item = (&'a str, Option<&'a Annotation>)> + use<'a> {
    let annotations = annotations.get(sentence_index).map_or(&[][..], Vec::as_slice);
    let words = labeler.iter_source_words(sentence_index);
    words.enumerate().map(|(position, word)| (word, annotations.get(position)))
}

/// A smaller corpus gets a smaller LSTM, more epochs, smaller steps and more dropout. A larger one
/// saves time on the input embeddings and the span head, whose width matters least.
fn select_hyperparameters(
    encoder: &ExampleEncoder,
    source_token_count: usize,
) -> (NetworkConfig, TrainingSchedule) {
    let (width, narrow_width, epoch_count, tokens_per_batch, batches_per_step, dropout) =
        match source_token_count {
            ..50_000 => (64, 64, 6, 64, 2, 0.3),
            50_000..1_000_000 => (96, 96, 4, 64, 8, 0.25),
            1_000_000..10_000_000 => (128, 64, 2, 128, 16, 0.1),
            _ => (128, 64, 1, 128, 16, 0.05),
        };
    let config = NetworkConfig {
        feature_count: encoder.vocabulary.feature_count(),
        embedding_size: narrow_width,
        hidden_size: width,
        heads: encoder.create_head_configs([
            width,
            narrow_width,
            JUMP_HEAD_WIDTH,
            width,
            JUMP_HEAD_WIDTH,
        ]),
        task_count: encoder.task_count(),
    };
    (config, TrainingSchedule { epoch_count, tokens_per_batch, batches_per_step, dropout })
}

impl TrainingDataset for Dataset<'_> {
    fn compute_sentence_lengths(&self) -> Vec<usize> {
        self.labeler.bitext.source.sentences.iter().map(<[u32]>::len).collect()
    }

    fn add_to_batch(&self, index: usize, batch: &mut Batch) -> Result<()> {
        let Self { labeler, annotations, encoder } = self;
        let tokens = iter_tokens(labeler, annotations, index);
        batch.add_sentence(
            tokens.map(|(word, annotation)| encoder.vocabulary.encode_word(word, annotation)),
        );
        let pair = labeler.encode_pair(index);

        let task_labels = WordTask::ALL.map(|task| extract_labels(&pair, task));
        for (position, word) in pair.source.iter().enumerate() {
            let Some(word) = *word else { continue };
            batch.add_query(Some(create_word_query(position)));
            for (task, labels) in WordTask::ALL.into_iter().zip(&task_labels) {
                if !labels[position].is_empty() {
                    encoder.add_word_group(batch, task, word, &labels[position]);
                }
            }
        }

        let phrase_pairs = labeler.extract_phrase_pairs(&pair);
        labeler.for_each_instance_of(&pair, &phrase_pairs, |instance| {
            batch.add_query(Some(create_span_query(instance.span.clone())));
            encoder.add_phrase_group(
                batch,
                instance.span.len(),
                instance.candidates,
                instance.correct_indices,
            );
        })?;

        let reordering = ReorderingLabels::from_pair(&pair, &phrase_pairs);
        for jump in Jump::iter_all(pair.source.len()) {
            batch.add_query(Some(create_jump_query(jump)));
            if let Some(label) = reordering.get_jump_label(jump) {
                encoder.add_jump_group(batch, jump, label);
            }
            if let Some(label) = reordering.get_inversion_label(jump) {
                encoder.add_inversion_group(batch, jump, label);
            }
        }
        if let Some(joint) = &encoder.joint {
            joint.add_examples(
                batch,
                encoder.get_target_vocabulary(),
                &pair,
                mix(batch.seed, index as u64),
            );
        }
        Ok(())
    }
}
