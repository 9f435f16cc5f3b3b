//! Tests on real text, with a model that Moses trained and the n-best lists that Moses printed.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use polyseme_decoder::{
    Decoder, Error, FeatureLayout, LanguageModelFeature, MAX_BEAM, Models, NBest,
    ReorderingFeature, SearchRequest, SearchResult, SearchSettings, Sentence, TableFeature,
    Translation,
};
use polyseme_lm::LanguageModel;
use polyseme_text::Lines;

const SCORE_TOLERANCE: f32 = 0.001;

static DECODER: LazyLock<Decoder> = LazyLock::new(load_decoder);

fn resolve_path(file_name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/data/moses-reference").join(file_name)
}

fn read_lines(file_name: &str) -> Vec<String> {
    Lines::read_all(resolve_path(file_name)).unwrap()
}

fn parse_numbers(text: &str) -> Vec<f32> {
    text.split_whitespace().filter_map(|field| field.parse().ok()).collect()
}

fn parse_span(text: &str) -> Range<usize> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    first.parse().unwrap()..last.parse::<usize>().unwrap() + 1
}

fn load_decoder() -> Decoder {
    let [phrases, reordering] = ["phrase-table.gz", "reordering-table.gz"]
        .map(|file_name| Lines::open(resolve_path(file_name)).unwrap());
    let table =
        Arc::new(polyseme_phrase_table::import(phrases, vec![reordering], 0, None).unwrap());
    let model = Arc::new(LanguageModel::open(resolve_path("small-lm.arpa.gz")).unwrap());
    let reordering = ReorderingFeature::new("LexicalReordering0", "wbe-msd-bidirectional-fe", None);
    let language_model =
        LanguageModelFeature { name: "LM0".into(), model, has_oov_feature: false, classes: None };
    let models = Models {
        tables: vec![TableFeature { name: "TranslationModel0".into(), table, limit: 20 }],
        reordering: vec![reordering.unwrap()],
        language_models: vec![language_model],
        ..Models::default()
    };
    let named_weights = read_lines("moses.ini")
        .iter()
        .filter_map(|line| line.split_once("= "))
        .map(|(name, values)| (name.into(), parse_numbers(values)))
        .collect();
    let layout = FeatureLayout::from_models(&models).unwrap();
    let weights = layout.join_named_weights(&named_weights).unwrap();
    Decoder::new(models, weights, SearchSettings::default()).unwrap()
}

fn decode(line: &str, request: SearchRequest) -> Result<SearchResult, Error> {
    DECODER.search(&DECODER.prepare(Sentence::from_tokenized(line).into())?, &request)
}

fn request_beam(beam: usize) -> SearchRequest {
    SearchRequest { beam: Some(beam), ..SearchRequest::default() }
}

fn list_phrases(translation: &Translation) -> Vec<(Range<usize>, String)> {
    let phrases = translation.phrases.iter();
    phrases.map(|phrase| (phrase.source.clone(), phrase.words.join(" "))).collect()
}

fn build_long_line(word_count: usize) -> String {
    let text = read_lines("input.fr").join(" ");
    Vec::from_iter(text.split(' ').take(word_count)).join(" ")
}

#[test]
#[ignore = "needs ../shared"]
fn feature_values_and_best_scores_match_moses() {
    let moses_lines = read_lines("short.nbest");
    let moses_entries =
        moses_lines.iter().map(|line| Vec::from_iter(line.split("|||").map(str::trim)));
    let moses_entries = Vec::from_iter(moses_entries);
    let n_best = Some(NBest { count: 50, distinct: true });
    let (mut common_count, mut reached_count) = (0, 0);
    for (id, line) in read_lines("short.fr").iter().enumerate() {
        let translations =
            decode(line, SearchRequest { n_best, ..request_beam(2000) }).unwrap().n_best;
        let by_phrases: HashMap<_, _> = translations
            .iter()
            .map(|translation| (list_phrases(translation), translation))
            .collect();

        let entries = moses_entries.iter().filter(|fields| fields[0] == id.to_string());
        for (rank, fields) in entries.enumerate() {
            let (words, total) =
                (Vec::from_iter(fields[1].split(' ')), parse_numbers(fields[3])[0]);
            reached_count +=
                usize::from(rank == 0 && translations[0].score >= total - SCORE_TOLERANCE);
            let segments = fields[4].split(' ').map(|segment| segment.split_once('=').unwrap());
            let phrases = segments
                .map(|(source, target)| (parse_span(source), words[parse_span(target)].join(" ")));
            let Some(translation) = by_phrases.get(&Vec::from_iter(phrases)) else { continue };
            common_count += 1;
            // Moses omits the last value, the unknown word penalty, but counts it in the total.
            let values = parse_numbers(fields[2]);
            assert_eq!(values.len() + 1, translation.features.len());
            let pairs = values.iter().zip(&translation.features);
            for (expected, actual) in pairs.chain([(&total, &translation.score)]) {
                assert!((expected - actual).abs() <= SCORE_TOLERANCE, "{fields:?} {translation:?}");
            }
        }
    }
    assert!(common_count * 10 >= moses_lines.len() * 9, "{common_count} derivations in common");
    assert!(reached_count >= 99, "{reached_count} best scores reach Moses'");
}

#[test]
#[ignore = "needs ../shared"]
fn search_error_at_the_default_beam_is_bounded() {
    let lines = &read_lines("input.fr")[..200];
    let losses = Vec::from_iter(lines.iter().map(|line| {
        let [default, wide] = [SearchRequest::default(), request_beam(2000)]
            .map(|request| decode(line, request).unwrap().best.score);
        (wide - default).max(0.0)
    }));
    let error_count = losses.iter().filter(|&&loss| loss > SCORE_TOLERANCE).count();
    let mean_loss = losses.iter().sum::<f32>() / lines.len() as f32;
    // Measured: 2 errors and a mean loss of 0.0026.
    assert!(error_count <= 4 && mean_loss <= 0.005, "{error_count} errors, mean loss {mean_loss}");
}

#[test]
#[ignore = "needs ../shared"]
fn best_translation_is_independent_of_the_n_best_retry() {
    let n_best = Some(NBest { count: 1000, distinct: true });
    let mut improved_count = 0;
    for line in read_lines("short.fr") {
        let expected = decode(&line, request_beam(3)).unwrap().best;
        let result = decode(&line, SearchRequest { n_best, ..request_beam(3) }).unwrap();
        assert_eq!(result.best.phrases, expected.phrases);
        improved_count += usize::from(result.n_best[0].score > expected.score + SCORE_TOLERANCE);
    }
    assert!(improved_count > 0, "no retry changed the first entry, so nothing was tested");
}

#[test]
#[ignore = "needs ../shared"]
fn search_scores_stay_exact_across_lm_state_compaction() {
    let request = SearchRequest { graph: true, ..request_beam(1000) };
    let SearchResult { best, graph, .. } = decode(&build_long_line(300), request).unwrap();
    // `best.score` is recomputed from the words, whereas arc scores come from the cached states.
    let mut path_scores = vec![f32::NEG_INFINITY; graph.last().unwrap().to + 1];
    path_scores[0] = 0.0;
    for arc in &graph {
        path_scores[arc.to] = path_scores[arc.to].max(path_scores[arc.from] + arc.score);
    }
    assert!((path_scores.last().unwrap() - best.score).abs() < 0.01);
}

#[test]
#[ignore = "needs ../shared and 1.5 GB of memory"]
fn maximum_beam_without_a_distortion_limit_exceeds_the_memory_limit() {
    let settings = SearchSettings { beam: MAX_BEAM, distortion_limit: None, ..DECODER.settings() };
    let decoder =
        Decoder::new(DECODER.models().clone(), DECODER.weights().into(), settings).unwrap();
    let sentence = decoder.prepare(Sentence::from_tokenized(&build_long_line(300)).into()).unwrap();
    let result = decoder.search(&sentence, &SearchRequest::default());
    assert!(matches!(result, Err(Error::SearchMemoryExceeded)));
}
