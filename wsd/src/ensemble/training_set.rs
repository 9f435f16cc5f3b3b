//! One target's training instances, indexed by feature and by sense.

use std::ops::Range;

use polyseme_util::Ragged;

use crate::features::{FeatureHash, get_feature_value};

/// One labelled occurrence of a target.
pub struct TrainingInstance {
    /// From [`extract_features`](crate::ContextFeatureExtractor::extract_features).
    pub features: Vec<FeatureHash>,
    /// The ids of the correct senses: at least one. Ids need not be consecutive.
    pub sense_ids: Vec<u32>,
}

/// Features and senses are identified by their indices in `features` and `sense_ids`.
pub struct TrainingSet {
    /// Sorted, as is `sense_ids`.
    pub features: Vec<FeatureHash>,
    pub sense_ids: Vec<u32>,
    pub instance_features: Ragged<u32>,
    pub instance_senses: Ragged<u32>,
    /// Per feature, the sorted indices of the instances that have it.
    pub postings: Ragged<u32>,
    /// Per feature, the senses that co-occur with it. Only these (feature, sense) pairs have
    /// weights; a weight index is an index into `feature_senses.items()`.
    pub feature_senses: Ragged<u32>,
    /// Instances per sense. An instance with n senses counts 1/n for each.
    pub sense_counts: Vec<f32>,
}

impl TrainingSet {
    pub fn new(instances: &[TrainingInstance]) -> Self {
        let mut sense_ids: Vec<_> =
            instances.iter().flat_map(|instance| &instance.sense_ids).copied().collect();
        sense_ids.sort_unstable();
        sense_ids.dedup();
        let find_sense = |id: &u32| sense_ids.partition_point(|other| other < id) as u32;
        let instance_senses: Ragged<_> =
            instances.iter().map(|instance| instance.sense_ids.iter().map(find_sense)).collect();
        let mut sense_counts = vec![0.0; sense_ids.len()];
        for senses in instance_senses.iter() {
            senses
                .iter()
                .for_each(|&sense| sense_counts[sense as usize] += 1.0 / senses.len() as f32);
        }

        // The feature hash is in the high half, and the instance index in the low half.
        let mut occurrences = Vec::new();
        for (index, instance) in (0u64..).zip(instances) {
            occurrences.extend(instance.features.iter().map(|&hash| u64::from(hash) << 32 | index));
        }
        occurrences.sort_unstable();
        let mut features = Vec::new();
        let (mut postings, mut feature_senses) = (Ragged::default(), Ragged::default());
        let mut instance_features: Vec<_> =
            instances.iter().map(|instance| Vec::with_capacity(instance.features.len())).collect();
        let mut senses = Vec::<u32>::new();
        for (feature, group) in
            (0..).zip(occurrences.chunk_by(|left, right| left >> 32 == right >> 32))
        {
            features.push((group[0] >> 32) as FeatureHash);
            let instance_indices = group.iter().map(|&occurrence| occurrence as u32);
            postings.push(instance_indices.clone());
            for instance in instance_indices {
                instance_features[instance as usize].push(feature);
                senses.extend(&instance_senses[instance as usize]);
            }
            senses.sort_unstable();
            senses.dedup();
            feature_senses.push(senses.drain(..));
        }
        let instance_features = instance_features.into_iter().collect();
        Self {
            features,
            sense_ids,
            instance_features,
            instance_senses,
            postings,
            feature_senses,
            sense_counts,
        }
    }

    pub fn instance_count(&self) -> usize {
        self.instance_senses.len()
    }

    /// The value and the weight indices of each feature of `instance`.
    pub fn iter_features(&self, instance: usize) -> impl Iterator<Item = (f32, Range<usize>)> {
        self.instance_features[instance].iter().map(|&feature| {
            let feature = feature as usize;
            (get_feature_value(self.features[feature]), self.feature_senses.range(feature))
        })
    }

    /// The log relative frequency of each sense.
    pub fn compute_log_priors(&self) -> Vec<f32> {
        self.sense_counts.iter().map(|count| (count / self.instance_count() as f32).ln()).collect()
    }
}
