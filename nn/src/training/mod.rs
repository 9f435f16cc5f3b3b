//! Training and calibration. The result does not depend on the number of threads.

mod adagrad;
mod adam;
mod calibration;
mod dataset;
mod optimizer;
#[cfg(test)]
mod tests;
mod trainer;

pub use dataset::TrainingDataset;
pub use trainer::{MIN_SENTENCE_COUNT, TrainingSchedule, train};
