//! Collects and scores a sentence's translation options before the search.

mod adapted;
pub(crate) mod cache;
pub(crate) mod context;
pub(crate) mod history;
pub(crate) mod lookup;
pub(crate) mod prepared;
pub(crate) mod table;
mod word_id_map;
