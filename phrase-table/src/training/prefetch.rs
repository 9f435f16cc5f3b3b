//! Prefetches corpus data in batches.
//!
//! A phrase's occurrences are scattered over the corpus, and branch mispredictions serialize their
//! cache misses. Prefetching a batch first lets the misses overlap.

use polyseme_util::prefetch;

/// The number of occurrences prefetched together.
pub const PREFETCH_BATCH_SIZE: usize = 64;

/// `index` may be out of bounds.
#[inline]
pub fn prefetch_item<T>(items: &[T], index: usize) {
    prefetch(items.as_ptr().wrapping_add(index));
}

/// Prefetches all of a row that is about as long as a sentence.
#[inline]
pub fn prefetch_row<T>(row: &[T]) {
    for index in [0, row.len() / 3, 2 * row.len() / 3, row.len().wrapping_sub(1)] {
        prefetch_item(row, index);
    }
}
