//! Limits on the n-gram order.

/// The maximum number of words in an n-gram.
pub const MAX_ORDER: usize = 7;
pub const MAX_CONTEXT: usize = MAX_ORDER - 1;
