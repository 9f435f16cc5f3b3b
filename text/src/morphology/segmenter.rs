//! A unigram model of word pieces (Kudo 2018), trained by EM on word types.

use std::ops::Range;

use polyseme_util::Ragged;

use super::folding::is_mark;
use crate::corpus::vocab::Vocab;

/// In letters. Longer words stay whole, which bounds the size of their lattices.
const MAX_WORD_LENGTH: usize = 48;
const MAX_PIECE_LENGTH: usize = 14;
const ITERATIONS_PER_THRESHOLD: usize = 3;
/// The factor by which the pruning threshold rises, so that counts can move to the remaining pieces.
const THRESHOLD_GROWTH: f64 = 1.6;

/// A piece between two byte offsets of a word.
#[derive(Clone, Copy)]
struct Edge {
    start: u8,
    end: u8,
    piece: u32,
    is_letter: bool,
}

/// Segments a fixed list of words, ever more finely.
pub struct Segmenter {
    /// Each word's edges, ordered by start.
    lattices: Ragged<Edge>,
    /// By piece id; 0 for a pruned piece.
    probabilities: Vec<f64>,
    threshold: f64,
}

impl Segmenter {
    pub fn new<'a>(words: impl Iterator<Item = &'a str>) -> Self {
        let (mut pieces, mut lattices) = (Vocab::default(), Ragged::default());
        for word in words {
            let letters =
                word.char_indices().filter(|&(offset, letter)| offset == 0 || !is_mark(letter));
            let mut bounds = Vec::from_iter(letters.map(|(offset, _)| offset).chain([word.len()]));
            if bounds.len() > MAX_WORD_LENGTH || word.len() > u8::MAX.into() {
                bounds.clear();
            }
            let spans = (0..bounds.len()).flat_map(|first| {
                (first + 1..bounds.len().min(first + MAX_PIECE_LENGTH + 1))
                    .map(move |last| (first, last))
            });
            lattices.push(spans.map(|(first, last)| Edge {
                start: bounds[first] as u8,
                end: bounds[last] as u8,
                piece: pieces.intern(&word[bounds[first]..bounds[last]]),
                is_letter: last == first + 1,
            }));
        }
        let mut counts = vec![0.0; pieces.len()];
        lattices.items().iter().for_each(|edge: &Edge| counts[edge.piece as usize] += 1.0);
        let mut segmenter = Self { lattices, probabilities: Vec::new(), threshold: 0.1 };
        segmenter.update_probabilities(counts, 2.0);
        segmenter
    }

    /// Continues training until every piece but single letters is expected in at least `min_count`
    /// words. A higher `min_count` gives shorter pieces.
    pub fn prune(&mut self, min_count: f64) {
        while self.threshold < min_count {
            self.threshold = min_count.min(self.threshold * THRESHOLD_GROWTH);
            for _ in 0..ITERATIONS_PER_THRESHOLD {
                self.update_probabilities(self.compute_expected_counts(), self.threshold);
            }
        }
    }

    /// Returns the byte ranges of the likeliest pieces of the word at `index`; none if it is too long.
    pub fn segment(&self, index: usize) -> Vec<Range<usize>> {
        let edges = &self.lattices[index];
        let length = edges.last().map_or(0, |edge| usize::from(edge.end));
        let mut best = vec![(0.0, 0); length + 1];
        best[0].0 = 1.0;
        for edge in edges {
            let (start, end) = (usize::from(edge.start), usize::from(edge.end));
            let probability = best[start].0 * self.probabilities[edge.piece as usize];
            if probability > best[end].0 {
                best[end] = (probability, start);
            }
        }
        let (mut pieces, mut end) = (Vec::new(), length);
        while end > 0 {
            pieces.push(best[end].1..end);
            end = best[end].1;
        }
        pieces.reverse();
        pieces
    }

    /// The E step, by the forward-backward algorithm.
    fn compute_expected_counts(&self) -> Vec<f64> {
        let mut counts = vec![0.0; self.probabilities.len()];
        let (mut forward, mut backward) = (Vec::new(), Vec::new());
        for edges in self.lattices.iter() {
            let length = edges.last().map_or(0, |edge| usize::from(edge.end));
            for values in [&mut forward, &mut backward] {
                values.clear();
                values.resize(length + 1, 0.0);
            }
            (forward[0], backward[length]) = (1.0, 1.0);
            for edge in edges {
                forward[usize::from(edge.end)] +=
                    forward[usize::from(edge.start)] * self.probabilities[edge.piece as usize];
            }
            for edge in edges.iter().rev().filter(|_| forward[length] > 0.0) {
                let suffix =
                    self.probabilities[edge.piece as usize] * backward[usize::from(edge.end)];
                backward[usize::from(edge.start)] += suffix;
                counts[edge.piece as usize] +=
                    forward[usize::from(edge.start)] * suffix / forward[length];
            }
        }
        counts
    }

    /// The M step. It also removes the pieces whose count is below `min_count`.
    fn update_probabilities(&mut self, mut counts: Vec<f64>, min_count: f64) {
        for edge in self.lattices.items().iter().filter(|edge| edge.is_letter) {
            counts[edge.piece as usize] = counts[edge.piece as usize].max(min_count);
        }
        counts.iter_mut().filter(|count| **count < min_count).for_each(|count| *count = 0.0);
        let total: f64 = counts.iter().sum();
        self.lattices = (self.lattices.iter())
            .map(|edges| edges.iter().copied().filter(|edge| counts[edge.piece as usize] > 0.0))
            .collect();
        self.probabilities = counts.into_iter().map(|count| count / total).collect();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shared_affixes_and_stems_become_pieces() {
        let stems = ["bona", "hamba", "funda", "thanda", "dlala", "khuluma", "sebenza", "pheka"];
        let prefixes = ["ngi", "si", "ba", "wu", "zo", "ku"];
        let words = Vec::from_iter(
            stems.iter().flat_map(|stem| prefixes.map(|prefix| format!("{prefix}{stem}"))),
        );
        let mut segmenter = Segmenter::new(words.iter().map(String::as_str));
        segmenter.prune(3.0);
        for (index, word) in words.iter().enumerate() {
            let pieces =
                Vec::from_iter(segmenter.segment(index).into_iter().map(|range| &word[range]));
            assert_eq!(pieces, [prefixes[index % prefixes.len()], stems[index / prefixes.len()]]);
        }
    }
}
