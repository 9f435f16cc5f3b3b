//! Estimates how good a translation is, as its expected chrF from 0 to 1.
//!
//! A logistic model scores each phrase, and a sentence gets the weighted mean of its phrases.

mod agreement;
mod inputs;
mod model;

pub(crate) use inputs::{PhraseInputs, collect_inputs};
pub use model::Confidence;
pub(crate) use model::{ConfidenceModel, calibrate_confidence};
