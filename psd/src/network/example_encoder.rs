//! Encodes words, spans and jumps as the network's queries and classes, for training and inference.
//!
//! Log priors come from corpus counts. In training they are leave-one-out estimates, so that the
//! network sees the counts as it will for an unseen sentence.

use std::ops::Range;
use std::sync::Arc;

use polyseme_nn::{Batch, HeadConfig, QuerySpan};
use polyseme_phrase_table::Candidates;
use polyseme_util::Ragged;
use polyseme_wsd::WordFeatureVocabulary;

use super::base_rates::{Event, LENGTH_BUCKET_COUNT, get_length_bucket};
use super::joint::{JOINT_TASK_COUNT, JointEncoder, TargetVocabulary};
use super::leave_one_out::{RemainingCandidate, iter_remaining_candidates};
use super::reordering::Jump;
use super::target_classes::{TargetEmbeddingCounts, TargetWordIndices};
use super::word_tasks::{LabelCount, MAX_FERTILITY, NO_INSERTION, OTHER_LABEL, WordTask};

// The word tasks come first, by their discriminants.
const PHRASE_TASK: usize = WordTask::COUNT;
const JUMP_TASK: usize = PHRASE_TASK + 1;
const INVERSION_TASK: usize = JUMP_TASK + 1;
pub const TASK_COUNT: usize = INVERSION_TASK + 1;

const WORD_HEAD: usize = 0;
const SPAN_HEAD: usize = 1;
const JUMP_HEAD: usize = 2;
/// The joint model's heads and tasks follow these.
pub const HEAD_COUNT: usize = 3;

// The word head's embeddings, in order: its query type; `OTHER_LABEL` per task; `NO_INSERTION` per
// task; the fertilities; target classes inserted before; target classes inserted after; target
// classes and words as translations; the (source word, label) pairs.
const OTHER_LABEL_OFFSET: u32 = 1;
const NO_INSERTION_OFFSET: u32 = OTHER_LABEL_OFFSET + WordTask::COUNT as u32;
const FERTILITY_OFFSET: u32 = NO_INSERTION_OFFSET + WordTask::COUNT as u32;
const WORD_HEAD_TARGET_OFFSET: u32 = FERTILITY_OFFSET + MAX_FERTILITY + 1;

// The span head's embeddings, in order: a query type per length bucket; the class "no candidate is
// correct"; target classes of first words; target classes of last words; target words anywhere.
const NO_CANDIDATE_EMBEDDING: u32 = LENGTH_BUCKET_COUNT as u32;
const SPAN_HEAD_TARGET_OFFSET: u32 = NO_CANDIDATE_EMBEDDING + 1;

// The jump head's embeddings: a query type per jump type, then each task's positive class.
const JUMP_EMBEDDING: u32 = Jump::TYPE_COUNT as u32;
const INVERSION_EMBEDDING: u32 = JUMP_EMBEDDING + 1;

/// The absolute discount that is subtracted from every count.
const DISCOUNT: f32 = 0.6;

pub fn create_word_query(position: usize) -> QuerySpan {
    QuerySpan { head: WORD_HEAD, first: position, last: position, type_embedding_index: 0 }
}

pub fn create_span_query(span: Range<usize>) -> QuerySpan {
    let type_embedding_index = get_length_bucket(span.len()) as u32;
    QuerySpan { head: SPAN_HEAD, first: span.start, last: span.end - 1, type_embedding_index }
}

pub fn create_jump_query(jump: Jump) -> QuerySpan {
    let first = jump.from.checked_sub(1).unwrap_or(jump.to);
    let type_embedding_index = jump.get_type_index() as u32;
    QuerySpan { head: JUMP_HEAD, first, last: jump.to, type_embedding_index }
}

/// The vocabularies and priors that are estimated from the training corpus. Each `add_*_group`
/// method adds a softmax group to the batch's current query, and returns its output indices.
pub struct ExampleEncoder {
    pub vocabulary: WordFeatureVocabulary,
    pub target_counts: TargetEmbeddingCounts,
    /// By target word id.
    pub target_indices: Vec<TargetWordIndices>,
    /// From [`build_shortlists`](super::word_tasks::build_shortlists).
    pub shortlists: Ragged<LabelCount>,
    /// Log odds, by [`Event`] bucket.
    pub base_rates: Vec<f32>,
    /// `None` in format 1.
    pub joint: Option<Arc<JointEncoder>>,
}

impl ExampleEncoder {
    pub fn get_target_vocabulary(&self) -> TargetVocabulary<'_> {
        TargetVocabulary {
            indices: &self.target_indices,
            index_count: self.target_counts.total_count,
        }
    }

    pub fn task_count(&self) -> usize {
        TASK_COUNT + if self.joint.is_some() { JOINT_TASK_COUNT } else { 0 }
    }

    pub fn create_head_configs(
        &self,
        [word_width, span_width, jump_width, joint_widths @ ..]: [usize; 5],
    ) -> Vec<HeadConfig> {
        let TargetEmbeddingCounts { class_count, total_count } = self.target_counts;
        let target_count = 2 * class_count as usize + total_count as usize;
        let pair_indices = self.shortlists.items().iter().map(|entry| entry.pair_embedding);
        let pair_count = pair_indices.max().unwrap_or(0) as usize;
        let heads = [
            (word_width, WORD_HEAD_TARGET_OFFSET as usize + target_count + pair_count, false),
            (span_width, SPAN_HEAD_TARGET_OFFSET as usize + target_count, true),
            (jump_width, INVERSION_EMBEDDING as usize + 1, true),
        ];
        let heads = heads.map(|(width, embedding_count, uses_last_token)| HeadConfig {
            width,
            embedding_count,
            uses_last_token,
        });
        let joint_heads = self.joint.iter().flat_map(|_| {
            JointEncoder::create_head_configs(self.get_target_vocabulary(), joint_widths)
        });
        heads.into_iter().chain(joint_heads).collect()
    }

    pub fn get_shortlist(&self, task: WordTask, word: u32) -> &[LabelCount] {
        let vocabulary_size = self.shortlists.len() / WordTask::COUNT;
        &self.shortlists[task as usize * vocabulary_size + word as usize]
    }

    /// At inference `gold_labels` is empty, and the classes are exactly the word's shortlist. In
    /// training, a label whose leave-one-out count is 0 is merged into [`OTHER_LABEL`], and the
    /// improbable labels are sampled.
    pub fn add_word_group(
        &self,
        batch: &mut Batch,
        task: WordTask,
        word: u32,
        gold_labels: &[u32],
    ) -> Range<usize> {
        let Some((other, entries)) = self.get_shortlist(task, word).split_last() else {
            return 0..0;
        };
        let (mut other_mass, mut other_target_weight) =
            (other.count as f32, gold_labels.len() as f32);
        let mut other_gold_count = gold_labels.len();
        let TargetEmbeddingCounts { class_count, total_count } = self.target_counts;
        let pair_offset = WORD_HEAD_TARGET_OFFSET + 2 * class_count + total_count;
        let total_mass = other_mass + entries.iter().map(|entry| entry.count as f32).sum::<f32>();
        for &LabelCount { label, count, pair_embedding } in entries {
            let gold_count = gold_labels.iter().filter(|&&gold_label| gold_label == label).count();
            other_gold_count -= gold_count;
            if count as usize > gold_count {
                let mass = (count as usize - gold_count) as f32 - DISCOUNT;
                if let Some(log_prior) = batch.sample_class(mass, total_mass, gold_count > 0) {
                    let pair_index = pair_embedding.checked_sub(1).map(|index| pair_offset + index);
                    let embeddings = self.get_label_embeddings(task, label).chain(pair_index);
                    batch.add_class(embeddings, log_prior, gold_count as f32);
                }
                other_mass += DISCOUNT;
                other_target_weight -= gold_count as f32;
            }
        }
        let log_prior = (other_mass - other_gold_count as f32).max(DISCOUNT).ln();
        batch.add_class(
            self.get_label_embeddings(task, OTHER_LABEL),
            log_prior,
            other_target_weight,
        );
        batch.add_softmax_group(task as usize)
    }

    /// The classes are `target_words` as translations, with equal priors.
    pub fn add_uniform_word_group(&self, batch: &mut Batch, target_words: &[u32]) -> Range<usize> {
        for &word in target_words {
            batch.add_class(self.get_label_embeddings(WordTask::Translation, word), 0.0, 0.0);
        }
        batch.add_softmax_group(WordTask::Translation as usize)
    }

    /// The indices of a label's embeddings in the word head.
    fn get_label_embeddings(&self, task: WordTask, label: u32) -> impl Iterator<Item = u32> {
        let [before_offset, after_offset, translation_offset] =
            self.get_target_offsets(WORD_HEAD_TARGET_OFFSET);
        let get_indices = || self.target_indices[label as usize];
        let (first, second) = match (task, label) {
            (_, OTHER_LABEL) => (OTHER_LABEL_OFFSET + task as u32, None),
            (_, NO_INSERTION) => (NO_INSERTION_OFFSET + task as u32, None),
            (WordTask::Fertility, fertility) => (FERTILITY_OFFSET + fertility, None),
            (WordTask::InsertionBefore, _) => (before_offset + get_indices().class, None),
            (WordTask::InsertionAfter, _) => (after_offset + get_indices().class, None),
            (WordTask::Translation, _) => {
                let TargetWordIndices { class, word } = get_indices();
                (translation_offset + class, (word != class).then_some(translation_offset + word))
            }
        };
        [first].into_iter().chain(second)
    }

    /// The offsets of a head's two blocks of class embeddings, and of its block of class and word
    /// embeddings.
    fn get_target_offsets(&self, start: u32) -> [u32; 3] {
        let class_count = self.target_counts.class_count;
        [start, start + class_count, start + 2 * class_count]
    }

    /// The classes are the span's candidates, then "no candidate is correct". `correct` is empty at
    /// inference. In training, no group is added if every leave-one-out count is 0.
    pub fn add_phrase_group(
        &self,
        batch: &mut Batch,
        span_length: usize,
        candidates: &Candidates,
        correct: &[usize],
    ) -> Range<usize> {
        let [first_offset, last_offset, word_offset] =
            self.get_target_offsets(SPAN_HEAD_TARGET_OFFSET);
        let correct_count = correct
            .iter()
            .filter(|&&index| candidates.get(index).count_leaving_one_out() > 0)
            .count();
        let (mut total_count, mut total_mass) = (0u32, 0.0);
        for RemainingCandidate { count, .. } in iter_remaining_candidates(candidates, correct) {
            total_count = total_count.saturating_add(count);
            total_mass += count as f32 - DISCOUNT;
        }
        for RemainingCandidate { candidate, count, is_correct } in
            iter_remaining_candidates(candidates, correct)
        {
            let Some(log_prior) =
                batch.sample_class(count as f32 - DISCOUNT, total_mass, is_correct)
            else {
                continue;
            };
            let words = candidate.words().iter().map(|&id| self.target_indices[id as usize]);
            let first = words.clone().next().map(|indices| first_offset + indices.class);
            let last = words.clone().next_back().map(|indices| last_offset + indices.class);
            let embeddings =
                words.map(|indices| word_offset + indices.word).chain(first).chain(last);
            let target_weight = if is_correct { 1.0 / correct_count as f32 } else { 0.0 };
            batch.add_class(embeddings, log_prior, target_weight);
        }
        if total_count == 0 {
            return 0..0;
        }
        let unit_log_odds =
            self.get_base_rate(Event::TranslationUnit { length: span_length, count: total_count });
        let log_prior = f32::ln(total_mass) - unit_log_odds;
        batch.add_class([NO_CANDIDATE_EMBEDDING], log_prior, f32::from(correct_count == 0));
        batch.add_softmax_group(PHRASE_TASK)
    }

    /// A binary group: whether the translation can make `jump`.
    pub fn add_jump_group(&self, batch: &mut Batch, jump: Jump, label: bool) -> Range<usize> {
        let log_odds = self.get_base_rate(Event::Jump(jump));
        batch.add_binary_group(JUMP_TASK, JUMP_EMBEDDING, log_odds, [!label, label].map(f32::from))
    }

    /// A binary group: whether the jump's [word pair](Jump::get_word_pair) is inverted.
    pub fn add_inversion_group(&self, batch: &mut Batch, jump: Jump, label: bool) -> Range<usize> {
        let log_odds = self.get_base_rate(Event::Inversion(jump));
        batch.add_binary_group(
            INVERSION_TASK,
            INVERSION_EMBEDDING,
            log_odds,
            [!label, label].map(f32::from),
        )
    }

    fn get_base_rate(&self, event: Event) -> f32 {
        self.base_rates[event.get_bucket()]
    }
}
