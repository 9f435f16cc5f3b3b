//! The contracts of `prepare`, `search` and the three extension traits, on a four-entry table.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use polyseme_decoder::{
    Decoder, Error, ExtensionFeature, Extensions, FeatureLayout, ForcedMode, ForcedTranslation,
    Input, Models, NBest, OptionSource, Origin, ProposedOption, Rescorer, ScorerError,
    SearchRequest, SearchResult, SearchSettings, SenseFeature, SenseScorer, SenseScores, Sentence,
    Span, TableFeature, Translation,
};
use polyseme_text::{Lines, Link};

const TABLE: &str = "la ||| the ||| 1\nmaison ||| house ||| 0.8\nmaison ||| home ||| 0.2\n\
                     maison ||| hut ||| 0.000001";

fn build_models(extensions: Extensions) -> Models {
    let lines = Lines::new("table", TABLE.as_bytes()).unwrap();
    let table = Arc::new(polyseme_phrase_table::import(lines, vec![], 0, None).unwrap());
    let tables = vec![TableFeature { name: "Table".into(), table, limit: 20 }];
    Models { tables, extensions, ..Models::default() }
}

/// A monotone decoder with default weights, except that all extension weights are `weight`.
fn build_decoder(models: &Models, weight: f32) -> Decoder {
    let layout = FeatureLayout::from_models(models).unwrap();
    let mut weights = layout.default_weights().to_vec();
    weights[layout.extension_range()].fill(weight);
    let settings = SearchSettings { distortion_limit: Some(0), ..SearchSettings::default() };
    Decoder::new(models.clone(), weights, settings).unwrap()
}

fn parse_input(line: &str) -> Input {
    Sentence::from_tokenized(line).into()
}

fn decode(decoder: &Decoder, input: Input, request: SearchRequest) -> Result<SearchResult, Error> {
    decoder.search(&decoder.prepare(input)?, &request)
}

fn request_n_best(count: usize) -> SearchRequest {
    SearchRequest { n_best: Some(NBest { count, distinct: true }), ..SearchRequest::default() }
}

fn join_words(translation: &Translation) -> String {
    Vec::from_iter(translation.words()).join(" ")
}

/// Counts its calls as a scorer and as an option source.
#[derive(Default)]
struct CallCounter(AtomicUsize);

impl SenseScorer for CallCounter {
    fn features(&self) -> Vec<SenseFeature> {
        vec![SenseFeature::per_candidate("Counter", 1.0)]
    }

    fn score(&self, _: &Sentence, _: &[Span], _: &mut SenseScores) -> Result<(), ScorerError> {
        self.0.fetch_add(1, Ordering::Relaxed);
        Ok(())
    }
}

impl OptionSource for CallCounter {
    fn features(&self) -> Vec<ExtensionFeature> {
        Vec::new()
    }

    fn propose_options(
        &self,
        _: &Sentence,
        _: &[Span],
    ) -> Result<Vec<ProposedOption>, ScorerError> {
        self.0.fetch_add(1, Ordering::Relaxed);
        Ok(Vec::new())
    }
}

struct FixedOptionSource(ProposedOption);

impl OptionSource for FixedOptionSource {
    fn features(&self) -> Vec<ExtensionFeature> {
        vec![ExtensionFeature::new("Guess", 1.0)]
    }

    fn propose_options(
        &self,
        _: &Sentence,
        _: &[Span],
    ) -> Result<Vec<ProposedOption>, ScorerError> {
        Ok(vec![self.0.clone()])
    }
}

/// A guess for the OOV word of "la maisons".
fn create_guess() -> ProposedOption {
    ProposedOption {
        source: 1..2,
        words: vec!["houses".into()],
        alignment: vec![Link { source: 0, target: 0 }],
        feature_values: vec![1.0],
        is_guess: true,
    }
}

fn build_models_proposing(option: ProposedOption) -> Models {
    let mut extensions = Extensions::default();
    extensions.option_sources.push(Arc::new(FixedOptionSource(option)));
    build_models(extensions)
}

/// Gives `bonus` to translations that end in `last_word`.
struct LastWordRescorer {
    last_word: &'static str,
    bonus: f32,
    n_best_size: usize,
}

impl Rescorer for LastWordRescorer {
    fn features(&self) -> Vec<ExtensionFeature> {
        vec![ExtensionFeature::new("LastWord", 1.0)]
    }

    fn n_best_size(&self) -> usize {
        self.n_best_size
    }

    fn score(&self, _: &Sentence, list: &[Translation]) -> Result<Vec<Vec<f32>>, ScorerError> {
        let matches = list.iter().map(|entry| entry.words().last() == Some(self.last_word));
        Ok(matches.map(|is_match| vec![if is_match { self.bonus } else { 0.0 }]).collect())
    }
}

fn build_rescoring_decoder(last_word: &'static str, bonus: f32, n_best_size: usize) -> Decoder {
    let mut extensions = Extensions::default();
    extensions.rescorers.push(Arc::new(LastWordRescorer { last_word, bonus, n_best_size }));
    build_decoder(&build_models(extensions), 1.0)
}

#[test]
fn scorers_and_option_sources_run_once_per_sentence() {
    let counters = [(); 2].map(|()| Arc::new(CallCounter::default()));
    let models = build_models(Extensions {
        scorers: vec![counters[0].clone()],
        option_sources: vec![counters[1].clone()],
        ..Extensions::default()
    });
    let sentence = build_decoder(&models, 1.0).prepare(parse_input("la maison")).unwrap();
    for weight in [1.0, 0.5] {
        // There are only three translations, so the search is repeated without thresholds.
        let request = SearchRequest { graph: true, ..request_n_best(100) };
        let result = build_decoder(&models, weight).search(&sentence, &request).unwrap();
        assert_eq!((result.n_best.len(), result.graph.len()), (3, 4));
    }
    assert_eq!(counters.map(|counter| counter.0.load(Ordering::Relaxed)), [1, 1]);
}

#[test]
fn table_origin_indexes_the_prepared_spans() {
    let models = build_models(Extensions::default());
    let decoder = build_decoder(&models, 1.0);
    let sentence = decoder.prepare(parse_input("la maison")).unwrap();
    let runner_up = &decoder.search(&sentence, &request_n_best(2)).unwrap().n_best[1];
    let Origin::Table { span, candidate } = runner_up.phrases[1].origin else { panic!() };
    let read_word = |spans: &[Span]| {
        spans[span].table.target_word(spans[span].candidates.get(candidate).words()[0]).to_owned()
    };
    assert_eq!(sentence.with_spans(&models, read_word).unwrap(), "home");
}

#[test]
fn sentence_prepared_with_other_models_is_rejected() {
    let [first, second] =
        [(); 2].map(|()| build_decoder(&build_models(Extensions::default()), 1.0));
    let sentence = first.prepare(parse_input("la maison")).unwrap();
    assert!(matches!(second.search(&sentence, &SearchRequest::default()), Err(Error::Mismatch(_))));
}

#[test]
fn tunable_weight_selects_between_guess_and_copy() {
    let models = build_models_proposing(create_guess());
    let [guessed, copied] = [0.1, -0.1].map(|weight| {
        let decoder = build_decoder(&models, weight);
        decode(&decoder, parse_input("la maisons"), SearchRequest::default()).unwrap().best
    });
    assert_eq!([&guessed, &copied].map(join_words), ["the houses", "the maisons"]);
    assert_eq!(
        guessed.phrases[1].origin,
        Origin::OptionSource { source_index: 0, option_index: 0 }
    );
    assert_eq!(guessed.phrases[1].alignment, create_guess().alignment);
    assert!(
        guessed.features.ends_with(&[-100.0, 1.0]) && copied.features.ends_with(&[-100.0, 0.0])
    );
}

#[test]
fn forced_translations_restrict_proposed_options() {
    let decoder = build_decoder(&build_models_proposing(create_guess()), 1.0);
    for (forced_mode, word, expected_count) in [
        (ForcedMode::Inclusive, "homes", 1),
        (ForcedMode::Exclusive, "houses", 0),
        (ForcedMode::Constraint, "homes", 0),
        (ForcedMode::Constraint, "houses", 1),
    ] {
        let forced =
            vec![ForcedTranslation { source: 1..2, words: vec![word.into()], probability: 1.0 }];
        let input = Input { forced, forced_mode, ..parse_input("la maisons") };
        let n_best = Some(NBest { count: 9, distinct: false });
        let result = decode(&decoder, input, SearchRequest { n_best, ..SearchRequest::default() });
        let mut translations = result.unwrap().n_best;
        translations.retain(|translation| translation.phrases[1].origin != Origin::Forced);
        assert_eq!(translations.len(), expected_count, "{forced_mode:?} {word}");
    }
}

#[test]
fn invalid_proposed_options_are_rejected() {
    for option in [
        ProposedOption { source: 1..3, ..create_guess() },
        ProposedOption { source: 1..1, ..create_guess() },
        ProposedOption { alignment: vec![Link { source: 0, target: 1 }], ..create_guess() },
        ProposedOption { feature_values: vec![], ..create_guess() },
        ProposedOption { feature_values: vec![f32::NAN], ..create_guess() },
    ] {
        let decoder = build_decoder(&build_models_proposing(option), 1.0);
        assert!(matches!(decoder.prepare(parse_input("la maisons")), Err(Error::OptionSource(_))));
    }
}

#[test]
fn rescorer_selects_the_best_within_its_declared_size() {
    for (n_best_size, expected) in [(2, "the house"), (3, "the hut")] {
        let decoder = build_rescoring_decoder("hut", 9.0, n_best_size);
        for request in [SearchRequest::default(), request_n_best(1), request_n_best(3)] {
            let result = decode(&decoder, parse_input("la maison"), request).unwrap();
            assert_eq!(join_words(&result.best), expected);
            assert_eq!(result.n_best.len(), request.n_best.map_or(0, |list| list.count));
        }
        assert!(decode(&decoder, parse_input(""), request_n_best(1)).unwrap().best.score == 0.0);
    }
}

#[test]
fn non_finite_rescorer_values_are_rejected() {
    let decoder = build_rescoring_decoder("home", f32::NAN, 2);
    let result = decode(&decoder, parse_input("la maison"), SearchRequest::default());
    assert!(matches!(result, Err(Error::Rescorer(_))));
}

#[test]
fn deadline_interrupts_a_running_search() {
    let models = build_models(Extensions::default());
    let weights = FeatureLayout::from_models(&models).unwrap().default_weights().to_vec();
    let settings = SearchSettings { distortion_limit: None, ..SearchSettings::default() };
    let decoder = Decoder::new(models, weights, settings).unwrap();
    let search_with_timeout = |line: &str, timeout| {
        let sentence = decoder.prepare(parse_input(line)).unwrap();
        let deadline = Some(Instant::now() + timeout);
        let request = SearchRequest { beam: Some(3000), deadline, ..SearchRequest::default() };
        decoder.search(&sentence, &request)
    };
    // This search would take seconds.
    let result = search_with_timeout(&"la maison ".repeat(500), Duration::from_millis(30));
    assert!(matches!(result, Err(Error::DeadlineExceeded)));
    let result = search_with_timeout("la maison", Duration::from_secs(600));
    assert_eq!(join_words(&result.unwrap().best), "the house");
}
