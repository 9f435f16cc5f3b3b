use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use polyseme_lm::{EstimatedModel, EstimationOptions, LanguageModel, MAX_ORDER, estimate};
use polyseme_text::Corpus;

use crate::support::{format_arpa, open, score_line};

fn generate_lines(seed: u64, count: usize, words: f64) -> Vec<String> {
    let mut random = Rng::with_seed(seed);
    let line = |_| {
        let len = random.usize(..20);
        (0..len).map(|_| format!("w{} ", words.powf(random.f64().powi(2)) as u32)).collect()
    };
    (0..count).map(line).collect()
}

fn build(lines: &[String], order: usize, prune: &[u64]) -> EstimatedModel {
    let text: Corpus = lines.iter().map(String::as_str).collect();
    let options = EstimationOptions { order, prune: prune.into(), ..EstimationOptions::default() };
    estimate(&[&text], &options, None, &|_| ()).unwrap()
}

fn add_markers(line: &str) -> Vec<&str> {
    ["<s>"].into_iter().chain(line.split_whitespace()).chain(["</s>"]).collect()
}

/// Interpolated modified Kneser-Ney, straight from its definition.
struct ReferenceEstimator<'a> {
    /// Per order, the adjusted count of each n-gram.
    counts: Vec<BTreeMap<Vec<&'a str>, usize>>,
    discounts: Vec<[f64; 4]>,
}

impl<'a> ReferenceEstimator<'a> {
    fn new(lines: &'a [String], order: usize) -> Self {
        let mut counts = vec![BTreeMap::new(); order];
        let mut longer = BTreeSet::new();
        for sentence in lines.iter().map(|line| add_markers(line)) {
            for ngram in (1..=order).flat_map(|len| sentence.windows(len)) {
                if ngram != ["<s>"] && (ngram.len() == order || ngram[0] == "<s>") {
                    *counts[ngram.len() - 1].entry(ngram.to_vec()).or_default() += 1;
                }
                if ngram.len() > 1 && longer.insert(ngram.to_vec()) {
                    *counts[ngram.len() - 2].entry(ngram[1..].to_vec()).or_default() += 1;
                }
            }
        }
        let discounts = |counts: &BTreeMap<_, usize>| {
            let n = |k| counts.values().filter(|&&count| count == k).count() as f64;
            let y = n(1) / (n(1) + 2.0 * n(2));
            let d = [1, 2, 3].map(|k| k as f64 - (k + 1) as f64 * y * n(k + 1) / n(k));
            let [d1, d2, d3] = if d.iter().all(|&d| d > 0.0) { d } else { [0.5, 1.0, 1.5] };
            [0.0, d1, d2, d3]
        };
        Self { discounts: counts.iter().map(discounts).collect(), counts }
    }

    fn prob(&self, ngram: &[&'a str]) -> f64 {
        let Some((_, context)) = ngram.split_last() else {
            return 1.0 / (self.counts[0].len() + 1) as f64;
        };
        let lower = self.prob(&ngram[1..]);
        let Some(counts) = self.counts.get(context.len()) else { return lower };
        let discount = |count: usize| self.discounts[context.len()][count.min(3)];
        let siblings = counts.range(context.to_vec()..).take_while(|(n, _)| n.starts_with(context));
        let total: usize = siblings.clone().map(|(_, count)| count).sum();
        let backoff_mass: f64 = siblings.map(|(_, &count)| discount(count)).sum();
        let discounted = counts.get(ngram).map_or(0.0, |&count| count as f64 - discount(count));
        if total == 0 { lower } else { (discounted + backoff_mass * lower) / total as f64 }
    }
}

#[test]
fn probabilities_follow_the_definition() {
    let (train, test) = (generate_lines(1, 1000, 3000.0), generate_lines(2, 20, 5000.0));
    for order in 1..=MAX_ORDER {
        let reference = ReferenceEstimator::new(&train, order);
        let estimate = build(&train, order, &[]);
        assert!(!estimate.fallback_orders.contains(&1));
        let model = estimate.open().unwrap();
        let longer = reference.counts[1..].iter().map(BTreeMap::len);
        assert!(longer.eq(model.counts()[1..].iter().copied()));
        for line in test.iter().chain(&train[..20]) {
            for (end, actual) in (1..).zip(score_line(&model, line)) {
                let expected = reference.prob(&add_markers(line)[..=end]).log10();
                assert!((f64::from(actual) - expected).abs() < 1e-5, "order {order}: {line}");
            }
        }
    }
}

fn assert_sums_to_one(model: &LanguageModel, line: &str, words: u32) {
    let mut ids: BTreeSet<_> = (0..=words).map(|n| model.word_id(&format!("w{n}"))).collect();
    ids.insert(model.end_id());
    let mut state = model.begin_state();
    for word in line.split_whitespace() {
        let sum: f64 = ids.iter().map(|&id| 10f64.powf(model.score(&state, id).0.into())).sum();
        assert!((sum - 1.0).abs() < 1e-5, "{sum} before {word} in {line}");
        state = model.score(&state, model.word_id(word)).1;
    }
}

#[test]
fn pruning_retains_frequent_ngrams_and_stays_normalized() {
    let lines = generate_lines(3, 300, 500.0);
    let sentences: Vec<_> = lines.iter().map(|line| add_markers(line)).collect();
    let count_above = |threshold, len| {
        let mut ngrams: Vec<_> = sentences.iter().flat_map(|words| words.windows(len)).collect();
        ngrams.sort();
        ngrams.chunk_by(|a, b| a == b).filter(|duplicates| duplicates.len() > threshold).count()
    };
    let model = build(&lines, 4, &[1, 1, 2]).open().unwrap();
    let expected =
        [(1, 1), (1, 2), (2, 3), (2, 4)].map(|(threshold, len)| count_above(threshold, len));
    assert_eq!(model.counts(), [expected[0] + 1, expected[1], expected[2], expected[3]]);
    lines[..20].iter().for_each(|line| assert_sums_to_one(&model, line, 500));
}

#[test]
fn one_short_line_gets_fixed_discounts() {
    let estimate = build(&["w1 w2".into()], 5, &[]);
    assert_eq!(estimate.fallback_orders, [1, 2, 3, 4, 5]);
    assert_eq!(estimate.counts, [5, 3, 2, 1, 0]);
    assert_sums_to_one(&estimate.open().unwrap(), "w1 w2 w2 w0", 2);
}

#[test]
fn a_quantized_model_has_the_same_ngrams_and_nearly_the_same_scores() {
    let text: Corpus = generate_lines(5, 3000, 500.0).iter().map(String::as_str).collect();
    let [exact, quantized] = [false, true].map(|is_quantized| {
        let options = EstimationOptions { is_quantized, ..EstimationOptions::default() };
        estimate(&[&text], &options, None, &|_| ()).unwrap().open().unwrap()
    });
    assert_eq!(exact.counts(), quantized.counts());
    let mut max_error = 0.0f32;
    for line in generate_lines(5, 100, 500.0).into_iter().chain(generate_lines(6, 100, 500.0)) {
        let mut states = [exact.begin_state(), quantized.begin_state()];
        for id in line.split_whitespace().map(|word| exact.word_id(word)) {
            let [expected, actual] = [exact.score(&states[0], id), quantized.score(&states[1], id)];
            max_error = max_error.max((expected.0 - actual.0).abs());
            states = [expected.1, actual.1];
            assert_eq!(states[0].len(), states[1].len());
        }
    }
    // A score sums at most four rounded values.
    assert!(max_error > 0.0 && max_error <= 4.0 / 64.0, "{max_error}");
}

#[test]
fn the_file_is_independent_of_threads_memory_and_corpus_splits() {
    let lines = generate_lines(4, 12_000, 20_000.0);
    let directory = tempfile::tempdir().unwrap();
    let file = |threads, memory_budget, lines_per_text| {
        let corpus = |lines: &[String]| lines.iter().map(String::as_str).collect();
        let texts: Vec<Corpus> = lines.chunks(lines_per_text).map(corpus).collect();
        let options = EstimationOptions {
            memory_budget,
            temporary_directory: directory.path().into(),
            ..EstimationOptions::default()
        };
        let path = directory.path().join("model");
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let texts: Vec<_> = texts.iter().collect();
        let model = pool
            .install(|| estimate(&texts, &options, Some(&path), &|_| ()))
            .unwrap()
            .open()
            .unwrap();
        (std::fs::read(path).unwrap(), model)
    };
    let (bytes, model) = file(1, 1 << 30, usize::MAX);
    assert!(bytes == file(3, 1 << 16, 5000).0);
    // The tables have several partitions here, and writing ARPA must find every n-gram in them.
    assert!(model.counts()[3] > 70_000);
    let reopened = open(format_arpa(&model).unwrap()).unwrap();
    let lines = || lines.iter().map(String::as_str);
    assert!(reopened.score_lines(lines()) == model.score_lines(lines()));
}

#[test]
fn words_that_look_like_markers_stay_words() {
    let with_markers =
        build(&["<s> a </s> <unk> <UNK> a".into(), "a <s>".into()], 3, &[]).open().unwrap();
    let plain = build(&["b a c d e a".into(), "a b".into()], 3, &[]).open().unwrap();
    let expected = score_line(&plain, "a b a c d e z");
    assert_eq!(score_line(&with_markers, "a <s> a </s> <unk> <UNK> z"), expected);
    let through_arpa = open(format_arpa(&with_markers).unwrap()).unwrap();
    assert_eq!(score_line(&through_arpa, "a <s> a </s> <unk> <UNK> z"), expected);
    assert_eq!(plain.word_id("<s>"), plain.unknown_id());

    let colliding = build(&["<s> &lt;s&gt;".into()], 2, &[]).open().unwrap();
    assert_eq!(open(format_arpa(&colliding).unwrap()).unwrap().counts(), colliding.counts());
}

#[test]
fn invalid_options_are_rejected() {
    let text: Corpus = ["a"].into_iter().collect();
    for (text, order, prune, expected) in [
        (&text, 8, vec![], "from 1 to 7"),
        (&text, 2, vec![0, 0, 1], "at most 2"),
        (&text, 3, vec![0, 1, 0], "must not decrease"),
        (&Corpus::default(), 3, vec![], "no text"),
    ] {
        let options = EstimationOptions { order, prune, ..EstimationOptions::default() };
        let message = estimate(&[text], &options, None, &|_| ()).err().unwrap().to_string();
        assert!(message.contains(expected), "{message}");
    }
}
