//! Context-free log odds of the binary events that the network predicts.

use polyseme_storage::Result;
use rayon::prelude::*;

use super::leave_one_out::iter_remaining_candidates;
use super::reordering::{Jump, ReorderingLabels};
use crate::instances::Labeler;

/// The maximum number of sentences sampled, which suffices for a few hundred rates.
const SAMPLE_SIZE: usize = 8000;
/// Longer spans share the last bucket.
pub const LENGTH_BUCKET_COUNT: usize = 7;
/// Source phrase counts are bucketed by their base-2 logarithm.
const FREQUENCY_BUCKET_COUNT: usize = 16;

pub enum Event {
    /// One of a span's candidates is correct. `count` is the sum of the candidates' counts.
    TranslationUnit {
        length: usize,
        count: u32,
    },
    Jump(Jump),
    Inversion(Jump),
}

impl Event {
    pub const BUCKET_COUNT: usize =
        2 * Jump::TYPE_COUNT + LENGTH_BUCKET_COUNT * FREQUENCY_BUCKET_COUNT;

    pub fn get_bucket(self) -> usize {
        match self {
            Self::Jump(jump) => jump.get_type_index(),
            Self::Inversion(jump) => Jump::TYPE_COUNT + jump.get_type_index(),
            Self::TranslationUnit { length, count } => {
                let frequency_bucket =
                    (count.max(1).ilog2() as usize).min(FREQUENCY_BUCKET_COUNT - 1);
                2 * Jump::TYPE_COUNT
                    + get_length_bucket(length) * FREQUENCY_BUCKET_COUNT
                    + frequency_bucket
            }
        }
    }
}

pub fn get_length_bucket(span_length: usize) -> usize {
    span_length.min(LENGTH_BUCKET_COUNT) - 1
}

/// Returns the smoothed log odds of each [`Event`] bucket.
pub fn estimate_base_rates(labeler: &Labeler) -> Result<Vec<f32>> {
    let sentence_count = labeler.bitext.source.len();
    let stride = sentence_count.div_ceil(SAMPLE_SIZE).max(1);
    let sentence_indices = (0..sentence_count).into_par_iter().step_by(stride);
    let create_counts = || vec![[0u32; 2]; Event::BUCKET_COUNT];
    let partial_counts =
        sentence_indices.try_fold(create_counts, |mut counts, index| -> Result<_> {
            let mut count_event = |event: Event, label: Option<bool>| {
                if let Some(label) = label {
                    counts[event.get_bucket()][usize::from(label)] += 1;
                }
            };
            let pair = labeler.encode_pair(index);
            let phrase_pairs = labeler.extract_phrase_pairs(&pair);
            labeler.for_each_instance_of(&pair, &phrase_pairs, |instance| {
                let iter_remaining =
                    || iter_remaining_candidates(instance.candidates, instance.correct_indices);
                let count = iter_remaining().map(|remaining| remaining.count).sum();
                let is_unit = iter_remaining().any(|remaining| remaining.is_correct);
                let event = Event::TranslationUnit { length: instance.span.len(), count };
                count_event(event, (count > 0).then_some(is_unit));
            })?;
            let labels = ReorderingLabels::from_pair(&pair, &phrase_pairs);
            for jump in Jump::iter_all(pair.source.len()) {
                count_event(Event::Jump(jump), labels.get_jump_label(jump));
                count_event(Event::Inversion(jump), labels.get_inversion_label(jump));
            }
            Ok(counts)
        });
    let counts = partial_counts.try_reduce(create_counts, |mut sums, counts| {
        let pairs = sums.as_flattened_mut().iter_mut().zip(counts.as_flattened());
        pairs.for_each(|(sum, count)| *sum += count);
        Ok(sums)
    })?;
    let compute_log_odds =
        |&[negative, positive]: &[u32; 2]| ((positive as f32 + 0.5) / (negative as f32 + 0.5)).ln();
    Ok(counts.iter().map(compute_log_odds).collect())
}
