//! The pairs that a model is built from, and subsets of them.

use hashbrown::HashSet;
use polyseme_text::Bitext;

use super::origins::PairOrigins;
use super::sense_model::SenseTrainingContext;
use crate::subwords::{MAX_PAIR_COUNT, needs_subword_table};

/// Shorter pairs recur naturally, and their counts say which translation is the usual one.
const MIN_DUPLICATE_LENGTH: usize = 5;

pub struct TrainingData {
    /// Has no alignments before the aligner has run, unless the user gave them.
    pub bitext: Bitext,
    pub origins: PairOrigins,
    pub sense_context: SenseTrainingContext,
}

impl TrainingData {
    /// The pairs whose entry in `mask` is true.
    pub fn select_pairs(&self, mask: &[bool]) -> Self {
        let Bitext { source, target, alignments } = &self.bitext;
        let alignments = alignments.iter().zip(mask).filter(|(_, is_kept)| **is_kept);
        Self {
            bitext: Bitext {
                source: source.select_sentences(mask),
                target: target.select_sentences(mask),
                alignments: alignments.map(|(links, _)| links.iter().copied()).collect(),
            },
            origins: self.origins.select_pairs(mask),
            sense_context: self.sense_context.select_sentences(mask),
        }
    }

    /// For a corpus that gets subword models and repeats sentence pairs, marks each first occurrence.
    /// Repetitions hide the words and phrases seen once, from which unseen ones are estimated.
    pub fn mark_distinct_pairs(&self) -> Option<Vec<bool>> {
        let Bitext { source, target, .. } = &self.bitext;
        if source.len() > MAX_PAIR_COUNT {
            return None;
        }
        let mut seen = HashSet::new();
        let pairs = source.sentences.iter().zip(target.sentences.iter());
        let mask = Vec::from_iter(pairs.zip(self.origins.iter_weights()).map(|(pair, weight)| {
            pair.0.len() < MIN_DUPLICATE_LENGTH || seen.insert((pair, weight.map(f32::to_bits)))
        }));
        (mask.contains(&false) && needs_subword_table(&source.select_sentences(&mask)))
            .then_some(mask)
    }
}
