//! Batch scoring of whole sentences.

use polyseme_text::split_words;
use polyseme_util::Ragged;

use crate::model::LanguageModel;

/// The number of sentences scored round-robin, so that their cache misses overlap.
const LANE_COUNT: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ScoredWord {
    pub id: u32,
    pub log10_prob: f32,
}

impl LanguageModel {
    /// Scores tokenised lines. Each row has one item per word, and one for `</s>`.
    pub fn score_lines<'a>(&self, lines: impl IntoIterator<Item = &'a str>) -> Ragged<ScoredWord> {
        let ids = |line| split_words(line).map(|word| self.word_id(word)).chain([self.end_id()]);
        let sentences: Ragged<u32> = lines.into_iter().map(ids).collect();
        let ids = sentences.items();
        let mut probs = vec![0.0; ids.len()];
        let mut pending =
            (0..sentences.len()).map(|row| (sentences.range(row), self.begin_state()));
        let mut lanes: Vec<_> = pending.by_ref().take(LANE_COUNT).collect();
        while !lanes.is_empty() {
            lanes.iter().for_each(|(remaining, state)| self.prefetch(state, ids[remaining.start]));
            lanes.retain_mut(|lane| {
                let (remaining, state) = lane;
                (probs[remaining.start], *state) = self.score(state, ids[remaining.start]);
                remaining.start += 1;
                if remaining.start == remaining.end {
                    let Some(next) = pending.next() else { return false };
                    *lane = next;
                }
                true
            });
        }
        let scored = |index: usize| ScoredWord { id: ids[index], log10_prob: probs[index] };
        (0..sentences.len()).map(|row| sentences.range(row).map(scored)).collect()
    }
}
