//! The word-level prediction tasks: their labels in a sentence pair, and the labels' corpus counts.

use std::cmp::Reverse;

use bytemuck::{Pod, Zeroable};
use polyseme_text::Link;
use polyseme_util::Ragged;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::instances::{EncodedPair, Labeler};

/// What is predicted for each source word. Stored models depend on the order of the variants.
#[derive(Clone, Copy, PartialEq)]
pub enum WordTask {
    /// The target words aligned to it.
    Translation,
    /// The number of target words aligned to it.
    Fertility,
    /// The unaligned target words immediately before its translation, or [`NO_INSERTION`].
    InsertionBefore,
    /// The same, immediately after its translation.
    InsertionAfter,
}

impl WordTask {
    pub const COUNT: usize = 4;
    pub const ALL: [Self; Self::COUNT] =
        [Self::Translation, Self::Fertility, Self::InsertionBefore, Self::InsertionAfter];

    /// The maximum number of labels in a word's shortlist.
    fn get_shortlist_size(self) -> usize {
        if self == Self::Translation { 48 } else { 16 }
    }
}

/// A (source word, label) pair with at least this count gets a pair embedding.
const MIN_PAIR_EMBEDDING_COUNT: u32 = 30;
/// Higher fertilities are clamped to this.
pub const MAX_FERTILITY: u32 = 3;
pub const NO_INSERTION: u32 = u32::MAX - 1;
/// The label that represents all labels outside a word's shortlist.
pub const OTHER_LABEL: u32 = u32::MAX;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct LabelCount {
    /// A target word id, a fertility, [`NO_INSERTION`] or [`OTHER_LABEL`].
    pub label: u32,
    pub count: u32,
    /// The 1-based index of the (source word, label) pair's embedding, or 0 if it has none.
    pub pair_embedding: u32,
}

/// The labels of `task` for each source position. An unaligned word has only a fertility label.
pub fn extract_labels(pair: &EncodedPair, task: WordTask) -> Ragged<u32> {
    let mut is_aligned = vec![false; pair.target.len()];
    pair.links.iter().for_each(|link| is_aligned[usize::from(link.target)] = true);
    let get_word = |position: usize| pair.target[position].unwrap_or(OTHER_LABEL);
    let is_unaligned = |position: &usize| !is_aligned[*position];
    let (mut remaining_links, mut all_labels, mut labels) =
        (pair.links, Ragged::default(), Vec::new());
    for source in 0..pair.source.len() {
        let link_count = remaining_links.partition_point(|link| usize::from(link.source) <= source);
        let links: &[Link];
        (links, remaining_links) = remaining_links.split_at(link_count);
        let iter_targets = || links.iter().map(|link| usize::from(link.target));
        match (task, iter_targets().next().zip(iter_targets().next_back())) {
            (WordTask::Fertility, _) => labels.push((links.len() as u32).min(MAX_FERTILITY)),
            (_, None) => {}
            (WordTask::Translation, _) => labels.extend(iter_targets().map(get_word)),
            (WordTask::InsertionBefore, Some((first, _))) => {
                labels.extend((0..first).rev().take_while(is_unaligned).map(get_word))
            }
            (WordTask::InsertionAfter, Some((_, last))) => {
                labels.extend((last + 1..pair.target.len()).take_while(is_unaligned).map(get_word))
            }
        }
        if labels.is_empty() && !links.is_empty() {
            labels.push(NO_INSERTION);
        }
        all_labels.push(labels.drain(..));
    }
    all_labels
}

/// Returns a shortlist per task and source word, at row `task * vocabulary size + word id`. It has
/// the most frequent labels, then [`OTHER_LABEL`] with the total count of the remaining ones.
pub fn build_shortlists(labeler: &Labeler) -> Ragged<LabelCount> {
    let mut shortlists: Vec<_> =
        WordTask::ALL.par_iter().map(|&task| build_task_shortlists(labeler, task)).collect();
    let frequent_entries = (shortlists.iter_mut().flatten().flatten())
        .filter(|entry| entry.label != OTHER_LABEL && entry.count >= MIN_PAIR_EMBEDDING_COUNT);
    frequent_entries.zip(1..).for_each(|(entry, index)| entry.pair_embedding = index);
    shortlists.into_iter().flatten().collect()
}

fn build_task_shortlists(labeler: &Labeler, task: WordTask) -> Vec<Vec<LabelCount>> {
    let mut counts = FxHashMap::<(u32, u32), u32>::default();
    for sentence_index in 0..labeler.bitext.source.len() {
        let pair = labeler.encode_pair(sentence_index);
        for (word, labels) in pair.source.iter().zip(extract_labels(&pair, task).iter()) {
            let Some(word) = *word else { continue };
            labels.iter().for_each(|&label| *counts.entry((word, label)).or_default() += 1);
        }
    }
    let mut shortlists = vec![Vec::new(); labeler.table.source_vocabulary_len()];
    for ((word, label), count) in counts {
        shortlists[word as usize].push(LabelCount { label, count, pair_embedding: 0 });
    }
    let sum_counts = |entries: &[LabelCount]| entries.iter().map(|entry| entry.count).sum::<u32>();
    for shortlist in &mut shortlists {
        let total_count = sum_counts(shortlist);
        shortlist.retain(|entry| entry.label != OTHER_LABEL);
        shortlist.sort_unstable_by_key(|entry| (Reverse(entry.count), entry.label));
        shortlist.truncate(task.get_shortlist_size());
        let count = total_count - sum_counts(shortlist);
        shortlist.push(LabelCount { label: OTHER_LABEL, count, pair_embedding: 0 });
    }
    shortlists
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_follow_the_alignment() {
        // Source word 0 is aligned to target words 1 and 2, word 1 to none, and word 2 to 4.
        let links = [(0, 1), (0, 2), (2, 4)].map(|(source, target)| Link { source, target });
        let pair = EncodedPair {
            source: vec![None; 3],
            target: (10..15).map(Some).collect(),
            links: &links,
        };
        let expected: [[&[u32]; 3]; 4] = [
            [&[11, 12], &[], &[14]],
            [&[2], &[0], &[1]],
            [&[10], &[], &[13]],
            [&[13], &[], &[NO_INSERTION]],
        ];
        for (task, expected) in WordTask::ALL.into_iter().zip(expected) {
            assert_eq!(extract_labels(&pair, task).iter().collect::<Vec<_>>(), expected);
        }
    }
}
