//! Upper bounds on inputs and on the search.

/// The maximum sentence length, in words.
pub const MAX_SENTENCE_WORDS: usize = 20_000;
/// The maximum size of an n-best list.
pub const MAX_N_BEST: usize = 100_000;
/// The maximum number of hypotheses per stack.
pub const MAX_BEAM: usize = 100_000;
/// The maximum size of one search's hypotheses and pending expansions, or of its n-best paths.
pub const MAX_SEARCH_BYTES: usize = 1 << 30;
/// The maximum distance from the first uncovered word to the end of a phrase, in words. It applies
/// even without a distortion limit.
pub const MAX_DISTORTION: usize = 127;
