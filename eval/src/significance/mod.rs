//! Confidence intervals and p-values for the scores of several systems.

mod bootstrap;
mod comparison;

pub(crate) use comparison::ScoredSystem;
pub use comparison::{Comparison, ComparisonSettings};
