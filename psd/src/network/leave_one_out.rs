//! Phrase pair counts without the training instance's own contribution.

use polyseme_phrase_table::{Candidate, Candidates};

pub struct RemainingCandidate<'a> {
    pub candidate: Candidate<'a>,
    pub count: u32,
    pub is_correct: bool,
}

/// Subtracts 1 from the count of each candidate whose index is in `correct`, and yields the
/// candidates that the table would still hold.
pub fn iter_remaining_candidates<'a>(
    candidates: &'a Candidates,
    correct: &'a [usize],
) -> impl Iterator<Item = RemainingCandidate<'a>> {
    candidates.iter().enumerate().filter_map(|(index, candidate)| {
        let is_correct = correct.contains(&index);
        let count = if is_correct {
            candidate.count_leaving_one_out()
        } else {
            candidate.count().unwrap_or(1)
        };
        (count > 0).then_some(RemainingCandidate { candidate, count, is_correct })
    })
}
