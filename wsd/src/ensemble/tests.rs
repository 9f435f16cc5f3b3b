use polyseme_text::Sentence;

use super::classifier::{
    EnsembleHyperparameters, predict_member_distributions, predict_senses, train_ensemble,
};
use super::packed::PackedEnsemble;
use super::training_set::TrainingInstance;
use crate::features::{ContextFeatureExtractor, FeatureHash};

const HYPERPARAMETERS: EnsembleHyperparameters =
    EnsembleHyperparameters { boosting_round_count: 32, exemplar_count: 50, component_count: 8 };

/// The target is the second word of `line`.
fn extract_features(line: &str) -> Vec<FeatureHash> {
    ContextFeatureExtractor::new(&Sentence::from_tokenized(line)).extract_features(&(1..2))
}

/// The word before `bank` determines its sense. The words after it are random.
fn generate_instances() -> Vec<TrainingInstance> {
    let mut rng = fastrand::Rng::with_seed(7);
    let generate_instance = |index: usize| {
        let (cue, sense_id) =
            [("river", 4), ("savings", 9), ("savings", 9), ("blood", 2)][index % 4];
        let line = format!("{cue} bank w{} w{}", rng.u8(..9), rng.u8(..9));
        TrainingInstance { features: extract_features(&line), sense_ids: vec![sense_id] }
    };
    (0..120).map(generate_instance).collect()
}

#[test]
fn each_member_learns_the_discriminative_feature() {
    let data = train_ensemble(generate_instances(), HYPERPARAMETERS);
    let ensemble = PackedEnsemble::read(&data).unwrap();
    for (sense, (cue, sense_id)) in
        [("blood", 2), ("river", 4), ("savings", 9)].into_iter().enumerate()
    {
        let features = extract_features(&format!("{cue} bank w1 new"));
        for distribution in predict_member_distributions(&ensemble, &features).unwrap() {
            assert!(distribution[sense] > 0.7, "{cue}: {distribution:?}");
            assert!((distribution.iter().sum::<f32>() - 1.0).abs() < 1e-4);
        }
        assert_eq!(predict_senses(&ensemble, &features).unwrap().probabilities[sense].0, sense_id);
    }
}

#[test]
fn identical_contexts_give_relative_frequencies() {
    for (sense_ids, expected) in [(&[3][..], 1.0), (&[3, 5, 3, 5], 0.5)] {
        let create_instance =
            |&id| TrainingInstance { features: extract_features("a b"), sense_ids: vec![id] };
        let data = train_ensemble(sense_ids.iter().map(create_instance).collect(), HYPERPARAMETERS);
        let distribution =
            predict_senses(&PackedEnsemble::read(&data).unwrap(), &extract_features("c b"));
        assert!((distribution.unwrap().probabilities[0].1 - expected).abs() < 0.1);
    }
}

#[test]
fn corrupted_data_gives_specific_errors_and_no_panic() {
    let data = train_ensemble(generate_instances().split_off(108), HYPERPARAMETERS);
    let features = extract_features("river bank w1 w2");
    let mut messages = Vec::new();
    for index in 0..data.len() {
        for value in [0, 1000, u32::MAX] {
            let mut data = data.clone();
            data[index] = value;
            let result = PackedEnsemble::read(&data)
                .and_then(|ensemble| predict_senses(&ensemble, &features));
            messages.extend(result.err());
        }
    }
    assert!(messages.len() > 20);
    for expected in ["sense index 1000 is outside 0..3", "exemplar index 1000 is outside 0..12"] {
        assert!(messages.contains(&expected.into()), "{expected}");
    }
}
