//! Runs the two passes of estimation and writes the model.

use std::path::Path;

use polyseme_storage::model_file::ModelFile;
use polyseme_storage::{Error, Result};
use polyseme_text::Corpus;
use polyseme_util::Progress;

use super::discounts::{CountOfCounts, Discounts};
use super::interpolate::Interpolation;
use super::options::EstimationOptions;
use super::statistics::NgramStatistics;
use super::vocabulary::MergedVocabulary;
use crate::file_writer;
use crate::model::LanguageModel;
use crate::tables::TableBuilder;

pub struct EstimatedModel {
    model_file: ModelFile,
    /// The number of n-grams of each order.
    pub counts: Vec<usize>,
    /// The orders that use fixed discounts, because their counts of counts gave no valid ones.
    pub fallback_orders: Vec<usize>,
}

impl EstimatedModel {
    /// Loads the model. It needs its full size in memory, regardless of the estimation budget.
    pub fn open(self) -> Result<LanguageModel> {
        LanguageModel::new(self.model_file)
    }
}

/// Estimates one model from all `texts`, as the binary file `output` or else a temporary one.
pub fn estimate(
    texts: &[&Corpus],
    options: &EstimationOptions,
    output: Option<&Path>,
    progress: Progress,
) -> Result<EstimatedModel> {
    options.validate()?;
    if texts.iter().all(|text| text.is_empty()) {
        return Err(Error::Invalid("there is no text to estimate a language model from".into()));
    }
    let mut writer = file_writer::create(output)?;
    let vocabulary = MergedVocabulary::new(texts, options.get_prune_threshold(1));
    let NgramStatistics { sorted, order_counts, unigram_counts } =
        NgramStatistics::collect(&vocabulary, options, &|fraction| progress(0.1 + 0.3 * fraction))?;

    let discounts: Vec<_> = order_counts.iter().map(CountOfCounts::estimate_discounts).collect();
    let fallback_orders =
        (1..=options.order).filter(|order| discounts[order - 1].is_none()).collect();
    let discounts = discounts.into_iter().map(|estimated| estimated.unwrap_or(Discounts::FALLBACK));
    let interpolation =
        Interpolation::new(options, discounts.collect(), &vocabulary, &unigram_counts);

    let counts: Vec<_> = order_counts.iter().map(|counts| counts.retained_count).collect();
    let tables = TableBuilder::new(
        &counts[1..],
        options.is_quantized,
        options.memory_budget / 2,
        &options.temporary_directory,
    );
    let mut unigrams = interpolation.create_unigram_weights();
    let interpolate = |partition, records| {
        tables
            .fill(|inserter| interpolation.estimate_partition(records, inserter))
            .map(|output| (partition, output))
    };
    sorted.drain(interpolate, |(partition, output)| {
        for (word, backoff, follower_mask) in output.unigram_contexts {
            let unigram = &mut unigrams[word as usize];
            (unigram.backoff, unigram.follower_mask) = (backoff, follower_mask);
        }
        progress(0.4 + 0.3 * vocabulary.get_cumulative_fraction(partition));
        output.runs.into_iter().try_for_each(|run| writer.append(&run.finish()))
    })?;
    let progress = |fraction| progress(0.7 + 0.3 * fraction);
    let model_file = file_writer::finish(writer, &vocabulary.vocab, &unigrams, tables, &progress)?;
    Ok(EstimatedModel { model_file, counts, fallback_orders })
}
