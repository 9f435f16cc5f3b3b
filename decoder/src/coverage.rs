//! The coverage vector: the source words that a hypothesis has translated.

use std::ops::Range;

use polyseme_util::mix;

/// The first uncovered position and a 128-bit window from there, so that the size is independent
/// of the sentence length.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C, packed(4))]
pub(crate) struct Coverage {
    first_gap: u32,
    /// Bit `i` is word `first_gap + i`, so bit 0 is clear.
    window: u128,
}

impl Coverage {
    #[inline]
    pub fn first_gap(self) -> usize {
        self.first_gap as usize
    }

    /// The position after the last covered word.
    #[inline]
    pub fn covered_end(self) -> usize {
        self.first_gap() + (u128::BITS - self.window.leading_zeros()) as usize
    }

    #[inline]
    pub fn covers(self, word: usize) -> bool {
        word < self.first_gap() || self.shift_window(word) & 1 == 1
    }

    /// Whether there is an uncovered word directly before `word`.
    #[inline]
    pub fn has_gap_before(self, word: usize) -> bool {
        word > 0 && !self.covers(word - 1)
    }

    pub fn count_covered(self, span: &Range<usize>) -> usize {
        span.clone().filter(|&word| self.covers(word)).count()
    }

    /// The word pairs that translating `span` next inverts: each uncovered position before `span`
    /// with each position in it.
    #[inline]
    pub fn iter_inversions(self, span: &Range<usize>) -> impl Iterator<Item = (usize, usize)> {
        let skipped = (self.first_gap()..span.start).filter(move |&word| !self.covers(word));
        skipped.flat_map(|left| span.clone().map(move |right| (left, right)))
    }

    /// The window, shifted so that bit 0 is `word`.
    #[inline]
    fn shift_window(self, word: usize) -> u128 {
        self.window.unbounded_shr((word - self.first_gap()) as u32)
    }

    /// Adds an uncovered span that ends within 127 words of the first gap.
    #[inline]
    pub fn with_span(self, span: &Range<usize>) -> Self {
        let window = self.window | ((1 << span.len()) - 1) << (span.start - self.first_gap());
        let shift = window.trailing_ones();
        Self { first_gap: self.first_gap + shift, window: window.unbounded_shr(shift) }
    }

    /// The maximal runs of uncovered words, from left to right.
    #[inline]
    pub fn iter_gaps(self, sentence_length: usize) -> impl Iterator<Item = Range<usize>> {
        let (mut start, mut window) = (self.first_gap(), self.window);
        std::iter::from_fn(move || {
            if start >= sentence_length {
                return None;
            }
            if window == 0 {
                return Some(std::mem::replace(&mut start, sentence_length)..sentence_length);
            }
            let gap_length = window.trailing_zeros();
            let covered_length = (window >> gap_length).trailing_ones();
            let gap = start..start + gap_length as usize;
            start = gap.end + covered_length as usize;
            window = window.unbounded_shr(gap_length + covered_length);
            Some(gap)
        })
    }

    #[inline]
    pub fn compute_hash(self) -> u64 {
        mix(mix(self.first_gap.into(), (self.window >> 64) as u64), self.window as u64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn covering_the_first_gap_shifts_the_window() {
        let coverage = Coverage::default().with_span(&(2..4)).with_span(&(120..127));
        assert_eq!(coverage.iter_gaps(300).collect::<Vec<_>>(), [0..2, 4..120, 127..300]);
        let coverage = coverage.with_span(&(0..2)).with_span(&(4..120));
        assert_eq!((coverage.first_gap(), coverage.covered_end()), (127, 127));
        assert_eq!(coverage.iter_gaps(127).count(), 0);
    }
}
