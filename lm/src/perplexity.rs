//! Perplexity with and without OOVs, as KenLM's `query` reports it.

use std::ops::AddAssign;

use crate::markers::UNKNOWN_ID;
use crate::sentences::ScoredWord;

/// Additive statistics of scored text. Tokens include `</s>`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PerplexityStatistics {
    pub token_count: usize,
    pub oov_count: usize,
    /// The sum over all tokens.
    pub log10_prob: f64,
    /// The sum over the tokens that are not OOVs.
    pub in_vocabulary_log10_prob: f64,
}

impl PerplexityStatistics {
    /// The statistics of one row of [`score_lines`](crate::LanguageModel::score_lines).
    pub fn from_words(words: &[ScoredWord]) -> Self {
        let mut statistics = Self { token_count: words.len(), ..Self::default() };
        for word in words {
            statistics.log10_prob += f64::from(word.log10_prob);
            if word.id == UNKNOWN_ID {
                statistics.oov_count += 1;
            } else {
                statistics.in_vocabulary_log10_prob += f64::from(word.log10_prob);
            }
        }
        statistics
    }

    pub fn perplexity_including_oovs(&self) -> f64 {
        compute_perplexity(self.log10_prob, self.token_count)
    }

    pub fn perplexity_excluding_oovs(&self) -> f64 {
        compute_perplexity(self.in_vocabulary_log10_prob, self.token_count - self.oov_count)
    }
}

impl AddAssign for PerplexityStatistics {
    fn add_assign(&mut self, other: Self) {
        self.token_count += other.token_count;
        self.oov_count += other.oov_count;
        self.log10_prob += other.log10_prob;
        self.in_vocabulary_log10_prob += other.in_vocabulary_log10_prob;
    }
}

/// 1 for an empty text.
fn compute_perplexity(log10_prob: f64, token_count: usize) -> f64 {
    10f64.powf(-log10_prob / token_count.max(1) as f64)
}
