//! One occurrence of a phrase pair, with its internal alignment and reordering orientations.

use std::cmp::Reverse;
use std::ops::Range;

use polyseme_text::Link;
use smallvec::SmallVec;

use super::statistics::CorpusStatistics;
use super::traversal::{Occurrence, hash_ids};

/// In the order of their scores.
#[derive(Clone, Copy)]
pub enum Orientation {
    Monotone,
    Swap,
    Discontinuous,
}

impl Orientation {
    /// Classifies by whether the neighbouring target word is linked to the source word on the same
    /// side of the pair, and to that on the opposite side.
    #[inline]
    fn new(same_side: bool, opposite_side: bool) -> Self {
        match (same_side, opposite_side) {
            (true, false) => Self::Monotone,
            (false, true) => Self::Swap,
            _ => Self::Discontinuous,
        }
    }
}

pub struct Instance<'a> {
    /// The phrases' ranges in the concatenated words of their sides.
    pub source: Range<usize>,
    pub target: Range<usize>,
    /// Backward and forward: relative to the previous and the next phrase in the target sentence.
    pub orientations: [Orientation; 2],
    links: &'a [Link],
    origin: Link,
}

impl<'a> Instance<'a> {
    #[inline]
    pub fn new(corpus: &CorpusStatistics<'a>, occurrence: &Occurrence, source_len: usize) -> Self {
        let sentence = occurrence.sentence as usize;
        let (source_sentence, target_sentence) =
            (corpus.source.sentences.range(sentence), corpus.target.sentences.range(sentence));
        let source = occurrence.start as usize..occurrence.start as usize + source_len;
        let target = occurrence.aligned_start as usize
            ..(occurrence.aligned_start + occurrence.aligned_len) as usize;

        let sentence_links = &corpus.alignments[sentence];
        let (links_before, remaining_links) = sentence_links.split_at(
            sentence_links.partition_point(|link| usize::from(link.source) < source.start),
        );
        let (links, links_after) = remaining_links.split_at(
            remaining_links.iter().take_while(|link| usize::from(link.source) < source.end).count(),
        );
        let left = links_before
            .iter()
            .rev()
            .take_while(|link| usize::from(link.source) + 1 == source.start);
        let right = links_after.iter().take_while(|link| usize::from(link.source) == source.end);
        let update_corners = |(above, below): (bool, bool), link: &Link| {
            let position = usize::from(link.target);
            (above | (position + 1 == target.start), below | (position == target.end))
        };
        // The corners outside the sentence pair count as linked.
        let is_at_start = source.start == 0 && target.start == 0;
        let is_at_end = source.end == source_sentence.len() && target.end == target_sentence.len();
        let (left_above, left_below) = left.fold((is_at_start, false), update_corners);
        let (right_above, right_below) = right.fold((false, is_at_end), update_corners);
        Self {
            source: source_sentence.start + source.start..source_sentence.start + source.end,
            target: target_sentence.start + target.start..target_sentence.start + target.end,
            orientations: [
                Orientation::new(left_above, right_above),
                Orientation::new(right_below, left_below),
            ],
            links,
            origin: Link { source: source.start as u16, target: target.start as u16 },
        }
    }

    /// The links, with positions relative to the start of the phrases.
    #[inline]
    pub fn links(&self) -> impl Iterator<Item = Link> {
        let origin = self.origin;
        self.links.iter().map(move |link| Link {
            source: link.source - origin.source,
            target: link.target - origin.target,
        })
    }

    #[inline]
    pub fn hash_links(&self) -> u64 {
        hash_ids(self.links().map(bytemuck::cast))
    }

    /// The key by which Moses breaks ties between alignments: it compares as the list of each
    /// word's set of aligned positions. `split` maps a link to (word, aligned position).
    pub fn compute_tie_break_key(&self, split: fn(Link) -> (u16, u16)) -> impl Ord + use<> {
        let mut links = SmallVec::<[_; 16]>::from_iter(self.links().map(split));
        links.sort_unstable();
        SmallVec::<[_; 16]>::from_iter(
            links.into_iter().map(|(word, linked)| (Reverse(word), linked)),
        )
    }
}
