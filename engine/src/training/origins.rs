//! Which corpus or word list each training pair comes from.

use std::hash::{Hash, Hasher};

use polyseme_text::{Alignments, Bitext, Link};

/// An entry of a word list counts as this many pairs of the heaviest corpus, since it was checked
/// by a person and needs no alignment.
const WORD_LIST_WEIGHT: f32 = 5.0;

/// Consecutive pairs from one corpus or word list.
#[derive(Clone, Copy)]
struct Part {
    pair_count: usize,
    /// `None` for a word list.
    weight: Option<f32>,
}

#[derive(Clone, Default)]
pub struct PairOrigins(Vec<Part>);

impl PairOrigins {
    /// `weight` is `None` for a word list.
    pub fn push(&mut self, pair_count: usize, weight: Option<f32>) {
        self.0.push(Part { pair_count, weight });
    }

    /// The origins of the pairs whose entry in `mask` is true.
    pub fn select_pairs(&self, mask: &[bool]) -> Self {
        let mut mask = mask.iter();
        let parts = self.0.iter().map(|&part| {
            let pair_count =
                mask.by_ref().take(part.pair_count).filter(|is_kept| **is_kept).count();
            Part { pair_count, ..part }
        });
        Self(parts.filter(|part| part.pair_count > 0).collect())
    }

    /// Each pair's weight as given; `None` for an entry of a word list.
    pub fn iter_weights(&self) -> impl Iterator<Item = Option<f32>> {
        self.0.iter().flat_map(|part| std::iter::repeat_n(part.weight, part.pair_count))
    }

    fn get_max_weight(&self) -> f32 {
        self.0.iter().filter_map(|part| part.weight).reduce(f32::max).unwrap_or(1.0)
    }

    /// For each pair, whether it is not from a word list.
    pub fn mark_sentences(&self) -> Vec<bool> {
        self.iter_weights().map(|weight| weight.is_some()).collect()
    }

    /// For each pair, whether it is from a corpus of the greatest weight.
    pub fn mark_heaviest_sentences(&self) -> Vec<bool> {
        let max_weight = Some(self.get_max_weight());
        self.iter_weights().map(|weight| weight == max_weight).collect()
    }

    /// For each pair, whether the user has singled it out: it is from a word list, or from the
    /// heaviest of corpora that differ in weight.
    pub fn mark_preferred_pairs(&self) -> Vec<bool> {
        let max_weight = self.get_max_weight();
        let has_lighter_corpus =
            self.0.iter().filter_map(|part| part.weight).any(|weight| weight < max_weight);
        let is_preferred = |weight: f32| has_lighter_corpus && weight == max_weight;
        self.iter_weights().map(|weight| weight.is_none_or(is_preferred)).collect()
    }

    /// Each pair's weight, scaled so that the mean over sentences is 1. `None` if all are equal.
    pub fn compute_weights(&self) -> Option<Vec<f32>> {
        if self.0.iter().all(|part| part.weight == self.0[0].weight) {
            return None;
        }
        let sentence_weights = || self.iter_weights().flatten().map(f64::from);
        let scale = (sentence_weights().count() as f64 / sentence_weights().sum::<f64>()) as f32;
        let list_weight = WORD_LIST_WEIGHT * self.get_max_weight();
        Some(self.iter_weights().map(|weight| scale * weight.unwrap_or(list_weight)).collect())
    }

    /// Links all words of each word list entry to each other, so that it is extracted whole.
    pub fn link_word_lists(&self, bitext: &mut Bitext) {
        if self.0.iter().all(|part| part.weight.is_some()) {
            return;
        }
        let mut alignments = Alignments::default();
        for (index, weight) in self.iter_weights().enumerate() {
            let [source_count, target_count] =
                [&bitext.source, &bitext.target].map(|side| side.sentence(index).len() as u16);
            match weight {
                Some(_) => alignments.push(bitext.alignments[index].iter().copied()),
                None => alignments.push((0..source_count).flat_map(|source| {
                    (0..target_count).map(move |target| Link { source, target })
                })),
            }
        }
        bitext.alignments = alignments;
    }
}

impl Hash for PairOrigins {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0
            .iter()
            .for_each(|part| (part.pair_count, part.weight.map(f32::to_bits)).hash(hasher));
    }
}
