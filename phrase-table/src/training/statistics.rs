//! The corpus data that scoring reads.

use polyseme_text::Alignments;

use super::counts::TargetCounts;
use super::prefetch::{prefetch_item, prefetch_row};
use super::side::CorpusSide;
use super::traversal::Occurrence;

/// The aligned corpus and its target phrase counts.
pub struct CorpusStatistics<'a> {
    pub source: &'a CorpusSide<'a>,
    pub target: &'a CorpusSide<'a>,
    pub alignments: &'a Alignments,
    pub target_counts: &'a TargetCounts<'a>,
    pub sentence_weights: Option<&'a [f32]>,
    pub protected_sentences: &'a [bool],
}

impl CorpusStatistics<'_> {
    /// The total weight of the sentences of `occurrences`, if sentences have weights.
    #[inline]
    pub fn sum_weights(&self, occurrences: &[Occurrence]) -> Option<f64> {
        let weights = self.sentence_weights?;
        Some(occurrences.iter().map(|next| f64::from(weights[next.sentence as usize])).sum())
    }

    /// Whether `occurrence` is in a sentence that is exempt from singleton pruning.
    #[inline]
    pub fn is_protected(&self, occurrence: &Occurrence) -> bool {
        self.protected_sentences.get(occurrence.sentence as usize) == Some(&true)
    }

    #[inline]
    pub fn prefetch_links(&self, occurrence: &Occurrence) {
        prefetch_row(&self.alignments[occurrence.sentence as usize]);
    }

    /// Prefetches the data that scoring reads for the first occurrence of a pair.
    #[inline]
    pub fn prefetch_pair(&self, occurrence: &Occurrence) {
        let start = |side: &CorpusSide| side.sentences.range(occurrence.sentence as usize).start;
        let target_start = start(self.target) + occurrence.aligned_start as usize;
        prefetch_item(&self.source.weights, start(self.source) + occurrence.start as usize);
        prefetch_item(&self.target.weights, target_start);
        prefetch_item(self.target.words(), target_start);
        self.target_counts.prefetch(target_start);
        self.prefetch_links(occurrence);
    }
}
