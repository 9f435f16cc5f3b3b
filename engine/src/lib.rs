//! Models, translators, training, tuning and experiments: the logic under every front end.

pub mod catalog;
mod confidence;
mod cross_table_scorer;
mod dataset;
mod document;
mod error;
pub mod experiment;
mod glossary;
pub mod input;
mod language_coverage;
mod memory;
pub mod model;
mod monitor;
pub mod preprocessing;
mod process_scorer;
mod sense;
mod subwords;
pub mod training;
pub mod translator;
pub mod tuning;
pub mod updates;

pub use cross_table_scorer::CrossTableScorer;
pub use dataset::Dataset;
pub use document::Document;
pub use error::{Error, Result};
pub use glossary::Glossary;
pub use language_coverage::measure_language_coverage;
pub use model::Model;
pub use process_scorer::{CallbackScorer, NamedProcessError, ProcessError, ProcessScorer};
pub use translator::Translator;
mod word_classes;
