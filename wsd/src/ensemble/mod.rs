//! The classifier of Carpuat, Su and Wu (2004): per target, the mean of the sense distributions of
//! naive Bayes, maximum entropy, boosting and kernel PCA.

mod boosting;
mod classifier;
mod ensemble_set;
mod kernel_pca;
mod maxent;
mod naive_bayes;
mod packed;
#[cfg(test)]
mod tests;
mod training_set;

pub use classifier::{EnsembleHyperparameters, SenseDistribution};
pub use ensemble_set::{EnsembleSet, EnsembleSetWriter};
pub use training_set::TrainingInstance;
