//! Translation memories in TMX.

mod parser;
mod variants;

pub(super) use parser::{is_tmx, read_tmx};
