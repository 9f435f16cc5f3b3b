//! Worked examples of each metric.

use std::fs;

use polyseme_eval::{Metric, MetricOptions, MetricScorer, References};

fn sum_statistics(
    metric: Metric,
    options: &MetricOptions,
    hypothesis: &str,
    references: &[&str],
) -> Vec<f64> {
    let lines = |text: &str| text.split('\n').map(String::from).collect::<Vec<_>>();
    let references = References::new(references.iter().map(|text| lines(text)).collect()).unwrap();
    let scorer = MetricScorer::new(metric, &references, options).unwrap();
    scorer.score_corpus(&lines(hypothesis)).unwrap().total()
}

#[track_caller]
fn assert_score(metric: Metric, hypothesis: &str, references: &[&str], expected: f64) {
    let score =
        metric.score(&sum_statistics(metric, &MetricOptions::default(), hypothesis, references));
    assert!((score - expected).abs() < 1e-9, "{metric} is {score}, not {expected}");
}

#[test]
fn bleu_clips_counts_and_breaks_length_ties_toward_the_shorter_reference() {
    let row = sum_statistics(
        Metric::Bleu,
        &MetricOptions::default(),
        "a a a b c",
        &["a b c d", "a a x x x x"],
    );
    assert_eq!(row, [5.0, 4.0, 4.0, 3.0, 1.0, 0.0, 5.0, 4.0, 3.0, 2.0]);
    // The order without a match is smoothed to a count of 0.5.
    let product: f64 = 4.0 / 5.0 * (3.0 / 4.0) * (1.0 / 3.0) * (0.5 / 2.0);
    assert!((Metric::Bleu.score(&row) - 100.0 * product.powf(0.25)).abs() < 1e-9);
    assert_score(Metric::Bleu, "a b c d", &["a b c d e f"], 100.0 * (-0.5f64).exp());
}

#[test]
fn nist_weights_by_information_and_applies_the_brevity_penalty() {
    // Of six reference words, `a` has 1 bit and `b` log2(6). After `a`, `b` has log2(3).
    let unigrams = (2.0 + 6f64.log2()) / 4.0;
    let bigrams = 3f64.log2() / 2.0;
    assert_score(Metric::Nist, "A b\nx a", &["a b a\nc a d"], (unigrams + bigrams) / 2.0);
}

#[test]
fn chrf_ignores_spaces_and_orders_that_do_not_occur() {
    let (precision, recall) = (1.0, (2.0 / 3.0 + 1.0 / 2.0) / 2.0);
    let expected = 500.0 * precision * recall / (4.0 * precision + recall);
    assert_score(Metric::Chrf, "é b", &["xyz", "ébc"], expected);
}

#[test]
fn chrf_plus_plus_and_the_tuning_objective_follow_from_sacrebleus_scores() {
    let (hypothesis, reference) =
        ("The cat, it seems, sat on a mat.", "The cat sat on the (red) mat.");
    assert_score(Metric::ChrfPlusPlus, hypothesis, &[reference], 40.880_462_576_470);
    // The hypothesis has 25 characters besides spaces, and the reference 23.
    let penalized_chrf = 37.887_761_474_736 * f64::exp(1.0 - 25.0 / 23.0);
    let expected = (12.982_679_446_702 + penalized_chrf) / 2.0;
    assert_score(Metric::BleuChrf, hypothesis, &[reference], expected);
}

#[test]
fn error_rates_differ_on_a_block_shift() {
    let (hypothesis, reference) = ("e f g h a b c d", ["a b c d e f g h"]);
    assert_score(Metric::Wer, hypothesis, &reference, 100.0);
    assert_score(Metric::Cder, hypothesis, &reference, 300.0 / 8.0);
    assert_score(Metric::Ter, hypothesis, &reference, 100.0 / 8.0);
    assert_score(Metric::Per, hypothesis, &reference, 0.0);
}

#[test]
fn per_counts_length_errors_per_sentence() {
    // 5 - 2 errors, then 3 - 1. Insertions in one sentence do not offset deletions in another.
    assert_score(Metric::Per, "the the cat x y\nb", &["cat the dog\na b c"], 500.0 / 6.0);
}

#[test]
fn error_rates_divide_minimum_edits_by_mean_reference_length() {
    for metric in [Metric::Ter, Metric::Wer, Metric::Per, Metric::Cder] {
        assert_score(metric, "a b c", &["x y z w v", "a b d"], 25.0);
    }
}

#[test]
fn ter_ignores_case_and_tokenizes_only_with_tokenize_ter() {
    assert_score(Metric::Ter, "Yes, sir", &["yes , sir"], 200.0 / 3.0);
    let options = MetricOptions { tokenize_ter: true, ..MetricOptions::default() };
    assert_eq!(sum_statistics(Metric::Ter, &options, "Yes, sir", &["yes , sir"]), [0.0, 3.0]);
}

#[test]
fn meteor_counts_chunks_of_the_alignment_with_fewest_crossings() {
    let meteor = Metric::MeteorNoSynonyms;
    let reference = ["the cat sat on the mat"];
    assert_score(meteor, "The cat sat on the mat", &reference, 100.0 * (1.0 - 0.5 / 216.0));
    // Two chunks; P = 6/7 and R = 1.
    let mean = 10.0 * (6.0 / 7.0) / (1.0 + 9.0 * 6.0 / 7.0);
    assert_score(
        meteor,
        "the cat was sat on the mat",
        &reference,
        100.0 * mean * (1.0 - 0.5 / 27.0),
    );
    // Linking each `the` in order crosses least, and leaves six chunks.
    assert_score(meteor, "on the mat sat the cat", &reference, 50.0);
}

#[test]
fn meteor_matches_stems_and_then_synonyms() {
    let directory = tempfile::tempdir().unwrap();
    let write = |name: String, text: &str| fs::write(directory.path().join(name), text).unwrap();
    for part in ["noun", "verb", "adj", "adv"] {
        write(format!("index.{part}"), "  1 A notice.\n");
        write(format!("{part}.exc"), "");
    }
    write(
        "index.noun".into(),
        "a n 1 0 1 0 00000030\nauto n 1 0 1 0 00000010\ncar n 2 0 2 0 00000020 00000010\n",
    );
    write("index.verb".into(), "buy v 1 0 1 0 00000020\npurchase v 1 0 1 0 00000020\n");
    write("verb.exc".into(), "bought buy\n");
    let options =
        MetricOptions { wordnet: Some(directory.path().into()), ..MetricOptions::default() };
    let sum_meteor_statistics = |metric, hypothesis| {
        sum_statistics(metric, &options, hypothesis, &["drivers purchased autos"])
    };
    assert_eq!(
        sum_meteor_statistics(Metric::MeteorNoSynonyms, "driver bought cars"),
        [3.0, 3.0, 1.0, 1.0]
    );
    assert_eq!(sum_meteor_statistics(Metric::Meteor, "driver bought cars"), [3.0, 3.0, 3.0, 1.0]);
    assert_eq!(sum_statistics(Metric::Meteor, &options, "as", &["a"]), [1.0, 1.0, 0.0, 0.0]);
    // The noun `car` and the verb `purchase` share an offset but no synset.
    assert_eq!(sum_meteor_statistics(Metric::Meteor, "auto car"), [2.0, 3.0, 1.0, 1.0]);
}

#[test]
fn empty_sentences_have_defined_scores() {
    for metric in Metric::DEFAULT.into_iter().filter(|&metric| metric != Metric::Meteor) {
        let worst = if metric.higher_is_better() { 0.0 } else { 100.0 };
        assert_score(metric, "", &[""], 0.0);
        assert_score(metric, "", &["some words"], worst);
        assert_score(metric, "some words", &[""], worst);
    }
}
