//! Tokenized corpora in memory: sentences, vocabularies and word alignments.

pub(crate) mod alignment;
pub(crate) mod filter_counts;
pub(crate) mod sentence;
pub(crate) mod tokenized;
pub(crate) mod vocab;
