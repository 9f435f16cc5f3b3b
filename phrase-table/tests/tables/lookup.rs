use std::collections::HashMap;

use fastrand::Rng;
use polyseme_phrase_table::{Candidates, PhraseTable};
use polyseme_text::split_words;

use crate::support::{compile_table, generate_words};

/// Each line's target repeats its source, and a few phrases have many candidates.
fn generate_table(
    rng: &mut Rng,
    phrases: usize,
    vocabulary: usize,
) -> (HashMap<String, usize>, String) {
    let (mut counts, mut text) = (HashMap::new(), String::new());
    for _ in 0..phrases {
        let len = rng.usize(1..=5);
        let phrase = generate_words(rng, len, vocabulary);
        let lines = [1, 1, 1, 1, 1, 1, 2, 30, 250][rng.usize(..9)].min(20_000 / phrases + 1);
        text += &format!("{phrase} ||| {phrase} ||| 0.5\n").repeat(lines);
        *counts.entry(phrase).or_default() += lines;
    }
    (counts, text)
}

fn assert_prefixes(table: &PhraseTable, counts: &HashMap<String, usize>, sentence: &str) {
    let sentence = Vec::from_iter(split_words(sentence));
    let ids = Vec::from_iter(sentence.iter().map(|word| table.source_id(word)));
    let (mut actual, mut candidates) = (Vec::new(), Candidates::default());
    let result = table.for_each_prefix(&ids, |len, phrase| {
        table.read_candidates(phrase, &mut candidates).unwrap();
        let target = candidates.get(0).words().iter().map(|&id| table.target_word(id));
        assert_eq!(Vec::from_iter(target), sentence[..len]);
        actual.push((len, candidates.len()));
    });
    result.unwrap();
    let expected = (1..=sentence.len())
        .filter_map(|len| Some((len, *counts.get(&sentence[..len].join(" "))?)));
    assert_eq!(actual, Vec::from_iter(expected), "{sentence:?}");
}

#[test]
fn prefix_lookup_finds_exactly_the_stored_prefixes() {
    let mut rng = Rng::with_seed(1);
    for (phrases, vocabulary) in [(1, 2), (60, 3), (3000, 8), (20_000, 12), (20_000, 2000)] {
        let (counts, text) = generate_table(&mut rng, phrases, vocabulary);
        let table = compile_table(&text, &[], 0).unwrap();
        for phrase in counts.keys() {
            assert_prefixes(&table, &counts, &format!("{phrase} w0 unknown w0"));
        }
        for _ in 0..2000 {
            assert_prefixes(&table, &counts, &generate_words(&mut rng, 6, vocabulary + 1));
        }
    }
}

#[test]
fn word_ids_may_exceed_two_bytes() {
    let counts = HashMap::from_iter((0..35_000).map(|index| (format!("a{index} b{index}"), 1)));
    let text =
        String::from_iter(counts.keys().map(|phrase| format!("{phrase} ||| {phrase} ||| 1\n")));
    let table = compile_table(&text, &[], 0).unwrap();
    counts.keys().for_each(|phrase| assert_prefixes(&table, &counts, phrase));
}

#[test]
fn iteration_and_lookup_give_the_same_ids() {
    let (counts, text) = generate_table(&mut Rng::with_seed(2), 2000, 10);
    let table = compile_table(&text, &[], 0).unwrap();
    let mut ids = Vec::new();
    let result = table.for_each_phrase(|phrase, id, _| {
        let mut longest = None;
        let words = Vec::from_iter(phrase.iter().copied().map(Some));
        table.for_each_prefix(&words, |_, id| longest = Some(id)).unwrap();
        assert_eq!(longest, Some(id));
        ids.push(id);
    });
    result.unwrap();
    assert!(ids.is_sorted());
    assert_eq!(ids.len(), counts.len());
}

#[test]
fn the_fingerprint_distinguishes_tables_with_equal_counts() {
    let texts = ["a ||| x ||| 0.6\na ||| y ||| 0.4", "a ||| x ||| 0.4\na ||| y ||| 0.6"];
    let fingerprints =
        [0, 0, 1].map(|index| compile_table(texts[index], &[], 0).unwrap().fingerprint());
    assert_eq!(fingerprints[0], fingerprints[1]);
    assert_ne!(fingerprints[0], fingerprints[2]);
}
