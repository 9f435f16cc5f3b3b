//! Delimited tables with one pair per record: TSV, `|||` and CSV.

mod columns;
mod header;
mod reader;
mod records;

pub(super) use reader::read_table;
