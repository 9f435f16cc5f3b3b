//! Stack decoding. There is one stack per number of covered source words, built in four steps:
//! select expansions by estimated score, score them with the language models, recombine, prune.

pub(crate) mod beam_search;
mod bigram_scoring;
pub(crate) mod constraint_index;
pub(crate) mod context;
mod edges;
mod expansions;
mod future_cost;
pub(crate) mod graph;
mod history_scoring;
mod lm_cache;
mod lm_scoring;
pub(crate) mod order_scores;
pub(crate) mod pruning;
mod stack;
