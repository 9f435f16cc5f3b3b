//! Renders scores and comparisons as tables and HTML pages.

mod comparison_page;
mod corpus_scores;
pub mod html;
mod phrases;
mod summary;
mod table;
mod terminal;

pub use comparison_page::{DisplayedRun, get_report_kind, render_report};
pub use corpus_scores::CorpusScores;
pub use table::TableFormat;
pub use terminal::{align_columns, escape_control_characters};
