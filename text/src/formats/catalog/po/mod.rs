//! gettext's PO and POT files.

mod parser;
mod plural_rule;
mod reader;
mod writer;

pub(super) use parser::is_po;
pub(super) use reader::read_units;
pub(super) use writer::EntryLayout;
