//! The measures of how well states separate senses.

mod indices;
mod pca;
mod svm;
mod validation;

pub use indices::{ClusterIndices, compute_indices};
pub use pca::{Projection, project_states};
pub use validation::{Accuracies, CrossValidation, FOLD_COUNT, Proportion};
