//! BLEU (Papineni et al. 2002), with mteval's smoothing of orders that have no match.

use super::positions::{NgramMatcher, count_matches, count_ngrams};
use super::symbols::Symbol;

const ORDER: usize = 4;
/// Hypothesis length, closest reference length, matches per order, n-grams per order.
pub const STATISTIC_COUNT: usize = 2 + 2 * ORDER;

pub fn create_extractor(
    references: &[Vec<Symbol>],
    alphabet_size: usize,
) -> impl Fn(&[Symbol]) -> [f64; STATISTIC_COUNT] {
    let matchers: Vec<NgramMatcher<ORDER>> =
        references.iter().map(|reference| NgramMatcher::new(reference, alphabet_size)).collect();
    move |hypothesis| {
        let matches = NgramMatcher::find_matches_in_any(&matchers, hypothesis);
        let lengths = references.iter().map(Vec::len);
        let closest_length =
            lengths.min_by_key(|&length| (length.abs_diff(hypothesis.len()), length));
        let mut row = [0.0; STATISTIC_COUNT];
        row[0] = hypothesis.len() as f64;
        row[1] = closest_length.expect("there is a reference") as f64;
        for order in 0..ORDER {
            row[2 + order] = count_matches(&matches, order);
            row[2 + ORDER + order] = count_ngrams(hypothesis.len(), order);
        }
        row
    }
}

pub fn score(total: &[f64]) -> f64 {
    if total[STATISTIC_COUNT - 1] <= 0.0 {
        return 0.0;
    }
    100.0 * compute_brevity_penalty(total) * multiply_precisions(total, ORDER).sqrt().sqrt()
}

/// Sentence-level BLEU with effective order: skips orders longer than the hypothesis.
pub fn score_sentence(row: &[f64]) -> f64 {
    let order_count = (row[0] as usize).clamp(1, ORDER);
    100.0
        * compute_brevity_penalty(row)
        * multiply_precisions(row, order_count).powf(1.0 / order_count as f64)
}

pub fn format_details(total: &[f64]) -> String {
    let precision = |order| 100.0 * total[2 + order] / f64::max(total[2 + ORDER + order], 1.0);
    let precisions = Vec::from_iter((0..ORDER).map(|order| format!("{:.1}", precision(order))));
    let (precisions, penalty) = (precisions.join("/"), compute_brevity_penalty(total));
    format!("{precisions}, brevity penalty {penalty:.3}, {} words for {}", total[0], total[1])
}

fn compute_brevity_penalty(total: &[f64]) -> f64 {
    if total[0] < total[1] { (1.0 - total[1] / total[0]).exp() } else { 1.0 }
}

fn multiply_precisions(total: &[f64], order_count: usize) -> f64 {
    let (matches, ngrams) = total[2..].split_at(ORDER);
    if matches[0] <= 0.0 {
        return 0.0;
    }
    let (mut product, mut smoothed_count) = (1.0, 1.0);
    for (&matched, ngrams) in matches.iter().zip(ngrams).take(order_count) {
        if matched > 0.0 {
            product *= matched / ngrams;
        } else {
            smoothed_count /= 2.0;
            product *= smoothed_count / ngrams;
        }
    }
    product
}
