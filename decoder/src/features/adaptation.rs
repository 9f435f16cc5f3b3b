//! Translation options and bigram scores for one sentence, from data that changes while a decoder
//! is open. A prepared sentence owns a copy of them, so the search takes no lock.

use std::ops::Range;

use hashbrown::HashMap;
use polyseme_text::Link;
use smallvec::SmallVec;

use crate::features::extension::ExtensionFeature;

/// The features of an [`Adaptation`]. They come last in the weight vector.
#[derive(Clone, Debug)]
pub struct AdaptationFeatures {
    /// The features of [`AdaptedOption::feature_values`].
    pub options: Vec<ExtensionFeature>,
    /// The sum of the [`BigramScores`] of a translation.
    pub bigrams: ExtensionFeature,
}

#[derive(Clone, Debug, Default)]
pub struct Adaptation {
    pub options: Vec<AdaptedOption>,
    pub bigrams: BigramScores,
}

/// A phrase pair that is scored with the weights of the first phrase table.
#[derive(Clone, Debug, Default)]
pub struct AdaptedOption {
    pub source: Range<usize>,
    pub words: Vec<String>,
    /// Positions are relative to `source` and `words`.
    pub alignment: Vec<Link>,
    /// The values of the first phrase table's feature.
    pub table_scores: SmallVec<[f32; 4]>,
    /// Per reordering model, the pair's log scores; `None` for the model's default scores.
    pub reordering: SmallVec<[Option<SmallVec<[f32; 8]>>; 1]>,
    /// `(span, candidate)` of the table candidates whose summed sense scores are this option's.
    pub sense_candidates: SmallVec<[(usize, usize); 2]>,
    pub feature_values: SmallVec<[f32; 8]>,
}

/// Scores of adjacent target words, keyed by their ids in the first language model.
#[derive(Clone, Debug, Default)]
pub struct BigramScores {
    scores: HashMap<(u32, u32), f32>,
    /// A Bloom filter of the keys. Most lookups are misses, which it answers faster than the map.
    filter: [u64; 32],
}

/// The index and the bit of a bigram in the filter.
#[inline]
fn locate_filter_bit(previous_id: u32, word_id: u32) -> (usize, u64) {
    let hash = (previous_id.rotate_left(16) ^ word_id).wrapping_mul(0x9e37_79b1);
    ((hash >> 27) as usize, 1 << (hash >> 21 & 63))
}

impl BigramScores {
    /// The id of the start and of the end of a sentence.
    pub const BOUNDARY_ID: u32 = u32::MAX;

    /// The score of a bigram, which starts at 0.
    pub fn get_mut(&mut self, previous_id: u32, word_id: u32) -> &mut f32 {
        let (index, bit) = locate_filter_bit(previous_id, word_id);
        self.filter[index] |= bit;
        self.scores.entry((previous_id, word_id)).or_default()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.scores.is_empty()
    }

    #[inline]
    pub(crate) fn get_score(&self, previous_id: u32, word_id: u32) -> f32 {
        let (index, bit) = locate_filter_bit(previous_id, word_id);
        if self.filter[index] & bit == 0 {
            return 0.0;
        }
        self.scores.get(&(previous_id, word_id)).copied().unwrap_or(0.0)
    }

    /// The sum over all adjacent pairs of `word_ids`.
    pub(crate) fn sum_scores(&self, word_ids: impl Iterator<Item = u32> + Clone) -> f32 {
        let bigrams = word_ids.clone().zip(word_ids.skip(1));
        bigrams.map(|(previous_id, word_id)| self.get_score(previous_id, word_id)).sum()
    }
}
