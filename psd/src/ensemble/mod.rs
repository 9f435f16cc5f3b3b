//! The system of Carpuat and Wu (2007): an ensemble of classifiers per source phrase.

mod model;
mod scorer;
mod training;

pub use model::{EnsembleModel, FORMAT};
pub use scorer::EnsembleScorer;
pub use training::EnsembleCorpus;
