//! The serialized form of one target's ensemble: an array of `u32`, read without copying.
//!
//! It holds the instance count, then the slices of [`PackedEnsemble`], each after its length.

use bytemuck::{Pod, Zeroable, cast_slice, try_cast_slice};

use super::boosting::Boosting;
use super::kernel_pca::{Exemplar, KernelPca};
use super::maxent::MaxEnt;
use super::naive_bayes::NaiveBayes;
use super::training_set::TrainingSet;
use crate::features::FeatureHash;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct SenseParameters {
    /// As in the training instances.
    pub id: u32,
    pub log_prior: f32,
    /// See [`NaiveBayes`].
    pub unseen_log_likelihood: f32,
    pub maxent_bias: f32,
    pub boosting_bias: f32,
}

/// The weight of one (feature, sense) pair in each of the three linear classifiers.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct FeatureWeights {
    pub sense: u32,
    pub naive_bayes: f32,
    pub maxent: f32,
    pub boosting: f32,
}

pub struct PackedEnsemble<'a> {
    pub instance_count: usize,
    pub senses: &'a [SenseParameters],
    /// Sorted.
    pub features: &'a [FeatureHash],
    /// Each feature's start in `weights` and in `postings`, followed by the lengths of both.
    offsets: &'a [[u32; 2]],
    weights: &'a [FeatureWeights],
    postings: &'a [u32],
    pub exemplars: &'a [Exemplar],
    pub components: &'a [f32],
}

pub fn pack_ensemble(
    training_set: &TrainingSet,
    naive_bayes: &NaiveBayes,
    maxent: &MaxEnt,
    boosting: &Boosting,
    kernel_pca: &KernelPca,
) -> Vec<u32> {
    let log_priors = training_set.compute_log_priors();
    let pack_sense = |sense: usize| SenseParameters {
        id: training_set.sense_ids[sense],
        log_prior: log_priors[sense],
        unseen_log_likelihood: naive_bayes.unseen_log_likelihoods[sense],
        maxent_bias: maxent.biases[sense],
        boosting_bias: boosting.biases[sense],
    };
    let senses: Vec<_> = (0..log_priors.len()).map(pack_sense).collect();
    let (mut weights, mut offsets) = (Vec::new(), vec![[0, 0]]);
    for feature in 0..training_set.features.len() {
        let sparse_weights =
            training_set.feature_senses.range(feature).map(|index| FeatureWeights {
                sense: training_set.feature_senses.items()[index],
                naive_bayes: naive_bayes.weights[index],
                maxent: maxent.weights[index],
                boosting: 0.0,
            });
        // A stump has a prediction for every sense, even one that its feature never occurred with.
        if let Some(predictions) = boosting.stumps.get(&(feature as u32)) {
            let mut sparse_weights = sparse_weights.peekable();
            weights.extend((0..).zip(predictions).map(|(sense, &boosting)| {
                let entry = sparse_weights.next_if(|entry| entry.sense == sense);
                FeatureWeights { sense, boosting, ..entry.unwrap_or(FeatureWeights::zeroed()) }
            }));
        } else {
            weights.extend(sparse_weights);
        }
        offsets.push([weights.len(), kernel_pca.postings.range(feature).end].map(|end| end as u32));
    }

    let slices: [&[u32]; _] = [
        cast_slice(&senses),
        &training_set.features,
        cast_slice(&offsets),
        cast_slice(&weights),
        kernel_pca.postings.items(),
        cast_slice(&kernel_pca.exemplars),
        cast_slice(&kernel_pca.components),
    ];
    let mut data = vec![training_set.instance_count() as u32];
    for slice in slices {
        data.push(slice.len() as u32);
        data.extend(slice);
    }
    data
}

/// Splits one length-prefixed slice off `data`.
fn read_slice<'a, T: Pod>(data: &mut &'a [u32], name: &str) -> Result<&'a [T], String> {
    let length = *data.split_off_first().ok_or_else(|| format!("`{name}` is missing"))? as usize;
    let slice = data.split_off(..length).and_then(|slice| try_cast_slice(slice).ok());
    slice.ok_or_else(|| format!("`{name}` has the invalid length {length}"))
}

impl<'a> PackedEnsemble<'a> {
    /// An error describes the corruption.
    pub fn read(mut data: &'a [u32]) -> Result<Self, String> {
        let ensemble = Self {
            instance_count: *data.split_off_first().ok_or("`instance_count` is missing")? as usize,
            senses: read_slice(&mut data, "senses")?,
            features: read_slice(&mut data, "features")?,
            offsets: read_slice(&mut data, "offsets")?,
            weights: read_slice(&mut data, "weights")?,
            postings: read_slice(&mut data, "postings")?,
            exemplars: read_slice(&mut data, "exemplars")?,
            components: read_slice(&mut data, "components")?,
        };
        if ensemble.senses.is_empty() {
            return Err("`senses` is empty".into());
        }
        if ensemble.exemplars.is_empty() {
            return Err("`exemplars` is empty".into());
        }
        Ok(ensemble)
    }

    /// The weights and the exemplar postings of `features[index]`, or `None` if its offsets are
    /// out of bounds.
    pub fn get_feature_data(&self, index: usize) -> Option<(&'a [FeatureWeights], &'a [u32])> {
        let (start, end) = (self.offsets.get(index)?, self.offsets.get(index + 1)?);
        let get_range = |column: usize| start[column] as usize..end[column] as usize;
        Some((self.weights.get(get_range(0))?, self.postings.get(get_range(1))?))
    }
}
