//! Moses' and Pharaoh's configurations, command lines and output formats, on top of the engine.

mod error;
mod escaping;
mod export;
mod feature_parser;
mod features;
mod flags;
mod frontend;
mod import;
mod ini_writer;
mod input;
mod old_format;
mod output_files;
mod parameters;
mod printer;
mod search_config;
mod search_graph;
mod sense_export;
mod setup;
mod weights;

pub use error::{Error, Result};
pub use export::export;
pub use frontend::{Frontend, LineOutput};
pub use import::import;
pub use output_files::OutputFiles;
pub use parameters::Parameters;
pub use printer::format_n_best_list;
pub use sense_export::{DynamicTable, SenseExporter};
pub use setup::Setup;
