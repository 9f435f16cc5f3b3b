//! The second pass: computes probabilities and back-offs from the counts.

use polyseme_storage::Result;

use super::contexts::ContextWalker;
use super::discounts::Discounts;
use super::options::EstimationOptions;
use super::token_record::TokenRecord;
use super::vocabulary::{BEGIN_ID, MergedVocabulary};
use crate::bucket::Weights;
use crate::key;
use crate::listing::RunEncoder;
use crate::order::MAX_ORDER;
use crate::tables::{Entry, Inserter};

/// The normaliser and back-off weight of one context.
struct ContextDistribution<'a> {
    discounts: &'a Discounts,
    inverse_total: f64,
    /// The probability mass that discounting and pruning pass to the back-off context.
    backoff: f64,
}

impl<'a> ContextDistribution<'a> {
    /// Takes each follower's adjusted count and whether pruning keeps it.
    #[inline]
    fn new(discounts: &'a Discounts, followers: impl Iterator<Item = (u64, bool)>) -> Self {
        let (mut total, mut backoff_mass) = (0, 0.0);
        for (adjusted_count, is_retained) in followers {
            total += adjusted_count;
            backoff_mass +=
                if is_retained { discounts.get(adjusted_count) } else { adjusted_count as f64 };
        }
        let inverse_total = 1.0 / total as f64;
        Self { discounts, inverse_total, backoff: backoff_mass * inverse_total }
    }

    #[inline]
    fn interpolate(&self, adjusted_count: u64, lower_prob: f32) -> f32 {
        let discounted_prob =
            (adjusted_count as f64 - self.discounts.get(adjusted_count)) * self.inverse_total;
        (discounted_prob + self.backoff * f64::from(lower_prob)).min(1.0) as f32
    }
}

pub struct Interpolation<'a> {
    options: &'a EstimationOptions,
    vocabulary: &'a MergedVocabulary<'a>,
    discounts: Vec<Discounts>,
    unigram_probs: Vec<f32>,
}

/// The results of one partition, other than its table entries.
pub struct PartitionOutput {
    /// `(word, backoff, follower_mask)` of each unigram context.
    pub unigram_contexts: Vec<(u32, f32, u32)>,
    /// The listing of each order from the bigrams up.
    pub runs: Vec<RunEncoder>,
}

impl<'a> Interpolation<'a> {
    pub fn new(
        options: &'a EstimationOptions,
        discounts: Vec<Discounts>,
        vocabulary: &'a MergedVocabulary,
        unigram_counts: &[u64],
    ) -> Self {
        let word_count = vocabulary.vocab.len();
        let followers =
            unigram_counts.iter().enumerate().map(|(id, &count)| (count, id < word_count));
        let distribution = ContextDistribution::new(&discounts[0], followers);
        // The start of a sentence is never predicted.
        let uniform = 1.0 / (word_count - 1) as f32;
        let mut unigram_probs: Vec<_> =
            unigram_counts.iter().map(|&count| distribution.interpolate(count, uniform)).collect();
        unigram_probs[BEGIN_ID as usize] = 1.0;
        Self { options, vocabulary, discounts, unigram_probs }
    }

    /// The unigram probabilities, without back-offs and follower masks.
    pub fn create_unigram_weights(&self) -> Vec<Weights> {
        let retained = &self.unigram_probs[..self.vocabulary.vocab.len()];
        retained.iter().map(|prob| Weights { prob: prob.log10(), ..Weights::default() }).collect()
    }

    /// Estimates the n-grams of one partition's sorted records. An n-gram's back-off is computed in
    /// another partition, and merged with its probability by the table builder.
    pub fn estimate_partition(
        &self,
        mut records: Vec<TokenRecord>,
        tables: &mut Inserter,
    ) -> Result<PartitionOutput> {
        records
            .iter_mut()
            .for_each(|record| record.lower_prob = self.unigram_probs[record.word as usize]);
        let runs = (2..=self.options.order).map(RunEncoder::new).collect();
        let mut output = PartitionOutput { unigram_contexts: Vec::new(), runs };
        let mut walker = ContextWalker::new(self.options.order, self.vocabulary);
        walker.walk(&mut records, 0, &mut |context, followers| {
            let order = context.len() + 1;
            let threshold = self.options.get_prune_threshold(order);
            let counts = followers
                .iter()
                .map(|follower| (follower.adjusted_count, follower.raw_count > threshold));
            let distribution = ContextDistribution::new(&self.discounts[order - 1], counts);
            let mut ngram = [0; MAX_ORDER];
            let ngram = &mut ngram[..order];
            ngram[1..].copy_from_slice(context);
            let mut follower_mask = 0;
            for follower in followers.iter_mut().filter(|follower| follower.raw_count > threshold) {
                follower.prob = distribution.interpolate(follower.adjusted_count, follower.prob);
                follower_mask |= u32::from(key::get_follower_bit(follower.word, context.len()));
                ngram[0] = follower.word;
                output.runs[order - 2].push(ngram);
                let weights = Weights { prob: follower.prob.log10(), ..Weights::default() };
                tables.insert(order, Entry { key: key::hash_ngram(ngram), weights })?;
            }
            if follower_mask == 0 {
                return Ok(());
            }
            let backoff = (distribution.backoff as f32).log10();
            if let [word] = context {
                output.unigram_contexts.push((*word, backoff, follower_mask));
                return Ok(());
            }
            let weights = Weights { prob: Entry::NO_PROB, backoff, follower_mask };
            tables.insert(order - 1, Entry { key: key::hash_ngram(context), weights })
        })?;
        Ok(output)
    }
}
