//! The network scorer on a synthetic corpus in which a distant word determines both a sense and a
//! word order.

use std::ops::Range;
use std::sync::{Arc, LazyLock};

use polyseme_decoder::{SenseScorer, SenseScores, Span};
use polyseme_phrase_table::{Candidates, PhraseTable, TrainOptions, train};
use polyseme_psd::{Error, Labeler, NetworkModel, NetworkScorer, SenseModelFile, Targets};
use polyseme_text::{Annotation, Bitext, Link, Sentence};

const FILLERS: [&str; 4] = ["a", "b", "c", "d"];

/// "river _ _ the bank" is translated as "river _ _ the shore", and "money _ _ the bank" as
/// "money _ _ vault the".
fn generate_corpus(pair_count: usize) -> Bitext {
    let (mut bitext, mut rng) = (Bitext::default(), fastrand::Rng::with_seed(1));
    for _ in 0..pair_count {
        let [first, second] = [(); 2].map(|()| FILLERS[rng.usize(..FILLERS.len())]);
        let (cue, suffix, order) = match rng.bool() {
            true => ("river", ["the", "shore"], [0, 1, 2, 3, 4]),
            false => ("money", ["vault", "the"], [0, 1, 2, 4, 3]),
        };
        bitext.source.push([cue, first, second, "the", "bank"]);
        bitext.target.push([cue, first, second, suffix[0], suffix[1]]);
        bitext.alignments.push((0..).zip(order).map(|(source, target)| Link { source, target }));
    }
    bitext
}

struct Fixture {
    table: PhraseTable,
    model: Arc<NetworkModel>,
}

fn train_fixture(bitext: &Bitext, annotations: &[Vec<Annotation>]) -> Fixture {
    let options = TrainOptions::default();
    let table = train(bitext, &options, None, &|_| ()).unwrap();
    let labeler = Labeler::new(&table, bitext, options.max_phrase_len);
    let model = Arc::new(NetworkModel::train(&labeler, annotations, &|_| ()).unwrap());
    Fixture { table, model }
}

static FIXTURE: LazyLock<Fixture> = LazyLock::new(|| train_fixture(&generate_corpus(400), &[]));

fn create_scorer(targets: Targets) -> NetworkScorer {
    NetworkScorer::new(FIXTURE.model.clone(), targets)
}

/// Calls `body` with a span of `sentence` and the index of its candidate that ends in "shore".
fn with_span<T>(
    table: &PhraseTable,
    sentence: &Sentence,
    range: Range<usize>,
    body: impl FnOnce(Span, usize) -> T,
) -> T {
    let ids: Vec<_> =
        sentence.words[range.clone()].iter().map(|word| table.source_id(word)).collect();
    let (mut longest_phrase, mut candidates) = (None, Candidates::default());
    table.for_each_prefix(&ids, |_, phrase| longest_phrase = Some(phrase)).unwrap();
    table.read_candidates(longest_phrase.unwrap(), &mut candidates).unwrap();
    let shore_index = (candidates.iter())
        .position(|candidate| candidate.words().last().copied() == table.target_id("shore"));
    body(Span { range, candidates: &candidates, table }, shore_index.unwrap())
}

/// Returns the scores of one span, and the index of its candidate that ends in "shore".
fn score_span(
    table: &PhraseTable,
    scorer: &dyn SenseScorer,
    sentence: &Sentence,
    range: Range<usize>,
) -> (SenseScores, usize) {
    with_span(table, sentence, range, |span, shore_index| {
        let spans = [span];
        let mut scores = SenseScores::new(&scorer.features(), sentence.words.len(), &spans);
        scorer.score(sentence, &spans, &mut scores).unwrap();
        (scores, shore_index)
    })
}

#[derive(Debug, PartialEq)]
struct Prediction {
    shore_probability: f32,
    /// Of words 3 and 4.
    inversion_log_odds: f32,
}

/// The predictions for a span after "river" and after "money".
fn predict_both_contexts(scorer: &dyn SenseScorer, range: Range<usize>) -> [Prediction; 2] {
    ["river a b the bank", "money a b the bank"].map(|line| {
        let sentence = Sentence::from_tokenized(line);
        let (scores, shore_index) = score_span(&FIXTURE.table, scorer, &sentence, range.clone());
        Prediction {
            shore_probability: scores.candidate(0, shore_index)[0].exp(),
            inversion_log_odds: scores.inversion(3, 4)[0],
        }
    })
}

#[test]
fn psd_predicts_senses_and_reordering_from_context() {
    for range in [4..5, 3..5] {
        let [river, money] = predict_both_contexts(&create_scorer(Targets::AllPhrases), range);
        assert!(river.shore_probability > 0.9 && river.inversion_log_odds < -1.0, "{river:?}");
        assert!(money.shore_probability < 0.1 && money.inversion_log_odds > 1.0, "{money:?}");
    }
}

#[test]
fn wsd_scores_phrases_and_reordering_without_context() {
    for targets in [Targets::AllWords, Targets::FrequentWords] {
        let [river, money] = predict_both_contexts(&create_scorer(targets), 4..5);
        assert!(river.shore_probability > 0.9, "{river:?}");
        assert!(money.shore_probability < 0.1, "{money:?}");
        assert_eq!(river.inversion_log_odds, money.inversion_log_odds);
        let [river, money] = predict_both_contexts(&create_scorer(targets), 3..5);
        assert_eq!(river, money);
        assert!((river.shore_probability - 0.5).abs() < 0.1, "{river:?}");
    }
}

#[test]
fn masked_scorer_ignores_words_outside_the_span() {
    let scorer = create_scorer(Targets::AllPhrases).masked();
    let [river, money] = ["river a b the bank", "money c d a bank"].map(|line| {
        let (scores, shore_index) =
            score_span(&FIXTURE.table, &scorer, &Sentence::from_tokenized(line), 4..5);
        [scores.candidate(0, shore_index), scores.jump(3, 4), scores.inversion(3, 4)].concat()
    });
    assert_eq!(river, money);
}

#[test]
fn explanation_ranks_the_cue_word_first() {
    // Words seen once have no features. Without them the prediction for a masked cue is arbitrary.
    let mut bitext = generate_corpus(400);
    for (index, cue) in ('一'..).take(100).map(String::from).enumerate() {
        let source = Vec::from_iter(
            bitext.source.sentence(index)[1..]
                .iter()
                .map(|&id| bitext.source.vocab.word(id).to_owned()),
        );
        let target = Vec::from_iter(
            bitext.target.sentence(index)[1..]
                .iter()
                .map(|&id| bitext.target.vocab.word(id).to_owned()),
        );
        let links = bitext.alignments[index].to_vec();
        bitext.source.push([&cue].into_iter().chain(&source).map(String::as_str));
        bitext.target.push([&cue].into_iter().chain(&target).map(String::as_str));
        bitext.alignments.push(links);
    }
    let Fixture { table, model } = train_fixture(&bitext, &[]);
    let (scorer, sentence) = (
        NetworkScorer::new(model, Targets::AllPhrases),
        Sentence::from_tokenized("money a b the bank"),
    );
    let explain_span = |span: Span, shore_index| scorer.explain(&sentence, &span, shore_index);
    let evidence = with_span(&table, &sentence, 4..5, explain_span).unwrap();
    assert!(
        evidence[0].description.starts_with("money") && evidence[0].effect < -1.0,
        "{evidence:?}"
    );
}

#[test]
fn tags_are_features_of_oov_words_and_select_targets() {
    let create_annotations = |cue: &str| {
        let annotate = |tag: &str| Annotation { tag: Some(tag.into()), ..Annotation::default() };
        [cue, "X", "X", "DET", "NOUN"].map(annotate).to_vec()
    };
    let bitext = generate_corpus(400);
    let cues = bitext.source.sentences.iter().map(|words| bitext.source.vocab.word(words[0]));
    let Fixture { table, model } =
        train_fixture(&bitext, &cues.map(create_annotations).collect::<Vec<_>>());
    let scorer = NetworkScorer::new(model, Targets::NounsAndVerbs);
    let untagged = Sentence::from_tokenized("zzz a b the bank");
    let [river, money] = ["river", "money"].map(|cue| {
        let sentence = Sentence { annotations: create_annotations(cue), ..untagged.clone() };
        let (scores, shore_index) = score_span(&table, &scorer, &sentence, 4..5);
        scores.candidate(0, shore_index)[0].exp()
    });
    assert!(river > money + 0.2, "{river} {money}");
    let result = with_span(&table, &untagged, 4..5, |span, _| {
        Targets::NounsAndVerbs.includes(&untagged, &span)
    });
    assert_eq!(result.unwrap_err().downcast_ref(), Some(&Error::MissingTags));
}

#[test]
fn saved_model_gives_identical_scores_after_deletion_and_rejects_another_table() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("senses");
    FIXTURE.model.save(&path).unwrap();
    let model_file = SenseModelFile::open(&path, false).unwrap();
    std::fs::remove_file(&path).unwrap();
    let scorer = model_file.create_scorer(Targets::AllPhrases, false).unwrap();
    let expected = predict_both_contexts(&create_scorer(Targets::AllPhrases), 3..5);
    assert_eq!(predict_both_contexts(&*scorer, 3..5), expected);

    let other_table = train_fixture(&generate_corpus(6), &[]).table;
    let sentence = Sentence::from_tokenized("bank");
    let result = with_span(&other_table, &sentence, 0..1, |span, shore_index| {
        scorer.explain(&sentence, &span, shore_index)
    });
    assert_eq!(result.unwrap_err().downcast_ref(), Some(&Error::TableMismatch));
}

#[test]
fn instance_labels_sum_to_the_table_counts() {
    let (bitext, table) = (generate_corpus(400), &FIXTURE.table);
    let labeler = Labeler::new(table, &bitext, 7);
    let (mut label_count, mut table_count) = (0, 0);
    for index in 0..bitext.source.len() {
        let pair = labeler.encode_pair(index);
        labeler
            .for_each_instance(&pair, |instance| label_count += instance.correct_indices.len())
            .unwrap();
    }
    table
        .for_each_phrase(|_, _, candidates| {
            table_count += candidates
                .iter()
                .map(|candidate| candidate.count().unwrap() as usize)
                .sum::<usize>();
        })
        .unwrap();
    assert_eq!(label_count, table_count);
}
