use fastrand::Rng;
use polyseme_lm::{LanguageModel, MAX_ORDER, State};

use crate::support::{ReferenceModel, format_arpa, get_open_error, open, score_line};

const SMALL: &str = "\\data\\
ngram 1=4
ngram 2=2

\\1-grams:
-99\t<s>\t-0.5
-1\t</s>
-2\ta\t-0.25
-3\tb

\\2-grams:
-0.5\t<s> a
-0.75\ta b

\\end\\
";

#[test]
fn random_models_match_the_reference_with_gaps_and_after_a_round_trip() {
    let mut random = Rng::with_seed(1);
    for order in 1..=MAX_ORDER {
        for has_gaps in [false, true] {
            let reference = ReferenceModel::random(&mut random, order, has_gaps);
            let model = open(reference.to_arpa()).unwrap();
            reference.assert_matches(&model, &mut random);
            let reopened = open(format_arpa(&model).unwrap()).unwrap();
            assert_eq!(reopened.counts(), model.counts());
            reference.assert_matches(&reopened, &mut random);
        }
    }
}

#[test]
fn a_missing_unk_scores_minus_100() {
    assert_eq!(score_line(&open(SMALL).unwrap(), "a z"), [-0.5, -100.25, -1.0]);
}

#[test]
fn format_variants_of_other_toolkits_score_the_same() {
    let expected = score_line(&open(SMALL).unwrap(), "a b b a");
    for text in [
        format!("Made on a Monday\n\n{SMALL}"),
        SMALL.replace("ngram 1=", "ngram  1=     "),
        SMALL.replace('\t', " ").replace('\n', " \r\n"),
        SMALL.replace("\n\n", "\n").replace("-99", "-inf"),
        SMALL.replace("a b\n", "a b\t0\n").replace("-0.25", "-2.5e-01"),
    ] {
        assert_eq!(score_line(&open(&text).unwrap(), "a b b a"), expected, "{text}");
    }
    assert_eq!(score_line(&open(SMALL.replace("-0.75", "1e-7")).unwrap(), "a b")[1], 0.0);
}

#[test]
fn a_form_feed_is_part_of_a_word_as_in_kenlm() {
    for word in ["\x0ca", "a\x0c", "b\x0ca"] {
        let text = SMALL
            .replace("1=4\nngram 2=2", "1=5\nngram 2=3")
            .replace("-3\tb\n", &format!("-3\tb\n-7\t{word}\n"))
            .replace("a b\n", &format!("a b\n-6\ta {word}\n"));
        let model = open(text).unwrap();
        let reopened = open(format_arpa(&model).unwrap()).unwrap();
        for model in [model, reopened] {
            assert_eq!(score_line(&model, "a b a"), [-0.5, -0.75, -2.0, -1.25]);
            let state = model.score(&State::EMPTY, model.word_id("a")).1;
            assert_eq!(model.score(&state, model.word_id(word)).0, -6.0);
        }
    }
}

#[test]
fn a_state_drops_words_that_cannot_affect_a_score() {
    let model = open(SMALL).unwrap();
    let after = |state: &State, word| model.score(state, model.word_id(word)).1;
    let (first, later) = (after(&model.begin_state(), "a"), after(&State::EMPTY, "a"));
    assert_eq!((first, first.hash_key(), first.len()), (later, later.hash_key(), 1));
    assert_ne!(first.hash_key(), model.begin_state().hash_key());
    assert_eq!(after(&first, "b"), State::EMPTY);
}

#[test]
fn syntax_errors_report_their_line_number() {
    for (from, to, expected) in [
        ("-0.75", "-0,75", "line 13: the log probability `-0,75` is not a number"),
        ("-0.25", "NaN", "line 8: the back-off `NaN` is not a number"),
        ("a b\n", "a z\n", "line 13: `z` is not among the 1-grams"),
        ("a b\n", "a\n", "line 13: expected a log probability, 2 word(s)"),
        ("2=2", "2=99999999999", "line 15: the header declares 99999999999 2-grams"),
        ("ngram 2", "ngram 8", "line 3: order is 8, expected at most 7"),
        ("\\2-grams", "\\3-grams", "line 11: expected `\\2-grams:`"),
        ("\\end\\\n", "", "truncated"),
        ("</s>", "c", "lack `</s>`"),
        ("\\data\\", "iARPA\n\\data\\", "compile-lm"),
        ("\\data\\", "data", "not a language model"),
    ] {
        let message = get_open_error(SMALL.replace(from, to));
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_corrupted_binary_file_is_rejected_or_scores_the_same() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("model");
    let mut random = Rng::with_seed(2);
    let reference = ReferenceModel::random(&mut random, 4, false);
    open(reference.to_arpa()).unwrap().save(&path).unwrap();
    reference.assert_matches(&LanguageModel::open(&path).unwrap(), &mut random);
    let bytes = std::fs::read(path).unwrap();
    for position in (0..bytes.len()).step_by(101) {
        let mut corrupted = bytes.clone();
        corrupted[position] ^= 16;
        if let Ok(model) = open(corrupted) {
            reference.assert_matches(&model, &mut random);
        }
        assert!(open(&bytes[..position]).is_err());
    }
}
