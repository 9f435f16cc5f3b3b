//! Converts KenLM's binary files, format version 5: probing tables, and tries with or without
//! quantisation and compressed pointers.
//!
//! A file is a header, a table of word hashes that we skip, the n-grams, and the words in the order
//! of their ids. It has no checksum, so every size and pointer is checked before use.

mod input;
mod probing;
mod reader;
mod trie;

pub use reader::{is_kenlm_file, read};
