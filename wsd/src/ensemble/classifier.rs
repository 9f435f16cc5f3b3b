//! Training and prediction for one target's ensemble.

use polyseme_util::log_softmax;

use super::packed::{PackedEnsemble, SenseParameters, pack_ensemble};
use super::training_set::{TrainingInstance, TrainingSet};
use super::{boosting, kernel_pca, maxent, naive_bayes};
use crate::features::{FeatureHash, get_feature_value};

const MEMBER_COUNT: usize = 4;
/// Scales naive Bayes' log likelihood, which is overconfident because the features are correlated.
const LIKELIHOOD_SCALE: f32 = 0.7;
/// Kernel PCA's votes are smoothed with the prior distribution times this.
const PRIOR_VOTE_WEIGHT: f32 = 0.2;

/// Limits on the training time and size of one target's ensemble.
#[derive(Clone, Copy, Debug)]
pub struct EnsembleHyperparameters {
    pub boosting_round_count: usize,
    /// The number of instances that kernel PCA stores. Its training time is quadratic in this.
    pub exemplar_count: usize,
    /// The number of principal components.
    pub component_count: usize,
}

/// An ensemble's prediction for one instance.
#[derive(Clone, Debug, PartialEq)]
pub struct SenseDistribution {
    /// `(sense id, probability)` for each sense in the training data, sorted by id.
    pub probabilities: Vec<(u32, f32)>,
    pub training_instance_count: usize,
}

/// Returns the data that [`PackedEnsemble::read`] reads. `instances` must not be empty.
pub fn train_ensemble(
    mut instances: Vec<TrainingInstance>,
    hyperparameters: EnsembleHyperparameters,
) -> Vec<u32> {
    // Stochastic gradient descent and the selection of exemplars assume a random order.
    fastrand::Rng::with_seed(1).shuffle(&mut instances);
    let training_set = TrainingSet::new(&instances);
    let EnsembleHyperparameters { boosting_round_count, exemplar_count, component_count } =
        hyperparameters;
    pack_ensemble(
        &training_set,
        &naive_bayes::train(&training_set),
        &maxent::train(&training_set),
        &boosting::train(&training_set, boosting_round_count),
        &kernel_pca::train(&training_set, exemplar_count, component_count),
    )
}

/// Averages the members' distributions. An error describes a corruption of `ensemble`.
pub fn predict_senses(
    ensemble: &PackedEnsemble,
    features: &[FeatureHash],
) -> Result<SenseDistribution, String> {
    let distributions = predict_member_distributions(ensemble, features)?;
    let compute_mean = |(index, sense): (usize, &SenseParameters)| {
        let sum: f32 = distributions.iter().map(|distribution| distribution[index]).sum();
        (sense.id, sum / MEMBER_COUNT as f32)
    };
    Ok(SenseDistribution {
        probabilities: ensemble.senses.iter().enumerate().map(compute_mean).collect(),
        training_instance_count: ensemble.instance_count,
    })
}

/// The sense probabilities of naive Bayes, maximum entropy, boosting and kernel PCA.
pub fn predict_member_distributions(
    ensemble: &PackedEnsemble,
    features: &[FeatureHash],
) -> Result<[Vec<f32>; MEMBER_COUNT], String> {
    let map_senses =
        |get: fn(&SenseParameters) -> f32| Vec::from_iter(ensemble.senses.iter().map(get));
    let mut bayes_scores = map_senses(|_| 0.0);
    let mut maxent_scores = map_senses(|sense| sense.maxent_bias);
    let mut boosting_scores = map_senses(|sense| sense.boosting_bias);
    let (mut value_sum, mut dot_products) = (0.0, vec![0.0; ensemble.exemplars.len()]);
    for &feature in features {
        let Ok(index) = ensemble.features.binary_search(&feature) else { continue };
        let (weights, postings) = (ensemble.get_feature_data(index))
            .ok_or_else(|| format!("the offsets of feature {index} are out of bounds"))?;
        let value = get_feature_value(feature);
        value_sum += value;
        for weight in weights {
            *get_checked(&mut bayes_scores, weight.sense, "sense")? += value * weight.naive_bayes;
            maxent_scores[weight.sense as usize] += value * weight.maxent;
            boosting_scores[weight.sense as usize] += weight.boosting;
        }
        for &exemplar in postings {
            *get_checked(&mut dot_products, exemplar, "exemplar")? += value * value;
        }
    }

    for (score, sense) in bayes_scores.iter_mut().zip(ensemble.senses) {
        *score =
            sense.log_prior + LIKELIHOOD_SCALE * (*score + value_sum * sense.unseen_log_likelihood);
    }
    // Log sigmoid, from one-versus-rest log odds to log probabilities.
    boosting_scores.iter_mut().for_each(|score| *score = -(-score.max(-50.0)).exp().ln_1p());
    let mut vote_scores = map_senses(|sense| PRIOR_VOTE_WEIGHT * sense.log_prior.exp());
    for (sense, vote) in
        kernel_pca::compute_votes(ensemble.exemplars, ensemble.components, features, dot_products)
    {
        *get_checked(&mut vote_scores, sense, "exemplar sense")? += vote;
    }
    vote_scores.iter_mut().for_each(|score| *score = score.ln());
    Ok([bayes_scores, maxent_scores, boosting_scores, vote_scores].map(|mut scores| {
        log_softmax(&mut scores);
        scores.into_iter().map(f32::exp).collect()
    }))
}

/// Indexes `values` with an index that was read from a file.
#[inline]
fn get_checked<'a>(values: &'a mut [f32], index: u32, name: &str) -> Result<&'a mut f32, String> {
    let length = values.len();
    values
        .get_mut(index as usize)
        .ok_or_else(move || format!("{name} index {index} is outside 0..{length}"))
}
