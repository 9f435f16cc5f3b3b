//! The part of a sense scorer that reads the translation so far, and so runs inside the search.

use std::fmt::Debug;

use polyseme_phrase_table::AlignedRange;
use polyseme_text::Link;
use polyseme_util::mix;
use smallvec::{SmallVec, smallvec};

/// The number of preceding target words that a [`HistoryScorer`] sees.
pub const HISTORY_LENGTH: usize = 3;

/// Scores the target words of one sentence, given the words before them.
pub trait HistoryScorer: Debug + Send + Sync {
    /// The id of a target word, below [`History::UNAVAILABLE`]. It must not depend on the sentence.
    fn get_word_id(&self, word: &str) -> u32;

    /// Fills `values` with a row per query, of one finite value per history feature in the order
    /// declared. A row must depend on its own query alone.
    fn score_words(&self, queries: &[(History, TargetWord)], values: &mut [f32]);
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TargetWord {
    pub id: u32,
    /// The source word that it is [affiliated](assign_source_positions) with.
    pub position: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct History {
    /// Word ids, the most recent first.
    pub words: [u32; HISTORY_LENGTH],
    /// The most recent word's source position plus 1, or 0 if there is none.
    pub source_end: u32,
}

impl History {
    /// The id of the words before the start of the sentence.
    pub const BOUNDARY: u32 = u32::MAX;
    /// The id of the words before a phrase that is scored in isolation, for future costs.
    pub const UNAVAILABLE: u32 = u32::MAX - 1;
    pub const START: Self = Self { words: [Self::BOUNDARY; HISTORY_LENGTH], source_end: 0 };

    #[inline]
    pub fn push(&mut self, word: TargetWord) {
        *self =
            Self { words: [word.id, self.words[0], self.words[1]], source_end: word.position + 1 };
    }

    #[inline]
    pub(crate) fn mix_into(&self, hash: u64) -> u64 {
        let [first, second, third] = self.words.map(u64::from);
        mix(mix(hash, first << 32 | second), third << 32 | u64::from(self.source_end))
    }
}

/// Affiliates each of `words` with one source position, as in Devlin et al. (2014): the middle of
/// its `links` plus `offset`, else that of the next aligned word, else `final_position`.
#[inline]
pub fn assign_source_positions(
    words: &mut [TargetWord],
    links: impl Iterator<Item = Link>,
    offset: u32,
    final_position: u32,
) {
    let mut ranges: SmallVec<[_; 8]> = smallvec![AlignedRange::UNALIGNED; words.len()];
    for Link { source, target } in links {
        let range = &mut ranges[usize::from(target)];
        *range = range.union(AlignedRange { first: source, last: source });
    }
    let mut position = final_position;
    for (word, range) in words.iter_mut().zip(&ranges).rev() {
        if !range.is_unaligned() {
            position = offset + u32::from(range.first.midpoint(range.last));
        }
        word.position = position;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unaligned_words_take_the_next_position() {
        let links = [(0, 3), (1, 1), (3, 1)].map(|(source, target)| Link { source, target });
        let mut words = [TargetWord::default(); 5];
        assign_source_positions(&mut words, links.into_iter(), 10, 14);
        assert_eq!(words.map(|word| word.position), [12, 12, 10, 10, 14]);
    }
}
