//! The labels of the two reordering tasks: jumps between phrases, and inversions of word pairs.

use polyseme_text::Link;

use crate::instances::{EncodedPair, PhrasePair};

/// Reordering is predicted for source words at most this far apart.
pub const MAX_DISTANCE: usize = 8;

/// A move from a source phrase that ends just before position `from` to one that starts at `to`,
/// as in `SenseScores::jump`. It is monotone if `to == from`.
#[derive(Clone, Copy)]
pub struct Jump {
    pub from: usize,
    pub to: usize,
}

impl Jump {
    pub const TYPE_COUNT: usize = 3 * MAX_DISTANCE + 1;

    /// All jumps within [`MAX_DISTANCE`] of the previous phrase's last word.
    pub fn iter_all(sentence_length: usize) -> impl Iterator<Item = Self> {
        (0..=sentence_length).flat_map(move |from| {
            let window = Self::get_window(from, sentence_length);
            window.filter(move |to| to + 1 != from).map(move |to| Self { from, to })
        })
    }

    fn get_window(from: usize, sentence_length: usize) -> std::ops::Range<usize> {
        from.saturating_sub(MAX_DISTANCE + 1)..sentence_length.min(from + MAX_DISTANCE)
    }

    /// Encodes the signed distance, and whether this is the jump to the sentence's first phrase.
    pub fn get_type_index(self) -> usize {
        if self.from == 0 {
            2 * MAX_DISTANCE + 1 + self.to
        } else {
            self.to + MAX_DISTANCE + 1 - self.from
        }
    }

    /// The positions `(from - 1, to)`, if the jump goes forward from a word.
    pub fn get_word_pair(self) -> Option<(usize, usize)> {
        (1..=self.to).contains(&self.from).then(|| (self.from - 1, self.to))
    }
}

/// Sets `means[source]` to the mean target position of that word's links, or to `None` if it is
/// unaligned. Links with the same source must be adjacent.
pub fn compute_mean_target_positions(links: &[Link], means: &mut [Option<f32>]) {
    means.fill(None);
    let mut count = 0.0;
    for link in links {
        let mean = &mut means[usize::from(link.source)];
        count = if mean.is_some() { count + 1.0 } else { 1.0 };
        let mean = mean.get_or_insert(0.0);
        *mean += (f32::from(link.target) - *mean) / count;
    }
}

/// The reordering observed in one sentence pair.
pub struct ReorderingLabels {
    mean_target_positions: Vec<Option<f32>>,
    /// By `from`, whether any two extracted phrase pairs are adjacent in the target, and a mask of
    /// the jumps between them, by type index.
    observed_jumps: Vec<Option<u32>>,
}

impl ReorderingLabels {
    pub fn from_pair(pair: &EncodedPair, phrase_pairs: &[PhrasePair]) -> Self {
        let source_length = pair.source.len();
        // Indexed by the target position at which the phrase pair starts.
        let mut source_starts = vec![Vec::new(); pair.target.len() + 1];
        for (source, target) in phrase_pairs {
            let starts = &mut source_starts[target.start];
            // Phrase pairs are sorted by source start, so duplicates are adjacent.
            starts.extend(Some(source.start).filter(|start| starts.last() != Some(start)));
        }
        let mut observed_jumps = vec![None; source_length + 1];
        let sentence_start = (0..0, 0..0);
        for (source, target) in phrase_pairs.iter().chain([&sentence_start]) {
            for &to in source_starts[target.end].iter().filter(|start| !source.contains(start)) {
                let (mask, from) = (observed_jumps[source.end].get_or_insert(0), source.end);
                if Jump::get_window(from, source_length).contains(&to) {
                    *mask |= 1 << Jump { from, to }.get_type_index();
                }
            }
        }
        let mut mean_target_positions = vec![None; source_length];
        compute_mean_target_positions(pair.links, &mut mean_target_positions);
        Self { mean_target_positions, observed_jumps }
    }

    /// Whether `jump` was observed. `None` if no jump from `jump.from` was.
    pub fn get_jump_label(&self, jump: Jump) -> Option<bool> {
        self.observed_jumps[jump.from].map(|mask| mask >> jump.get_type_index() & 1 == 1)
    }

    /// Whether the right word of the jump's word pair is translated before the left. `None` if there
    /// is no such pair, a word is unaligned, or their mean target positions are equal.
    pub fn get_inversion_label(&self, jump: Jump) -> Option<bool> {
        let (left, right) = jump.get_word_pair()?;
        let (left_mean, right_mean) =
            self.mean_target_positions[left].zip(self.mean_target_positions[right])?;
        (left_mean != right_mean).then_some(right_mean < left_mean)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn swap_is_labelled_for_single_words_and_for_the_enclosing_phrase() {
        // le chat noir -> the black cat
        let links = [(0, 0), (1, 2), (2, 1)].map(|(source, target)| Link { source, target });
        let phrase_pairs = [(0..1, 0..1), (0..3, 0..3), (1..2, 2..3), (1..3, 1..3), (2..3, 1..2)];
        let pair = EncodedPair { source: vec![None; 3], target: vec![None; 3], links: &links };
        let labels = ReorderingLabels::from_pair(&pair, &phrase_pairs);
        let observed_jumps: Vec<_> = Jump::iter_all(3)
            .filter(|&jump| labels.get_jump_label(jump) == Some(true))
            .map(|jump| (jump.from, jump.to))
            .collect();
        assert_eq!(observed_jumps, [(0, 0), (1, 1), (1, 2), (3, 1)]);
        let inversions = [1, 2].map(|to| labels.get_inversion_label(Jump { from: to, to }));
        assert_eq!(inversions, [Some(false), Some(true)]);
    }
}
