//! Training and evaluation on lexical samples: sentences with one sense-labelled target word.

mod classifier;
mod error;
mod evaluation;
mod inventory;
mod network;
mod sample;

pub use classifier::{ClassifierKind, LexicalSampleClassifier, SensePrediction};
pub use error::Error;
pub use evaluation::{Accuracy, CrossValidation, Evaluation, cross_validate, evaluate};
pub use sample::LexicalSample;
