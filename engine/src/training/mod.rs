//! From a parallel corpus to a model directory, in stages from which an interrupted run resumes.

mod alignments;
mod corpus;
mod data;
mod default_weights;
mod fingerprint;
mod hold_out;
mod instances;
mod language_models;
mod memory;
mod options;
mod origins;
mod pipeline;
mod reading;
mod sense_model;
mod stages;
mod subword_stages;
mod word_list;

pub use instances::write_instances;
pub use memory::compute_default_budget;
pub use options::{Classifier, CorpusFiles, DEFAULT_MAX_LENGTH, Options};
pub use pipeline::{Summary, train};

pub use crate::monitor::Monitor;
