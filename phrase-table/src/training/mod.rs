//! Trains a phrase table on a word-aligned corpus.
//!
//! Extracted pairs are never stored. A traversal sorts the corpus positions by their suffixes, and
//! extracts the pairs of each phrase on reaching it. One traversal of the target side counts c(e).
//! One of the source side scores the pairs, and visits the phrases in the file's order.

mod counts;
mod discounts;
mod instance;
mod lexical;
mod options;
mod prefetch;
mod scoring;
mod side;
mod statistics;
mod trainer;
mod traversal;

pub(crate) use discounts::Discounts;
pub use options::{DEFAULT_MAX_PHRASE_LEN, MAX_TRAINED_PHRASE_LEN, PairFilter, TrainOptions};
pub use trainer::train;
