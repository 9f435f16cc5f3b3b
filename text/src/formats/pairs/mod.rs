//! Parallel corpora: two line-parallel files, a delimited table, TMX, TBX or a catalog.

mod catalog;
mod error;
mod options;
mod parallel_text;
mod reader;
mod table;
mod tbx;
mod tmx;

pub use error::CorpusError;
pub use options::PairOptions;
pub use parallel_text::Pairs;
