//! Word-level and reordering predictions for a range of source words, and the candidate features
//! computed from them. All spans inside the range share the predictions.

use std::ops::Range;

use polyseme_nn::{Batch, QuerySpan};
use polyseme_text::Link;

use super::example_encoder::{ExampleEncoder, create_jump_query, create_word_query};
use super::reordering::{Jump, MAX_DISTANCE, compute_mean_target_positions};
use super::word_tasks::{LabelCount, MAX_FERTILITY, NO_INSERTION, WordTask};

/// The log probability of any one label outside the shortlist, given `OTHER_LABEL`.
const OTHER_LABEL_LOG_FRACTION: f32 = -3.0;

/// A word's shortlist for one task, and the output index of its first label.
type WordGroup<'a> = (&'a [LabelCount], usize);

/// Locates predictions in the network's outputs, which are log probabilities.
pub struct WordPredictionIndex<'a> {
    /// The sentence position of the first word.
    start: usize,
    /// `None` for a word that is not in the phrase table.
    word_groups: Vec<Option<[WordGroup<'a>; WordTask::COUNT]>>,
    /// By left word and `distance - 1`, the output index of the class "not inverted".
    inversion_indices: Vec<[usize; MAX_DISTANCE]>,
    /// Each jump, with the output index of its positive class.
    pub jump_indices: Vec<(Jump, usize)>,
}

#[derive(Default)]
pub struct WordScores {
    pub translation: f32,
    pub fertility: f32,
    pub insertion: f32,
    pub inversion: f32,
}

/// Reusable allocations for [`WordPredictionIndex::score_candidate`].
#[derive(Default)]
pub struct ScoringBuffers {
    links: Vec<Link>,
    mean_target_positions: Vec<Option<f32>>,
    /// Per target word, the first source word aligned to it.
    aligned_sources: Vec<Option<usize>>,
}

impl<'a> WordPredictionIndex<'a> {
    /// Adds the queries for `word_ids`, which begin at sentence position `start`. `input_offset` is
    /// their position in the batch's last sentence, or `None` for context-free predictions.
    pub fn add_to_batch(
        encoder: &'a ExampleEncoder,
        batch: &mut Batch,
        start: usize,
        word_ids: &[Option<u32>],
        input_offset: Option<usize>,
    ) -> Self {
        let shift_query = |query: QuerySpan| {
            input_offset.map(|offset| QuerySpan {
                first: query.first + offset,
                last: query.last + offset,
                ..query
            })
        };
        let mut inversion_indices = vec![[0; MAX_DISTANCE]; word_ids.len()];
        let mut jump_indices = Vec::new();
        for jump in Jump::iter_all(word_ids.len()) {
            batch.add_query(shift_query(create_jump_query(jump)));
            jump_indices.push((jump, encoder.add_jump_group(batch, jump, false).end - 1));
            if let Some((left, right)) = jump.get_word_pair() {
                inversion_indices[left][right - left - 1] =
                    encoder.add_inversion_group(batch, jump, false).start;
            }
        }
        let add_word = |(position, word): (usize, &Option<u32>)| {
            let word = (*word)?;
            batch.add_query(shift_query(create_word_query(position)));
            Some(WordTask::ALL.map(|task| {
                let outputs = encoder.add_word_group(batch, task, word, &[]);
                (encoder.get_shortlist(task, word), outputs.start)
            }))
        };
        let word_groups = word_ids.iter().enumerate().map(add_word).collect();
        Self { start, word_groups, inversion_indices, jump_indices }
    }

    /// The log odds that the word at sentence position `right` is translated before that at `left`.
    /// It is 0 beyond [`MAX_DISTANCE`].
    pub fn get_inversion_log_odds(&self, outputs: &[f32], left: usize, right: usize) -> f32 {
        let index = self.inversion_indices[left - self.start].get(right - left - 1);
        index.map_or(0.0, |&index| outputs[index + 1] - outputs[index])
    }

    #[inline(always)]
    fn get_log_probability(
        &self,
        outputs: &[f32],
        position: usize,
        task: WordTask,
        label: u32,
    ) -> f32 {
        let Some(groups) = &self.word_groups[position - self.start] else { return 0.0 };
        let (shortlist, offset) = groups[task as usize];
        match shortlist.iter().position(|entry| entry.label == label) {
            Some(index) => outputs[offset + index],
            None => outputs[offset + shortlist.len() - 1] + OTHER_LABEL_LOG_FRACTION,
        }
    }

    /// Sums word-level predictions over the candidate's alignment, which makes the scores comparable
    /// between segmentations.
    pub fn score_candidate(
        &self,
        outputs: &[f32],
        span: &Range<usize>,
        words: &[u32],
        alignment: impl Iterator<Item = Link>,
        ScoringBuffers { links, mean_target_positions, aligned_sources }: &mut ScoringBuffers,
    ) -> WordScores {
        let score_label = |source: usize, task, label| {
            self.get_log_probability(outputs, span.start + source, task, label)
        };
        let mut scores = WordScores::default();
        links.clear();
        alignment.for_each(|link| links.push(link));
        if !links.is_sorted_by_key(|link| link.source) {
            links.sort_by_key(|link| link.source);
        }
        aligned_sources.clear();
        aligned_sources.resize(words.len(), None);
        for link in links.iter() {
            let (source, target) = (usize::from(link.source), usize::from(link.target));
            scores.translation += score_label(source, WordTask::Translation, words[target]);
            aligned_sources[target].get_or_insert(source);
        }
        let mut remaining_links = &links[..];
        for source in 0..span.len() {
            let fertility = remaining_links
                .iter()
                .take_while(|link| usize::from(link.source) == source)
                .count();
            remaining_links = &remaining_links[fertility..];
            scores.fertility +=
                score_label(source, WordTask::Fertility, MAX_FERTILITY.min(fertility as u32));
        }
        // An unaligned word is attached to the next aligned word, or else to the previous one.
        for target in (0..words.len()).filter(|&target| aligned_sources[target].is_none()) {
            let (preceding, following) = aligned_sources.split_at(target);
            let next =
                following.iter().find_map(|&source| Some((source?, WordTask::InsertionBefore)));
            let find_previous = || {
                preceding.iter().rev().find_map(|&source| Some((source?, WordTask::InsertionAfter)))
            };
            if let Some((source, task)) = next.or_else(find_previous) {
                scores.insertion += score_label(source, task, words[target])
                    - score_label(source, task, NO_INSERTION);
            }
        }
        if !links.is_sorted_by_key(|link| link.target) {
            let means = mean_target_positions;
            means.resize(span.len(), None);
            compute_mean_target_positions(links, means);
            for right in (0..span.len()).filter(|&right| means[right].is_some()) {
                for left in (0..right).filter(|&left| means[left] > means[right]) {
                    scores.inversion +=
                        self.get_inversion_log_odds(outputs, span.start + left, span.start + right);
                }
            }
        }
        scores
    }
}
