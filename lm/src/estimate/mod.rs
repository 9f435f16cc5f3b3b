//! Interpolated modified Kneser-Ney estimation (Chen and Goodman 1998), with the results of
//! KenLM's `lmplz`.
//!
//! Each token becomes a record, and the records are sorted by reversed context. One sort serves all
//! orders: the records of a context are contiguous, and nested in those of its back-off context.
//! The first pass over the contexts computes the discounts, and the second the probabilities.

mod contexts;
mod discounts;
mod estimator;
mod interpolate;
mod options;
mod statistics;
mod token_record;
mod vocabulary;

pub use estimator::{EstimatedModel, estimate};
pub use options::EstimationOptions;
