//! The decoder's errors, and the checks of resource limits that raise them.

use std::time::Instant;

use crate::limits::{MAX_BEAM, MAX_N_BEST, MAX_SEARCH_BYTES, MAX_SENTENCE_WORDS};

/// The error of a sense scorer, option source or rescorer.
pub type ScorerError = Box<dyn std::error::Error + Send + Sync>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    File(#[from] polyseme_storage::Error),
    #[error("the sense scorer failed: {0}")]
    Scorer(ScorerError),
    #[error("the option source failed: {0}")]
    OptionSource(ScorerError),
    #[error("the rescorer failed: {0}")]
    Rescorer(ScorerError),
    #[error("the search exceeded its deadline")]
    DeadlineExceeded,
    #[error(
        "the search needs more than {} MiB; reduce the beam, the n-best size or the sentence length",
        MAX_SEARCH_BYTES >> 20
    )]
    SearchMemoryExceeded,
    #[error(
        "the sentence has {0} words and the limit is {MAX_SENTENCE_WORDS}; put each sentence on its own line"
    )]
    SentenceTooLong(usize),
    #[error("the n-best size must be from 1 to {MAX_N_BEST}, not {0}")]
    NBestSize(usize),
    #[error("the beam must be from 1 to {MAX_BEAM}, not {0}")]
    BeamSize(usize),
    /// The models, weights or markup are inconsistent with each other.
    #[error("{0}")]
    Mismatch(String),
    #[error(
        "hypothesis score is not finite (f32 overflow); check LM probabilities and scorer outputs"
    )]
    Overflow,
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

pub(crate) fn check_deadline(deadline: Option<Instant>) -> Result<()> {
    let is_exceeded = deadline.is_some_and(|deadline| Instant::now() >= deadline);
    if is_exceeded { Err(Error::DeadlineExceeded) } else { Ok(()) }
}

/// Fails if `used_bytes` exceeds [`MAX_SEARCH_BYTES`], and otherwise returns the remaining bytes.
///
/// Callers count lengths, not capacities, so that the outcome is independent of previous sentences.
#[inline]
pub(crate) fn check_search_memory(used_bytes: usize) -> Result<usize> {
    if used_bytes > MAX_SEARCH_BYTES {
        return Err(Error::SearchMemoryExceeded);
    }
    Ok(MAX_SEARCH_BYTES - used_bytes)
}
