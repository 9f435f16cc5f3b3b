//! The search and the recomputed feature values agree on adapted options and bigram scores.

use fastrand::Rng;
use polyseme_decoder::{
    Adaptation, AdaptationFeatures, AdaptedOption, BigramScores, Decoder, ExtensionFeature,
    FeatureLayout, MAX_BEAM, Models, NBest, Origin, SearchRequest, SearchSettings,
};

use crate::random_model::{RandomModel, generate_sentence};

fn create_decoder(models: Models, rng: &mut Rng) -> Decoder {
    let value_count = FeatureLayout::from_models(&models).unwrap().value_count();
    let weights = Vec::from_iter((0..value_count).map(|_| rng.f32() + 0.1));
    Decoder::new(models, weights, SearchSettings { beam: MAX_BEAM, ..Default::default() }).unwrap()
}

#[test]
fn search_scores_equal_the_weighted_feature_values() {
    let (mut adapted_count, mut bigram_count) = (0, 0);
    for seed in 0..60 {
        let rng = &mut Rng::with_seed(seed);
        let mut model = RandomModel::new(rng);
        model.add_scorers(rng);
        let static_models = model.build_models();
        let features = AdaptationFeatures {
            options: vec![ExtensionFeature::new("Option", 1.0)],
            bigrams: ExtensionFeature::new("Bigrams", 1.0),
        };
        let models = Models { adaptation_features: Some(features), ..static_models.clone() };
        let decoder = create_decoder(models.clone(), rng);
        let mut sentence = decoder.prepare(generate_sentence(rng).into()).unwrap();

        let table = &models.tables[0].table;
        let target_ids = 0..table.target_vocabulary_len() as u32;
        let words = Vec::from_iter(target_ids.map(|id| table.target_word(id).to_owned()));
        let span_count = sentence.with_spans(&models, |spans| spans.len()).unwrap();
        let mut adaptation = Adaptation::default();
        let length = sentence.input().sentence.words.len();
        for start in (0..length).rev() {
            adaptation.options.push(AdaptedOption {
                source: start..rng.usize(start..length) + 1,
                words: (0..rng.usize(..3)).map(|_| rng.choice(&words).unwrap().clone()).collect(),
                table_scores: (0..table.score_count()).map(|_| -rng.f32()).collect(),
                reordering: (models.reordering.iter())
                    .map(|model| Some((0..model.kind.score_count()).map(|_| -rng.f32()).collect()))
                    .collect(),
                sense_candidates: rng
                    .choice(0..span_count)
                    .map(|span| (span, 0))
                    .into_iter()
                    .collect(),
                feature_values: [rng.f32()].into_iter().collect(),
                ..AdaptedOption::default()
            });
        }
        if let Some(lm) = models.language_models.first() {
            let ids = words.iter().map(|word| lm.model.word_id(word));
            let ids = Vec::from_iter(ids.chain([BigramScores::BOUNDARY_ID]));
            for _ in 0..ids.len().pow(2) / 2 {
                let [previous_id, word_id] = [0; 2].map(|_| *rng.choice(&ids).unwrap());
                *adaptation.bigrams.get_mut(previous_id, word_id) = 3.0 * rng.f32();
            }
        }
        sentence.set_adaptation(&models, adaptation).unwrap();

        let n_best = Some(NBest { count: 50, distinct: false });
        let request = SearchRequest { n_best, graph: true, ..Default::default() };
        let result = decoder.search(&sentence, &request).unwrap();
        let mut path_scores = vec![f32::NEG_INFINITY; result.graph.last().unwrap().to + 1];
        path_scores[0] = 0.0;
        for arc in &result.graph {
            path_scores[arc.to] = path_scores[arc.to].max(path_scores[arc.from] + arc.score);
        }
        assert!((path_scores.last().unwrap() - result.best.score).abs() < 2e-3, "seed {seed}");
        // The list is in the order of the search's scores.
        let is_sorted = result.n_best.is_sorted_by(|left, right| left.score > right.score - 2e-3);
        assert!(is_sorted, "seed {seed}");
        let origins = result.best.phrases.iter().map(|phrase| phrase.origin);
        adapted_count += origins.filter(|origin| matches!(origin, Origin::Adapted { .. })).count();
        bigram_count += usize::from(*result.best.features.last().unwrap() > 0.0);

        assert!(create_decoder(static_models, rng).search(&sentence, &request).is_err());
    }
    assert!(adapted_count > 20 && bigram_count > 20, "{adapted_count}, {bigram_count}");
}
