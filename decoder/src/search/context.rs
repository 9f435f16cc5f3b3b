//! The read-only inputs of one search.

use std::time::Instant;

use crate::features::adaptation::BigramScores;
use crate::features::history_cache::WeightedHistoryScorer;
use crate::features::weighted_models::WeightedModels;
use crate::options::cache::TranslationOptionCache;
use crate::options::history::HistoryWords;
use crate::options::table::OptionTable;
use crate::search::constraint_index::ReorderingConstraintIndex;
use crate::search::order_scores::OrderScores;
use crate::search::pruning::PruningLimits;

#[derive(Clone, Copy)]
pub(crate) struct SearchContext<'a> {
    pub weighted: &'a WeightedModels,
    pub table: &'a OptionTable,
    pub cache: &'a TranslationOptionCache,
    pub order_scores: &'a OrderScores,
    /// The adaptation's bigram scores, and their weight.
    pub bigrams: Option<(&'a BigramScores, f32)>,
    pub history_scorer: Option<WeightedHistoryScorer<'a>>,
    pub history_words: &'a HistoryWords,
    pub constraints: Option<&'a ReorderingConstraintIndex<'a>>,
    pub sentence_length: usize,
    pub distortion_limit: usize,
    pub limits: PruningLimits,
    /// N-best lists and lattices need the arcs that lose in recombination.
    pub keeps_recombined_arcs: bool,
    pub deadline: Option<Instant>,
}

impl SearchContext<'_> {
    /// The cache index of a table entry's translation option.
    #[inline]
    pub fn option_index(&self, entry: u32) -> usize {
        self.table.entries[entry as usize].option_index as usize
    }

    /// The weighted score of starting a phrase at `to` after one whose span ends at `from`.
    #[inline]
    pub fn score_jump(&self, from: usize, to: usize) -> f32 {
        self.order_scores.score_jump(from, to)
            - self.weighted.distortion_weight * from.abs_diff(to) as u32 as f32
    }
}
