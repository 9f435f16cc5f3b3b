//! Layers with hand-written forward and backward passes.

pub mod dense;
pub mod dropout;
pub mod embedding;
pub mod lstm;
