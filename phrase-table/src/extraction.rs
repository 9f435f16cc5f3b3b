//! Extraction of the phrase pairs that are consistent with a word alignment.

use std::ops::Range;

use polyseme_text::Link;

/// The first and last position on the other side that a word is aligned to.
#[derive(Clone, Copy)]
pub struct AlignedRange {
    pub first: u16,
    pub last: u16,
}

impl AlignedRange {
    pub const UNALIGNED: Self = Self { first: u16::MAX, last: 0 };

    #[inline]
    pub fn is_unaligned(self) -> bool {
        self.first > self.last
    }

    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self { first: self.first.min(other.first), last: self.last.max(other.last) }
    }

    #[inline]
    fn from_span(words: &[Self]) -> Self {
        words.iter().copied().fold(Self::UNALIGNED, Self::union)
    }

    /// Extends the range of each word of a sentence pair to cover its `links`.
    pub fn extend_by_links(links: &[Link], source: &mut [Self], target: &mut [Self]) {
        let extend_range = |word: &mut Self, position| {
            *word = word.union(Self { first: position, last: position })
        };
        for link in links {
            extend_range(&mut source[usize::from(link.source)], link.target);
            extend_range(&mut target[usize::from(link.target)], link.source);
        }
    }
}

/// Visits each span of the `other` side that is consistent with `span` of `this` side. The rule is
/// symmetric, so either may be the source.
#[inline]
pub fn for_each_consistent_span(
    this: &[AlignedRange],
    other: &[AlignedRange],
    span: Range<usize>,
    max_len: usize,
    mut visit: impl FnMut(Range<usize>),
) {
    let aligned_range = AlignedRange::from_span(&this[span.clone()]);
    let minimal_span = usize::from(aligned_range.first)..usize::from(aligned_range.last) + 1;
    if aligned_range.is_unaligned() || minimal_span.len() > max_len {
        return;
    }
    let projected_range = AlignedRange::from_span(&other[minimal_span.clone()]);
    if usize::from(projected_range.first) < span.start
        || usize::from(projected_range.last) >= span.end
    {
        return;
    }
    let is_unaligned = |word: &&AlignedRange| word.is_unaligned();
    let max_extension = max_len - minimal_span.len();
    let left_unaligned_count = other[..minimal_span.start]
        .iter()
        .rev()
        .take(max_extension)
        .take_while(is_unaligned)
        .count();
    let right_unaligned_count =
        other[minimal_span.end..].iter().take(max_extension).take_while(is_unaligned).count();
    for left_extension in 0..left_unaligned_count + 1 {
        for right_extension in 0..right_unaligned_count.min(max_extension - left_extension) + 1 {
            visit(minimal_span.start - left_extension..minimal_span.end + right_extension);
        }
    }
}

/// Extracts phrase pairs as training does, reusing its buffers across sentence pairs.
#[derive(Default)]
pub struct Extractor {
    source: Vec<AlignedRange>,
    target: Vec<AlignedRange>,
}

impl Extractor {
    /// Visits each (source span, target span) that contains a link, has no link to a word outside,
    /// and has at most `max_len` words on each side. Source spans are ordered by start, then length.
    pub fn extract(
        &mut self,
        source_len: usize,
        target_len: usize,
        links: &[Link],
        max_len: usize,
        mut visit: impl FnMut(Range<usize>, Range<usize>),
    ) {
        for (side, len) in [(&mut self.source, source_len), (&mut self.target, target_len)] {
            side.clear();
            side.resize(len, AlignedRange::UNALIGNED);
        }
        AlignedRange::extend_by_links(links, &mut self.source, &mut self.target);
        for start in 0..source_len {
            for end in (start + 1..=source_len).take(max_len) {
                let visit = |target| visit(start..end, target);
                for_each_consistent_span(&self.source, &self.target, start..end, max_len, visit);
            }
        }
    }
}
