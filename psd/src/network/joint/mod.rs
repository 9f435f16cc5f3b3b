//! The joint model: two further heads, which read the preceding target words as well as the source.
//! One predicts the next target word's source position, and the other that word.
//!
//! Each learns the log ratio of the probability in context to a prior, by noise-contrastive
//! estimation. That makes its scores self-normalized, so the search needs no softmax.

mod affiliations;
mod encoder;
mod scorer;

pub use encoder::{JOINT_TASK_COUNT, JointEncoder, TargetVocabulary};
pub use scorer::{JOINT_HEADS, JointScorer, list_joint_features};
