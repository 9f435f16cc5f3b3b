//! NIST (Doddington 2002) as mteval-v13a computes it: matches weighted by their information.

use polyseme_util::stable_hash;
use rustc_hash::FxHashMap;

use super::multi_reference::compute_mean_length;
use super::positions::{NgramMatcher, count_ngrams};
use super::symbols::Symbol;

const ORDER: usize = 5;
/// Hypothesis length, mean reference length, matched information per order, n-grams per order.
pub const STATISTIC_COUNT: usize = 2 + 2 * ORDER;

/// For each position, 64-bit fingerprints of the n-grams that start there, shortest first.
pub fn compute_fingerprints(words: &[&str]) -> Vec<[u64; ORDER]> {
    let mut fingerprints = vec![[0; ORDER]; words.len()];
    for (end, word) in words.iter().enumerate() {
        let hash = stable_hash(word.as_bytes());
        fingerprints[end][0] = hash;
        for order in 1..ORDER.min(end + 1) {
            let ngrams = &mut fingerprints[end - order];
            let prefix = ngrams[order - 1].wrapping_mul(0x9e37_79b9_7f4a_7c15);
            ngrams[order] = prefix.rotate_left(29) ^ hash;
        }
    }
    fingerprints
}

/// The frequency of each n-gram in all references of a test set.
pub struct NgramCounts {
    counts: FxHashMap<u64, u32>,
    word_count: f64,
}

impl NgramCounts {
    /// Takes the fingerprints of every reference sentence.
    pub fn new(sentences: &[Vec<[u64; ORDER]>]) -> Self {
        let word_count: usize = sentences.iter().map(Vec::len).sum();
        let mut counts = FxHashMap::with_capacity_and_hasher(3 * word_count, Default::default());
        for sentence in sentences {
            for (start, ngrams) in sentence.iter().enumerate() {
                for &ngram in ngrams.iter().take(sentence.len() - start) {
                    *counts.entry(ngram).or_default() += 1;
                }
            }
        }
        Self { counts, word_count: word_count as f64 }
    }

    /// The information weight of a reference n-gram: -log2 p(last word given its history).
    fn compute_information(&self, ngrams: &[u64; ORDER], order: usize, first_word: &str) -> f64 {
        let count = |order: usize| f64::from(self.counts[&ngrams[order]]);
        // mteval treats the history "0" as empty (it is false in Perl), and its scores are the
        // standard.
        let has_history = order > 1 || (order == 1 && first_word != "0");
        (if has_history { count(order - 1) } else { self.word_count } / count(order)).log2()
    }

    pub fn create_extractor(
        &self,
        references: &[Vec<Symbol>],
        alphabet_size: usize,
    ) -> impl Fn(&[Symbol], &[&str]) -> [f64; STATISTIC_COUNT] {
        let matchers: Vec<NgramMatcher<ORDER>> = references
            .iter()
            .map(|reference| NgramMatcher::new(reference, alphabet_size))
            .collect();
        move |hypothesis, words| {
            let matches = NgramMatcher::find_matches_in_any(&matchers, hypothesis);
            let ngrams = compute_fingerprints(words);
            let mut row = [0.0; STATISTIC_COUNT];
            row[0] = words.len() as f64;
            row[1] = compute_mean_length(references);
            for order in 0..ORDER {
                let matched = (order..words.len()).filter(|&end| matches[end] >> order & 1 == 1);
                for start in matched.map(|end| end - order) {
                    row[2 + order] += self.compute_information(&ngrams[start], order, words[start]);
                }
                row[2 + ORDER + order] = count_ngrams(words.len(), order);
            }
            row
        }
    }
}

pub fn score(total: &[f64]) -> f64 {
    if total[0] <= 0.0 {
        return 0.0;
    }
    let (information, ngrams) = total[2..].split_at(ORDER);
    let sum: f64 = information.iter().zip(ngrams).map(|(bits, count)| bits / count.max(1.0)).sum();
    // The penalty halves the score of output that has two thirds of the references' length.
    let scaled_log_ratio = (total[0] / total[1]).min(1.0).ln() / 1.5f64.ln();
    sum * (-scaled_log_ratio * scaled_log_ratio).exp2()
}
