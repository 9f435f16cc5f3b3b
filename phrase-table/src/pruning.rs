//! Singleton pruning: which phrase pairs a large corpus can do without.

/// Source phrases up to this length keep their singletons. They translate rare words and terms,
/// which nothing shorter can replace.
const MAX_EXEMPT_SOURCE_LEN: usize = 3;

/// Whether a pair that was extracted `count` times is dropped.
#[inline]
pub fn is_prunable(source_len: usize, count: u32) -> bool {
    count < 2 && source_len > MAX_EXEMPT_SOURCE_LEN
}
