//! The default sense model: one multi-task network for all phrases. It predicts a span's
//! translation, each word's translation, fertility and insertions, and the reordering.

mod base_rates;
mod example_encoder;
mod inputs;
mod joint;
mod leave_one_out;
mod model;
mod occlusion;
mod proposals;
mod reordering;
mod scorer;
mod sentence_queries;
mod target_classes;
mod training;
mod word_predictions;
mod word_tasks;

pub use model::{FORMAT, NetworkModel};
pub use scorer::NetworkScorer;
