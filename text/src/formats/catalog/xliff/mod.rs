//! XLIFF 1.2 and 2.0.

mod inline;
mod reader;
mod tags;
mod writer;

pub(super) use reader::read_units;
pub(super) use writer::XliffLayout;
