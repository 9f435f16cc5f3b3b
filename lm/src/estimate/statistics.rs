//! The first pass: sorts the records and counts n-grams.

use polyseme_storage::Result;
use polyseme_storage::external_sort::ExternalSorter;
use polyseme_util::Progress;

use super::contexts::{self, ContextWalker};
use super::discounts::CountOfCounts;
use super::options::EstimationOptions;
use super::token_record::TokenRecord;
use super::vocabulary::MergedVocabulary;

/// The results of the first pass.
pub struct NgramStatistics {
    pub sorted: ExternalSorter<TokenRecord>,
    /// Per order.
    pub order_counts: Vec<CountOfCounts>,
    /// The adjusted count of each word.
    pub unigram_counts: Vec<u64>,
}

impl NgramStatistics {
    pub fn collect(
        vocabulary: &MergedVocabulary,
        options: &EstimationOptions,
        progress: Progress,
    ) -> Result<Self> {
        let create_sorter = || {
            ExternalSorter::new(
                vocabulary.partition_count(),
                options.memory_budget / 2,
                &options.temporary_directory,
            )
        };
        let (records, sorted) = (create_sorter(), create_sorter());
        let mut order_counts = vec![CountOfCounts::default(); options.order];
        let mut unigram_counts = vocabulary.frequencies.clone();
        if options.order > 1 {
            unigram_counts.fill(0);
            vocabulary.distribute_records(&records)?;
        }
        let count = |partition, mut records: Vec<TokenRecord>| {
            let mut order_counts = vec![CountOfCounts::default(); options.order];
            let mut bigram_last_words = Vec::new();
            contexts::sort(&mut records, 0, options.order);
            ContextWalker::new(options.order, vocabulary).walk(
                &mut records,
                0,
                &mut |context, followers| {
                    let order = context.len() + 1;
                    for follower in followers {
                        order_counts[order - 1].add(
                            follower.adjusted_count,
                            follower.raw_count > options.get_prune_threshold(order),
                        );
                        bigram_last_words.extend((order == 2).then_some(follower.word));
                    }
                    Ok(())
                },
            )?;
            sorted.with_writer(|partition_writer| {
                records.into_iter().try_for_each(|record| partition_writer.push(partition, record))
            })?;
            Ok((partition, order_counts, bigram_last_words))
        };
        records.drain(count, |(partition, partition_counts, bigram_last_words)| {
            order_counts
                .iter_mut()
                .zip(partition_counts)
                .for_each(|(total, counts)| total.merge(&counts));
            bigram_last_words.into_iter().for_each(|word| unigram_counts[word as usize] += 1);
            progress(vocabulary.get_cumulative_fraction(partition));
            Ok(())
        })?;
        for (id, &count) in unigram_counts.iter().enumerate() {
            order_counts[0].add(count, id < vocabulary.vocab.len());
        }
        Ok(Self { sorted, order_counts, unigram_counts })
    }
}
