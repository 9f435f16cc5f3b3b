//! The results of a run as HTML, JSON, TSV, SVG and terminal text.

mod page;
mod plots;
mod points;
mod results;
mod tables;
mod writer;

pub use results::Results;
pub use writer::write_report;
