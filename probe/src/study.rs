//! The paper's three experiments, for every word, encoder and layer.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::atomic::{AtomicUsize, Ordering};

use polyseme_text::lexical_sample::SenseExample;
use polyseme_util::Progress;
use rayon::prelude::*;
use serde::Serialize;

use crate::analysis::{
    Accuracies, ClusterIndices, CrossValidation, FOLD_COUNT, compute_indices, project_states,
};
use crate::{Error, Layer, Matrix, Result, States};

/// A rarer sense is plotted and counted, but left out of the indices and the SVM.
pub const MIN_EXAMPLE_COUNT: usize = FOLD_COUNT;

/// An encoder's states, one row per example.
pub struct EncoderStates {
    pub name: String,
    pub states: States,
    /// Whether the encoder's system translated each example's word correctly, if that is known.
    pub correct_mask: Option<Vec<bool>>,
}

#[derive(Debug, Serialize)]
pub struct WordResult {
    pub word: String,
    /// The most frequent first.
    pub senses: Vec<SenseCount>,
    #[serde(rename = "unclear")]
    pub unclear_count: usize,
    /// Accuracy of always predicting the most frequent sense, on the scored examples.
    pub majority_baseline: Option<f64>,
    /// Why the word has no scores, if it has none.
    #[serde(rename = "note")]
    pub warning: Option<String>,
    pub encoders: Vec<EncoderResult>,
    /// Maps each scored example's index to its cross-validation fold.
    #[serde(skip)]
    pub folds: HashMap<usize, usize>,
}

#[derive(Debug, Serialize)]
pub struct SenseCount {
    pub sense: String,
    #[serde(rename = "examples")]
    pub example_count: usize,
    #[serde(rename = "scored")]
    pub is_scored: bool,
}

#[derive(Debug, Serialize)]
pub struct EncoderResult {
    pub name: String,
    /// Never empty.
    pub layers: Vec<LayerResult>,
}

impl EncoderResult {
    pub(crate) fn get_last_layer(&self) -> &LayerResult {
        &self.layers[self.layers.len() - 1]
    }
}

#[derive(Debug, Serialize)]
pub struct LayerResult {
    pub layer: String,
    pub all: Clustering,
    pub correctly_translated: Option<Clustering>,
    pub svm: Option<Accuracies>,
}

/// How well a set of examples clusters by sense.
#[derive(Debug, Serialize)]
pub struct Clustering {
    #[serde(rename = "examples")]
    pub example_count: usize,
    pub explained_variance: [f32; 2],
    /// Computed on the first two principal components.
    #[serde(rename = "plane")]
    pub pca_indices: ClusterIndices,
    #[serde(rename = "full_space")]
    pub full_indices: ClusterIndices,
    #[serde(skip)]
    pub points: Vec<Point>,
}

#[derive(Clone, Copy, Debug)]
pub struct Point {
    /// Index into the examples of all words.
    pub example_index: usize,
    /// Index into [`WordResult::senses`].
    pub sense_index: usize,
    pub position: [f32; 2],
}

/// Runs the experiments. Words come in the order of their first example.
pub fn run_study(
    examples: &[SenseExample],
    encoders: &[EncoderStates],
    seed: u64,
    progress: Progress,
) -> Result<Vec<WordResult>> {
    for EncoderStates { name, states, .. } in encoders {
        states.validate(examples.len()).map_err(|message| Error::invalid_model(name, message))?;
    }
    let words = group_indices(0..examples.len(), |example_index| &examples[example_index].word);
    let layer_count: usize = encoders.iter().map(|encoder| encoder.states.layers.len()).sum();
    let completed_count = AtomicUsize::new(0);
    let study_word = |example_indices: &Vec<usize>| {
        let word = WordSample::new(examples, example_indices, seed);
        let study_encoder = |encoder: &EncoderStates| {
            let study_layer = |layer| {
                let result = word.study_layer(layer, encoder.correct_mask.as_deref());
                let completed = completed_count.fetch_add(example_indices.len(), Ordering::Relaxed)
                    + example_indices.len();
                progress(completed as f64 / (layer_count * examples.len()) as f64);
                result
            };
            let layers =
                encoder.states.layers.par_iter().map(study_layer).collect::<Result<_>>()?;
            Ok(EncoderResult { name: encoder.name.clone(), layers })
        };
        let encoders = encoders.par_iter().map(study_encoder).collect::<Result<_>>()?;
        Ok(word.into_result(examples, example_indices, encoders))
    };
    words.par_iter().map(study_word).collect()
}

/// Groups indices by key. Groups are ordered by their first index.
fn group_indices<K: Hash + Eq>(
    example_indices: impl Iterator<Item = usize>,
    get_key: impl Fn(usize) -> K,
) -> Vec<Vec<usize>> {
    let mut groups: HashMap<K, Vec<usize>> = HashMap::new();
    example_indices.for_each(|example_index| {
        groups.entry(get_key(example_index)).or_default().push(example_index)
    });
    let mut groups = Vec::from_iter(groups.into_values());
    groups.sort_by_key(|group| group[0]);
    groups
}

/// One word's examples by sense.
struct WordSample {
    /// The most frequent first, and without `unclear` examples.
    senses: Vec<Vec<usize>>,
    /// The examples of the frequent senses, in the order of `validation`.
    scored_indices: Vec<usize>,
    validation: CrossValidation,
}

impl WordSample {
    fn new(examples: &[SenseExample], example_indices: &[usize], seed: u64) -> Self {
        let labeled = example_indices
            .iter()
            .copied()
            .filter(|&example_index| !examples[example_index].is_unclear());
        let mut senses = group_indices(labeled, |example_index| &examples[example_index].sense);
        senses.sort_by_key(|sense| std::cmp::Reverse(sense.len()));
        let frequent_senses =
            &senses[..senses.partition_point(|sense| sense.len() >= MIN_EXAMPLE_COUNT)];
        let labels = frequent_senses
            .iter()
            .enumerate()
            .flat_map(|(label, sense_examples)| vec![label; sense_examples.len()]);
        Self {
            scored_indices: frequent_senses.concat(),
            validation: CrossValidation::new(labels.collect(), seed),
            senses,
        }
    }

    fn study_layer(&self, layer: &Layer, correct_mask: Option<&[bool]>) -> Result<LayerResult> {
        let Layer { name, states } = layer;
        let cluster_correct = |correct_mask: &[bool]| {
            self.measure_clustering(states, |example_index| correct_mask[example_index])
        };
        Ok(LayerResult {
            layer: name.clone(),
            all: self.measure_clustering(states, |_| true)?,
            correctly_translated: correct_mask.map(cluster_correct).transpose()?,
            svm: self.validation.evaluate(&states.select_rows(self.scored_indices.iter().copied())),
        })
    }

    fn measure_clustering(
        &self,
        states: &Matrix,
        is_selected: impl Fn(usize) -> bool,
    ) -> Result<Clustering> {
        let (mut points, mut clusters) = (Vec::new(), Vec::new());
        for (sense_index, example_indices) in self.senses.iter().enumerate() {
            let start = points.len();
            let selected =
                example_indices.iter().filter(|&&example_index| is_selected(example_index));
            points.extend(selected.map(|&example_index| Point {
                example_index,
                sense_index,
                position: [0.0; 2],
            }));
            if points.len() - start >= MIN_EXAMPLE_COUNT {
                clusters.push(Vec::from_iter(start..points.len()));
            }
        }
        let states = states.select_rows(points.iter().map(|point| point.example_index));
        let projection = project_states(&states)?;
        for (point, position) in points.iter_mut().zip(projection.points.rows()) {
            point.position.copy_from_slice(position);
        }
        Ok(Clustering {
            example_count: points.len(),
            explained_variance: projection.explained_variance,
            pca_indices: compute_indices(&projection.points, &clusters),
            full_indices: compute_indices(&states, &clusters),
            points,
        })
    }

    fn into_result(
        self,
        examples: &[SenseExample],
        example_indices: &[usize],
        encoders: Vec<EncoderResult>,
    ) -> WordResult {
        let count_sense = |sense_examples: &Vec<usize>| SenseCount {
            sense: examples[sense_examples[0]].sense.clone(),
            example_count: sense_examples.len(),
            is_scored: sense_examples.len() >= MIN_EXAMPLE_COUNT,
        };
        let senses: Vec<SenseCount> = self.senses.iter().map(count_sense).collect();
        let reason = match senses.iter().filter(|sense| sense.is_scored).count() {
            0 => Some("no sense has"),
            1 => Some("only one sense has"),
            _ => None,
        };
        let is_unclear = |index: &&usize| examples[**index].is_unclear();
        WordResult {
            word: examples[example_indices[0]].word.clone(),
            unclear_count: example_indices.iter().filter(is_unclear).count(),
            majority_baseline: reason
                .is_none()
                .then(|| senses[0].example_count as f64 / self.scored_indices.len() as f64),
            warning: reason.map(|reason| {
                format!(
                    "{reason} {MIN_EXAMPLE_COUNT} examples or more; the indices \
                     and the SVM need two"
                )
            }),
            senses,
            encoders,
            folds: self.scored_indices.into_iter().zip(self.validation.folds).collect(),
        }
    }
}
