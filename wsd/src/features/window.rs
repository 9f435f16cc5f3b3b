//! Context windows.

use std::ops::Range;

/// Extends `span` by up to `margin` positions on each side, within `0..sentence_length`.
pub fn expand_span(span: &Range<usize>, margin: usize, sentence_length: usize) -> Range<usize> {
    span.start.saturating_sub(margin)..sentence_length.min(span.end + margin)
}
