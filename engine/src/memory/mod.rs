//! The translation memory: aligned sentence pairs, searched anew for each sentence.
//!
//! No phrase or n-gram counts are stored. [`adaptation`] samples the latest occurrences of a
//! sentence's phrases and extracts their translations, so adding a pair only appends to arrays.

mod adaptation;
mod aligner;
mod casing;
mod corpus_file;
mod extraction;
mod index;
mod lexicon;
mod pair_encoder;
mod pair_scores;
mod record;
mod sampling;
mod template;
mod weights;

pub(crate) use adaptation::{MemoryModels, adapt_sentence, get_recency_and_similarity};
pub(crate) use corpus_file::{CorpusMemory, write_corpus_memory};
pub(crate) use index::PairIndex;
pub(crate) use pair_encoder::PairEncoder;
pub use sampling::MemoryMatch;
pub(crate) use weights::{
    append_memory_weights, create_memory_features, has_memory_weights, remove_memory_weights,
};
