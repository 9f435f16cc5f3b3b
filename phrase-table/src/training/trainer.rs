//! Runs the counting and scoring passes, and writes the table.

use std::path::Path;

use polyseme_storage::model_file::ModelFileWriter;
use polyseme_storage::{Error, Result};
use polyseme_text::Bitext;
use polyseme_util::Progress;

use super::counts::TargetCounts;
use super::options::{MAX_TRAINED_PHRASE_LEN, TrainOptions};
use super::scoring::{self, PhraseScorer, SCORE_COUNT};
use super::side;
use super::statistics::CorpusStatistics;
use super::traversal::PhraseTraversal;
use crate::candidates::Candidates;
use crate::compiled::{PhraseTable, RecordEncoder, RecordLayout, ScoreEncoding, TableWriter};

/// The fraction of the reported progress that the counting pass takes.
const COUNTING_FRACTION: f64 = 0.35;

/// Builds the table that Moses' training does with Good-Turing smoothing and the reordering model
/// `wbe-msd-bidirectional-fe`. Its word ids are those of `bitext`.
///
/// Without an `output` path the compiled file is temporary, and deleted with the table.
pub fn train(
    bitext: &Bitext,
    options: &TrainOptions,
    output: Option<&Path>,
    progress: Progress,
) -> Result<PhraseTable> {
    let max_len = options.max_phrase_len;
    if !(1..=MAX_TRAINED_PHRASE_LEN).contains(&max_len) {
        return Err(Error::Invalid(format!(
            "the maximum phrase length must be from 1 to {MAX_TRAINED_PHRASE_LEN} words, not {max_len}"
        )));
    }
    output.map_or(Ok(()), ModelFileWriter::check_destination)?;

    let (source, target) = &side::build_sides(bitext);
    let allocated_bytes = source.size_in_bytes()
        + target.size_in_bytes()
        + TargetCounts::size_in_bytes(target, max_len);
    let memory_budget = options.memory_budget.saturating_sub(allocated_bytes);
    let target_traversal = PhraseTraversal { this: target, other: source, max_len, memory_budget };
    let target_counts =
        TargetCounts::new(&target_traversal, &|fraction| progress(fraction * COUNTING_FRACTION))?;

    let layout = RecordLayout {
        score_count: SCORE_COUNT,
        target_vocabulary_len: bitext.target.vocab.len(),
        codebooks: vec![scoring::build_codebook()],
        encoding: match (options.is_compact, options.sentence_weights) {
            (false, _) => ScoreEncoding::Exact,
            (true, None) => ScoreEncoding::Derived(target_counts.discounts.clone()),
            // Weighted probabilities do not follow from the stored counts.
            (true, Some(_)) => ScoreEncoding::Quantized,
        },
        is_pruned: options.prunes_singletons,
    };
    let mut writer =
        TableWriter::create(output, &layout, &bitext.source.vocab, &bitext.target.vocab)?;

    let statistics = CorpusStatistics {
        source,
        target,
        alignments: &bitext.alignments,
        target_counts: &target_counts,
        sentence_weights: options.sentence_weights,
        protected_sentences: options.protected_sentences,
    };
    PhraseTraversal { this: source, other: target, max_len, memory_budget }.run(
        |phrases| {
            let mut scorer = PhraseScorer::new(&statistics, options.pair_filter);
            let mut encoder = RecordEncoder::new(&layout, options.max_candidates);
            let mut candidates = Candidates::default();
            phrases.for_each(|phrase, occurrences| {
                layout.reset(&mut candidates, phrase.len(), occurrences.len() as u32);
                scorer.score(phrase, occurrences, &mut candidates);
                encoder.push(phrase, &candidates);
            });
            encoder.batch
        },
        |batch| writer.append(&batch),
        &|fraction| progress(1.0 - (1.0 - fraction) * (1.0 - COUNTING_FRACTION)),
    )?;
    writer.finish()
}
