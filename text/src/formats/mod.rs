//! Readers of corpus, catalog and glossary file formats.

pub mod catalog;
pub mod lexical_sample;
pub(crate) mod pairs;
mod source_file;
mod xml;
