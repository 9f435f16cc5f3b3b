//! Classes of target words, for a language model that generalises where the corpus is small.

mod clustering;
mod map;

pub(crate) use map::WordClassMap;
