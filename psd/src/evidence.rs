//! The order of a scorer's explanation.

use polyseme_decoder::Evidence;

/// Sorts by decreasing absolute effect, as `SenseScorer::explain` requires.
pub fn sort_evidence(evidence: &mut [Evidence]) {
    evidence.sort_by(|left, right| right.effect.abs().total_cmp(&left.effect.abs()));
}
