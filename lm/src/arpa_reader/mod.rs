//! Reads the ARPA text format.

mod fields;
mod line;
mod reader;

pub use reader::read;
