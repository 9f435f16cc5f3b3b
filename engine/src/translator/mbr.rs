//! Minimum Bayes risk decoding over an n-best list, with sentence BLEU as the gain.

use polyseme_decoder::Translation;
use polyseme_eval::{Metric, MetricOptions, MetricScorer, MetricTokenizer, References};
use serde::{Deserialize, Serialize};

use crate::error::Result;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MbrSettings {
    /// The length of the n-best list.
    pub size: usize,
    /// A hypothesis' probability is proportional to `exp(scale * score)`.
    pub scale: f32,
}

/// Returns the index in `n_best` of the highest expected BLEU against the whole list.
pub fn select_mbr_hypothesis(n_best: &[Translation], scale: f32) -> Result<usize> {
    let join_words = |translation: &Translation| Vec::from_iter(translation.words()).join(" ");
    let texts: Vec<String> = n_best.iter().map(join_words).collect();
    let options =
        MetricOptions { tokenizer: Some(MetricTokenizer::None), ..MetricOptions::default() };
    let scorer = MetricScorer::new(Metric::Bleu, &References::new(vec![texts.clone()])?, &options)?;
    let mut gains = vec![0.0; n_best.len()];
    for (index, reference) in n_best.iter().enumerate() {
        let weight = f64::from(scale * (reference.score - n_best[0].score)).exp();
        let statistics = scorer.score_sentence(index, texts.iter().map(String::as_str));
        for (gain, row) in gains.iter_mut().zip(statistics.rows()) {
            *gain += weight * compute_smoothed_bleu(row);
        }
    }
    // Reversed, so that the first of equal gains wins.
    let indices = (0..n_best.len()).rev();
    Ok(indices.max_by(|&left, &right| gains[left].total_cmp(&gains[right])).unwrap_or(0))
}

/// Sentence BLEU with add-one smoothing above unigrams, as in Moses.
fn compute_smoothed_bleu(statistics: &[f64]) -> f64 {
    let (length, reference_length) = (statistics[0], statistics[1]);
    let (matches, totals) = statistics[2..].split_at(4);
    if matches[0] == 0.0 {
        return 0.0;
    }
    let higher_order_precision: f64 =
        (1..4).map(|order| (matches[order] + 1.0) / (totals[order] + 1.0)).product();
    let brevity_penalty = (1.0 - reference_length / length).min(0.0).exp();
    (matches[0] / totals[0] * higher_order_precision).powf(0.25) * brevity_penalty
}
