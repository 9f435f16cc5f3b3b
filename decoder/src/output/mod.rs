//! Extracts translations, n-best lists and lattices from the search graph, and rescores lists.

pub(crate) mod derivation;
pub(crate) mod n_best;
pub(crate) mod rescoring;
