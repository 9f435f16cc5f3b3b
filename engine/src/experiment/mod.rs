//! The experiment of Carpuat and Wu (2007): tunes each system several times on one set, and tests
//! every run on others.

mod counts;
mod results;
mod runner;
mod tags;

pub use counts::TargetCounts;
pub use results::{REPORT_FILE, RenderedResults, Results};
pub use runner::{DEFAULT_RUN_COUNT, Experiment, select_systems};
