use fastrand::Rng;
use polyseme_phrase_table::{Extractor, PhraseTable, TrainOptions, train};
use polyseme_text::Bitext;

use crate::naive;
use crate::support::{
    assert_entries_equal, collect_entries, export_texts, generate_bitext, parse_bitext,
};

fn train_table(bitext: &Bitext, options: TrainOptions) -> PhraseTable {
    train(bitext, &options, None, &|_| ()).unwrap()
}

fn create_unpruned_options<'a>() -> TrainOptions<'a> {
    TrainOptions { max_candidates: 0, ..TrainOptions::default() }
}

#[test]
fn extraction_finds_exactly_the_consistent_spans() {
    let bitext = generate_bitext(&mut Rng::with_seed(1), 300, 5);
    let mut extractor = Extractor::default();
    for (index, links) in bitext.alignments.iter().enumerate() {
        let lens = [&bitext.source, &bitext.target].map(|side| side.sentence(index).len());
        let (max_len, mut spans) = (1 + index % 9, Vec::new());
        extractor.extract(lens[0], lens[1], links, max_len, |f, e| spans.push([f, e]));
        spans.sort_by_key(|[f, e]| (f.start, f.end, e.start, e.end));
        assert_eq!(spans, naive::find_consistent_spans(lens, links, max_len));
    }
}

#[test]
fn scores_follow_their_definitions() {
    for (seed, (pairs, vocabulary, max_phrase_len)) in
        (0..).zip([(600, 2, 3), (200, 30, 7), (40, 3, 11), (3, 9, 1)])
    {
        let bitext = generate_bitext(&mut Rng::with_seed(seed), pairs, vocabulary);
        let table =
            train_table(&bitext, TrainOptions { max_phrase_len, ..create_unpruned_options() });
        assert_entries_equal(&collect_entries(&table), &naive::train(&bitext, max_phrase_len));
    }
}

#[test]
fn a_compact_table_derives_probabilities_and_rounds_the_other_scores() {
    let bitext = generate_bitext(&mut Rng::with_seed(4), 600, 300);
    let weights = [[0.5; 300], [1.5; 300]].concat();
    for sentence_weights in [None, Some(&weights[..])] {
        let [expected, actual] = [false, true].map(|is_compact| {
            let options =
                TrainOptions { is_compact, sentence_weights, ..create_unpruned_options() };
            collect_entries(&train_table(&bitext, options))
        });
        assert!(actual.keys().eq(expected.keys()) && actual != expected);
        for (actual, expected) in actual.values().zip(expected.values()) {
            assert_eq!((&actual.links, actual.counts), (&expected.links, expected.counts));
            assert_eq!(actual.scores.len(), expected.scores.len());
            for (index, (actual, expected)) in
                actual.scores.iter().zip(&expected.scores).enumerate()
            {
                let is_derived = sentence_weights.is_none() && [0, 2].contains(&index);
                let tolerance = if is_derived { 0.0 } else { 0.001 + 0.04 * expected.abs().sqrt() };
                assert!((actual - expected).abs() <= tolerance, "{index}: {actual} != {expected}");
            }
        }
    }
}

#[test]
fn singleton_pruning_spares_short_phrases_and_protected_sentences() {
    let pairs = [
        ["a b c d", "A B C D"],
        ["e f g h", "E F G H"],
        ["e f g h", "E F G H"],
        ["i j k l", "I J K L"],
    ];
    let bitext = parse_bitext(pairs.map(|[source, target]| [source, target, "0-0 1-1 2-2 3-3"]));
    let protected_sentences = &[false, false, false, true];
    let options =
        TrainOptions { prunes_singletons: true, protected_sentences, ..TrainOptions::default() };
    let table = train_table(&bitext, options);
    let mut expected = collect_entries(&train_table(&bitext, TrainOptions::default()));
    assert!(expected.remove(&("a b c d".into(), "A B C D".into())).is_some());
    assert_eq!(collect_entries(&table), expected);

    // Without one of its occurrences, `e f g h` would have been pruned.
    let result = table.for_each_phrase(|phrase, _, candidates| {
        let is_repeated = candidates.source_count() == Some(2);
        let expected_count = u32::from(is_repeated && phrase.len() < 4);
        assert_eq!(candidates.get(0).count_leaving_one_out(), expected_count);
    });
    result.unwrap();
}

#[test]
fn the_file_is_the_same_for_any_threads_and_memory() {
    let bitext = generate_bitext(&mut Rng::with_seed(2), 5000, 60);
    let directory = tempfile::tempdir().unwrap();
    let file = |threads, memory_budget| {
        let path = directory.path().join("table");
        let options = TrainOptions { memory_budget, ..TrainOptions::default() };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| train(&bitext, &options, Some(&path), &|_| ())).unwrap();
        std::fs::read(path).unwrap()
    };
    let first = file(1, 1 << 30);
    assert!(first == file(3, 1 << 30) && first == file(2, 0));
}

#[test]
fn pruning_keeps_the_best_unfiltered_pairs_with_their_scores() {
    let bitext = generate_bitext(&mut Rng::with_seed(3), 200, 6);
    let all = export_texts(&train_table(&bitext, create_unpruned_options())).remove(0);
    let pair_filter = |source: &[u32], target: &[u32]| source.len() == target.len();
    let options = TrainOptions {
        max_candidates: 3,
        pair_filter: Some(&pair_filter),
        ..create_unpruned_options()
    };

    let field = |line: &str, index| line.split(" ||| ").nth(index).unwrap().to_owned();
    let len = |line: &str, index| field(line, index).split(' ').count();
    let direct = |line: &str| field(line, 2).split(' ').nth(2).unwrap().parse::<f64>().unwrap();
    let allowed = Vec::from_iter(all.lines().filter(|line| len(line, 0) == len(line, 1)));
    let groups = || allowed.chunk_by(|a, b| field(a, 0) == field(b, 0));
    assert!(groups().any(|group| group.len() > 3));
    assert!(groups().all(|group| group.is_sorted_by(|a, b| direct(a) >= direct(b))));
    let best = groups().flat_map(|group| group.iter().copied().take(3));
    assert!(export_texts(&train_table(&bitext, options))[0].lines().eq(best));
}

#[test]
fn null_and_separator_tokens_are_ordinary_words() {
    let table = train_table(
        &parse_bitext([["NULL x", "|||", "0-0"], ["NULL", "y", "0-0"], ["z", "NULL w", "0-0"]]),
        create_unpruned_options(),
    );
    let text = export_texts(&table).remove(0);
    let line = text.lines().find(|line| line.starts_with("NULL ||| &#124;&#124;&#124; ||| "));
    assert!(line.unwrap().ends_with(" 0.5 ||| 0-0 ||| 2 2 1 ||| |||"), "{text}");
}

#[test]
fn a_corpus_without_links_gives_an_empty_table() {
    for bitext in [Bitext::default(), parse_bitext([["a", "", ""], ["a b", "c", ""]])] {
        let table = train_table(&bitext, create_unpruned_options());
        table.for_each_prefix(&[Some(0)], |_, _| panic!("there is no phrase")).unwrap();
        assert_eq!((table.pair_count(), table.max_source_len()), (0, 0));
    }
}

#[test]
fn a_phrase_length_out_of_range_is_rejected() {
    for max_phrase_len in [0, 21] {
        let options = TrainOptions { max_phrase_len, ..create_unpruned_options() };
        let error = train(&Bitext::default(), &options, None, &|_| ()).err().unwrap();
        assert!(error.to_string().contains("from 1 to 20 words"));
    }
}
