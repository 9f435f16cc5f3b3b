//! Sentence pairs that a model learns after training.
//!
//! The log holds their text and is all that must be durable. The cache holds their words and links
//! for one model, and is rebuilt from the log wherever it is missing or stale.

mod cache;
mod corpus;
mod log;
mod store;

pub use corpus::{UpdateSummary, update_from_corpus};
pub(crate) use store::realign_updates;
pub use store::{Update, UpdateStore};
