//! The binary phrase table.
//!
//! Source phrases are sorted by word ids and split into small pages, each phrase with its
//! candidates. An `fst` maps the first phrase of each page to the page index. A phrase with many
//! candidates always starts a page, so frequent phrases are found in the `fst` alone, which is
//! about 1% of the table's size.

mod bytes;
mod compact;
mod format;
mod index;
mod page;
mod reader;
mod record;
mod writer;

pub(crate) use compact::ScoreEncoding;
pub use reader::{PhraseId, PhraseTable};
pub(crate) use record::{Codebook, RecordLayout};
pub(crate) use writer::{RecordBatch, RecordEncoder, TableWriter};
