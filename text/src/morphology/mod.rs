//! The parts of words, learned without supervision.

mod folding;
mod segmenter;

pub use folding::{WordShape, fold_spelling, have_same_script, split_name_suffix};
pub use segmenter::Segmenter;
