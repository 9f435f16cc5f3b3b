//! Sense translation accuracy: whether a system's output contains a word of the correct sense.

mod accepted;
mod mucow;
mod score;
mod terms;

pub use accepted::AcceptedTranslations;
pub use mucow::Mucow;
pub use score::{GroupScore, Judgment, Outcome, OutcomeCounts, SystemScore};
