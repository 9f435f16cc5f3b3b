//! The errors of training and evaluating on lexical samples.

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Storage(#[from] polyseme_storage::Error),
    #[error("every example is labelled `unclear`")]
    AllUnclear,
    #[error("the network needs at least {min_count} examples to train on, found {example_count}")]
    TooFewExamples { example_count: usize, min_count: usize },
    #[error(
        "cannot split {example_count} examples into {fold_count} folds; \
         expected at least 2 folds and at least one example per fold"
    )]
    InvalidFoldCount { fold_count: usize, example_count: usize },
}
