//! On small random models, the maximum beam must agree with enumerating every derivation.

use std::collections::HashSet;

use fastrand::Rng;
use polyseme_decoder::{
    Decoder, FeatureLayout, MAX_BEAM, NBest, SearchRequest, SearchSettings, Translation,
};

use crate::oracle::{Derivation, enumerate_derivations};
use crate::random_model::{RandomModel, generate_sentence};

const N_BEST_SIZE: usize = 30;

fn is_close(left: f32, right: f32) -> bool {
    (left - right).abs() < 2e-3
}

/// The best `list.count` of `derivations`, which are sorted by search score, re-ranked by total.
fn select_n_best(derivations: &[Derivation], list: NBest) -> Vec<&Derivation> {
    let mut texts = HashSet::new();
    let eligible =
        derivations.iter().filter(|derivation| !list.distinct || texts.insert(&derivation.text));
    let mut selected = Vec::from_iter(eligible.take(list.count));
    selected.sort_by(|left, right| right.total_score.total_cmp(&left.total_score));
    selected
}

fn assert_n_best(derivations: &[Derivation], actual: &[Translation], list: NBest, seed: u64) {
    let expected = select_n_best(derivations, list);
    assert_eq!(actual.len(), expected.len(), "seed {seed}");

    let (mut matched_indices, mut texts) = (HashSet::new(), HashSet::new());
    for (translation, expected) in actual.iter().zip(expected) {
        assert!(is_close(translation.score, expected.total_score), "seed {seed}");
        // Ties may come in either order, so the derivation is identified by its phrases.
        let phrases = translation.phrases.iter();
        let phrases =
            Vec::from_iter(phrases.map(|phrase| (phrase.source.clone(), phrase.words.join(" "))));
        let index = (derivations.iter().position(|derivation| derivation.phrases == phrases))
            .expect("the derivation is valid");
        let Derivation { features, text, .. } = &derivations[index];
        assert_eq!(features.len(), translation.features.len());
        let mut values = features.iter().zip(&translation.features);
        assert!(values.all(|(&expected, &actual)| is_close(expected, actual)), "seed {seed}");
        assert!(matched_indices.insert(index), "seed {seed}");
        assert!(!list.distinct || texts.insert(text), "seed {seed}");
    }
}

fn compare_with_oracle(seed: u64, add_extensions: fn(&mut RandomModel, &mut Rng)) {
    let mut rng = Rng::with_seed(seed);
    let mut model = RandomModel::new(&mut rng);
    add_extensions(&mut model, &mut rng);
    let models = model.build_models();
    let layout = FeatureLayout::from_models(&models).unwrap();
    let weights = Vec::from_iter((0..layout.value_count()).map(|_| rng.f32() - 0.2));
    let distortion_limit = [None, Some(0), Some(2), Some(3)][rng.usize(..4)];
    let settings = SearchSettings { beam: MAX_BEAM, distortion_limit, ..SearchSettings::default() };
    let decoder = Decoder::new(models, weights.clone(), settings).unwrap();
    let rescored_count = model.rescorers.iter().map(|rescorer| rescorer.n_best_size).max();

    for _ in 0..4 {
        let sentence = generate_sentence(&mut rng);
        let derivations = enumerate_derivations(&model, &sentence, &weights, distortion_limit);
        let sentence = decoder.prepare(sentence.into()).unwrap();
        let run_search = |n_best, graph| {
            let request = SearchRequest { n_best, graph, ..SearchRequest::default() };
            decoder.search(&sentence, &request).unwrap()
        };

        let best = run_search(None, false).best;
        let rescored_list = NBest { count: rescored_count.unwrap_or(1), distinct: true };
        let expected_score = select_n_best(&derivations, rescored_list)[0].total_score;
        assert!(is_close(best.score, expected_score), "seed {seed}");

        for distinct in [false, true] {
            let list = NBest { count: N_BEST_SIZE, distinct };
            let result = run_search(Some(list), false);
            assert_n_best(&derivations, &result.n_best, list, seed);
            assert_eq!(result.best.phrases, best.phrases, "seed {seed}");
        }

        let arcs = run_search(None, true).graph;
        let mut path_scores = vec![f32::NEG_INFINITY; arcs.last().unwrap().to + 1];
        path_scores[0] = 0.0;
        for arc in &arcs {
            path_scores[arc.to] = path_scores[arc.to].max(path_scores[arc.from] + arc.score);
        }
        assert!(is_close(*path_scores.last().unwrap(), derivations[0].search_score), "seed {seed}");
    }
}

#[test]
fn maximum_beam_is_exact() {
    (0..60).for_each(|seed| compare_with_oracle(seed, |_, _| ()));
}

#[test]
fn maximum_beam_is_exact_with_sense_scorers() {
    (100..160).for_each(|seed| compare_with_oracle(seed, RandomModel::add_scorers));
}

#[test]
fn maximum_beam_is_exact_with_a_history_scorer() {
    (400..440).for_each(|seed| compare_with_oracle(seed, RandomModel::add_history_scorer));
}

#[test]
fn maximum_beam_is_exact_with_option_sources() {
    (200..240).for_each(|seed| compare_with_oracle(seed, RandomModel::add_option_sources));
}

#[test]
fn maximum_beam_is_exact_with_all_extensions() {
    for seed in 300..340 {
        compare_with_oracle(seed, |model, rng| {
            model.add_scorers(rng);
            model.add_history_scorer(rng);
            model.add_option_sources(rng);
            model.add_rescorers(rng);
        });
    }
}
