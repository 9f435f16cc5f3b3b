//! Collects each source phrase's instances from the corpus, and trains its ensemble on them.

use std::path::Path;

use polyseme_storage::Result;
use polyseme_storage::model_file::ModelFileWriter;
use polyseme_text::{Annotation, Sentence};
use polyseme_util::{Progress, stable_hash};
use polyseme_wsd::{
    ContextFeatureExtractor, EnsembleHyperparameters, EnsembleSetWriter, TrainingInstance,
};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::model::{EnsembleModel, FORMAT, compute_phrase_key};
use crate::instances::Labeler;
use crate::table_identity::TableIdentity;

/// A phrase with fewer instances gets no ensemble.
const MIN_INSTANCE_COUNT: usize = 3;
/// A phrase with more instances is trained on a random sample of this size.
const MAX_INSTANCE_COUNT: usize = 4000;
const HYPERPARAMETERS: EnsembleHyperparameters =
    EnsembleHyperparameters { boosting_round_count: 64, exemplar_count: 200, component_count: 24 };
/// The progress that is reported for collecting the labels.
const COLLECTION_PROGRESS: f64 = 0.1;
/// The number of labels is estimated from at most this many sentences.
const SAMPLE_SIZE: usize = 4000;
/// Each pass reads the whole corpus, so bounding the passes keeps the time linear.
const MAX_PASS_COUNT: usize = 64;
/// Collecting takes a growing vector and a concatenated copy of it.
const PEAK_BYTES_PER_LABEL: usize = 3 * size_of::<Label>();

/// The training data of an [`EnsembleModel`].
pub struct EnsembleCorpus<'a> {
    pub labeler: &'a Labeler<'a>,
    /// One row per source sentence, or empty.
    pub annotations: &'a [Vec<Annotation>],
    /// Per sentence, the number of preceding sentences that are its context; or empty.
    pub context_sentence_counts: &'a [usize],
    /// If given, only phrases that occur in these sentences get ensembles.
    pub filter_sentences: Option<&'a [Vec<String>]>,
}

/// One correct candidate of one instance. The derived order groups labels by phrase, and puts a
/// phrase's instances in pseudorandom order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Label {
    phrase_key: u64,
    shuffle_key: u32,
    sentence_index: u32,
    span: [u16; 2],
    candidate_index: u32,
}

fn group_by_instance(labels: &[Label]) -> impl Iterator<Item = &[Label]> {
    labels.chunk_by(|left, right| {
        (left.sentence_index, left.span) == (right.sentence_index, right.span)
    })
}

impl EnsembleModel {
    /// A smaller `memory_budget`, in bytes, takes more passes over the corpus and gives the same model.
    pub fn train(
        corpus: &EnsembleCorpus,
        memory_budget: usize,
        output_path: &Path,
        progress: Progress,
    ) -> Result<()> {
        let mut writer = ModelFileWriter::create(output_path, &FORMAT)?;
        let table_identity = TableIdentity::from_table(corpus.labeler.table);
        writer.write_metadata(&table_identity.sizes)?;
        let mut ensembles = EnsembleSetWriter::new(&mut writer, HYPERPARAMETERS)?;

        let allowed_keys = corpus.collect_allowed_keys();
        let is_allowed = |key| allowed_keys.as_ref().is_none_or(|keys| keys.contains(&key));
        let stride = corpus.labeler.bitext.source.len().div_ceil(SAMPLE_SIZE).max(1);
        let label_count = stride * corpus.collect_labels(stride, is_allowed)?.len();
        let pass_count = (label_count * PEAK_BYTES_PER_LABEL)
            .div_ceil(memory_budget.max(1))
            .clamp(1, MAX_PASS_COUNT);
        for pass in 0..pass_count {
            let is_in_pass = |key| (u128::from(key) * pass_count as u128) >> 64 == pass as u128;
            let labels = corpus.collect_labels(1, |key| is_in_pass(key) && is_allowed(key))?;
            let targets: Vec<_> = (labels
                .chunk_by(|left, right| left.phrase_key == right.phrase_key))
            .filter(|labels| group_by_instance(labels).nth(MIN_INSTANCE_COUNT - 1).is_some())
            .map(|labels| (labels[0].phrase_key, labels))
            .collect();
            let build_instances = |labels: &&[Label]| {
                let groups = group_by_instance(labels).take(MAX_INSTANCE_COUNT);
                groups.map(|labels| corpus.build_instance(labels)).collect()
            };
            ensembles.train_targets(&targets, build_instances, &|fraction| {
                let fraction = COLLECTION_PROGRESS + (1.0 - COLLECTION_PROGRESS) * fraction;
                progress((pass as f64 + fraction) / pass_count as f64);
            })?;
        }
        ensembles.finish()?;
        table_identity.write_fingerprint(&mut writer)?;
        writer.finish().map(drop)
    }
}

impl EnsembleCorpus<'_> {
    /// The keys of the phrases in `filter_sentences`, if there is a filter.
    fn collect_allowed_keys(&self) -> Option<FxHashSet<u64>> {
        self.filter_sentences.map(|sentences| {
            let iter_ngrams =
                |length| sentences.iter().flat_map(move |words| words.windows(length));
            (1..=self.labeler.table.max_source_len())
                .flat_map(iter_ngrams)
                .map(compute_phrase_key)
                .collect()
        })
    }

    /// The sorted labels, in every `stride`th sentence, of the phrases that have several candidates
    /// and whose key is accepted.
    fn collect_labels(
        &self,
        stride: usize,
        accepts_key: impl Fn(u64) -> bool + Sync,
    ) -> Result<Vec<Label>> {
        let labeler = self.labeler;
        let add_labels = |mut labels: Vec<Label>, sentence_index: usize| {
            let words: Vec<_> = labeler.iter_source_words(sentence_index).collect();
            labeler.for_each_instance(&labeler.encode_pair(sentence_index), |instance| {
                let phrase_key = compute_phrase_key(&words[instance.span.clone()]);
                if instance.candidates.len() > 1 && accepts_key(phrase_key) {
                    let shuffle_key =
                        stable_hash(bytemuck::bytes_of(&[phrase_key, sentence_index as u64]))
                            as u32;
                    labels.extend(instance.correct_indices.iter().map(|&candidate_index| Label {
                        phrase_key,
                        shuffle_key,
                        sentence_index: sentence_index as u32,
                        span: [instance.span.start as u16, instance.span.end as u16],
                        candidate_index: candidate_index as u32,
                    }));
                }
            })?;
            Ok(labels)
        };
        let sentence_indices = (0..labeler.bitext.source.len()).into_par_iter().step_by(stride);
        let mut labels =
            sentence_indices.try_fold(Vec::new, add_labels).collect::<Result<Vec<_>>>()?.concat();
        labels.par_sort_unstable();
        labels.dedup();
        Ok(labels)
    }

    /// `labels` are those of one instance.
    fn build_instance(&self, labels: &[Label]) -> TrainingInstance {
        let index = labels[0].sentence_index as usize;
        let [start, end] = labels[0].span.map(usize::from);
        let context_start = index - self.context_sentence_counts.get(index).unwrap_or(&0);
        let get_words = |index| self.labeler.iter_source_words(index).map(String::from);
        let sentence = Sentence {
            words: get_words(index).collect(),
            annotations: self.annotations.get(index).cloned().unwrap_or_default(),
            previous_sentences: (context_start..index)
                .map(|index| get_words(index).collect())
                .collect(),
        };
        TrainingInstance {
            features: ContextFeatureExtractor::new(&sentence).extract_features(&(start..end)),
            sense_ids: labels.iter().map(|label| label.candidate_index).collect(),
        }
    }
}
