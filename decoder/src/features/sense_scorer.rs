//! The extension point that scores translation options in their source context.

use polyseme_text::Sentence;

use crate::error::ScorerError;
use crate::features::option_source::ProposedOption;
use crate::features::sense_scores::{SenseFeature, SenseScores, Span};

/// Scores translations by their source context. Every score is a log-linear feature: it is
/// weighted, tuned, and counted in pruning and future costs like those of the phrase table.
pub trait SenseScorer: Send + Sync {
    /// The features that [`score`](Self::score) fills in.
    fn features(&self) -> Vec<SenseFeature>;

    /// Called once per sentence, on any thread, with every span that is in a phrase table, before
    /// the table limit applies. Scores start at 0 and must be finite.
    fn score(
        &self,
        sentence: &Sentence,
        spans: &[Span],
        scores: &mut SenseScores,
    ) -> Result<(), ScorerError>;

    /// Like [`score`](Self::score), for a scorer that also fills in [`SenseScores::proposal_mut`].
    /// `proposals` has one list per option source. This is what the decoder calls.
    fn score_with_proposals(
        &self,
        sentence: &Sentence,
        spans: &[Span],
        _proposals: &[Vec<ProposedOption>],
        scores: &mut SenseScores,
    ) -> Result<(), ScorerError> {
        self.score(sentence, spans, scores)
    }

    /// The context features with the largest effect on one candidate's score, largest first.
    fn explain(
        &self,
        _sentence: &Sentence,
        _span: &Span,
        _candidate: usize,
    ) -> Result<Vec<Evidence>, ScorerError> {
        Ok(Vec::new())
    }
}

/// A context feature, such as a neighbouring word, and its effect on a score.
#[derive(Clone, Debug, PartialEq)]
pub struct Evidence {
    pub description: String,
    pub effect: f32,
}
