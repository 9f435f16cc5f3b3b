//! The errors of scoring a sentence.

/// A scorer returns these boxed in a `ScorerError`, from which they can be downcast.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("the sense model was trained with another phrase table; train the model again")]
    TableMismatch,
    #[error(
        "selecting nouns and verbs needs part-of-speech tags; give the input as `word|TAG` or CoNLL-U"
    )]
    MissingTags,
    #[error(
        "the sense model predicts candidate {index} of a phrase that has {candidate_count}; train the model again"
    )]
    CandidateOutOfRange { index: u32, candidate_count: usize },
}
