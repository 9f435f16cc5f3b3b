//! One module per command, for its arguments and its printing, and the modules that they share.

pub mod align;
mod arguments;
mod catalog;
pub mod compare;
pub mod completions;
pub mod demo;
pub mod eval;
pub mod experiment;
pub mod explain;
pub mod export;
mod extra_corpora;
pub mod import;
pub mod lm;
pub mod moses;
#[cfg(feature = "probe")]
pub mod probe;
mod progress;
mod scoring;
pub mod sense;
pub mod serve;
mod source;
mod streaming;
mod system;
pub mod tokenize;
pub mod train;
pub mod translate;
pub mod tune;
pub mod update;

pub use arguments::start_threads;
use arguments::{create_count_parser, parse_memory_size};
