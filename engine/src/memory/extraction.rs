//! Extracts the translations of one source phrase from its sampled occurrences.

use std::ops::Range;

use polyseme_phrase_table::for_each_consistent_span;
use polyseme_text::Link;

use super::index::{IndexedSentence, PairIndex, iter_links};
use super::sampling::{MAX_PHRASE_LENGTH, NearMatch, Sample};

/// The age, in updates, at which a pair's recency is one half.
const HALF_RECENCY_AGE: f32 = 30.0;
/// The count that the latest update adds to the 1 that every occurrence has.
const RECENCY_BONUS: f32 = 2.0;

/// The sampled occurrences of one phrase pair.
pub struct PairCounts<'a> {
    pub target: &'a [u32],
    /// The latest occurrence, and the start of its target phrase.
    pub sample: Sample,
    target_start: usize,
    pub count: f32,
    /// The count, with recent occurrences weighted more.
    pub weight: f32,
    /// The maxima over the occurrences. Only near matches have a similarity.
    pub recency: f32,
    pub similarity: f32,
    /// Backward and forward counts of monotone, swapped and discontinuous orientations.
    pub orientations: [[f32; 3]; 2],
}

/// 1 for the latest update, falling towards 0; 0 for the training corpus.
pub fn compute_recency(index: &PairIndex, pair: u32) -> f32 {
    let age = (index.pair_count() - 1 - pair as usize) as f32;
    let is_update = pair as usize >= index.corpus_pair_count;
    if is_update { 1.0 / (1.0 + age / HALF_RECENCY_AGE) } else { 0.0 }
}

/// Replaces `pairs` with the translations of `samples`, which are sorted, by descending weight.
pub fn count_pairs<'a>(
    index: &'a PairIndex,
    samples: &[Sample],
    near_matches: &[NearMatch],
    pairs: &mut Vec<PairCounts<'a>>,
) {
    pairs.clear();
    for &sample in samples.iter().rev() {
        let (pair, start) = (sample.occurrence.pair, sample.occurrence.start as usize);
        let ([source, target], recency) = (index.get_sentences(pair), compute_recency(index, pair));
        let near_match = near_matches.iter().find(|next| next.pair == pair);
        let similarity = near_match.map_or(0.0, |next| next.similarity);
        let span = start..start + sample.length as usize;
        let add_occurrence = |target_span: Range<usize>| {
            let words = &target.words[target_span.clone()];
            let counts = match pairs.iter().position(|counts| counts.target == words) {
                Some(index) => &mut pairs[index],
                None => pairs.push_mut(PairCounts {
                    target: words,
                    sample,
                    target_start: target_span.start,
                    count: 0.0,
                    weight: 0.0,
                    recency,
                    similarity,
                    orientations: [[0.0; 3]; 2],
                }),
            };
            counts.count += 1.0;
            counts.weight += 1.0 + RECENCY_BONUS * recency;
            counts.similarity = counts.similarity.max(similarity);
            let (before, after) = (span.start.wrapping_sub(1), span.end);
            let neighbors = [
                (target_span.start.wrapping_sub(1), [before, after]),
                (target_span.end, [after, before]),
            ];
            for (orientations, (position, edges)) in counts.orientations.iter_mut().zip(neighbors) {
                orientations[classify_orientation([source, target], position, edges)] += 1.0;
            }
        };
        let max_length = MAX_PHRASE_LENGTH;
        for_each_consistent_span(
            source.ranges,
            target.ranges,
            span.clone(),
            max_length,
            add_occurrence,
        );
    }
    pairs.sort_by(|left, right| right.weight.total_cmp(&left.weight));
}

/// Returns 0 (monotone) if the target word at `position` is linked to the source word at
/// `edges[0]`, 1 (swapped) for `edges[1]`, and otherwise 2. Sentence boundaries are linked.
fn classify_orientation(
    [source, target]: [IndexedSentence; 2],
    position: usize,
    edges: [usize; 2],
) -> usize {
    let Some(range) = target.ranges.get(position) else {
        return if edges[0] < source.words.len() { 2 } else { 0 };
    };
    let range = usize::from(range.first)..=usize::from(range.last);
    edges.iter().position(|edge| range.contains(edge)).unwrap_or(2)
}

impl PairCounts<'_> {
    /// The links of the latest occurrence, relative to the phrases.
    pub fn list_links(&self, index: &PairIndex) -> Vec<Link> {
        let Sample { occurrence, length, .. } = self.sample;
        let sentences = index.get_sentences(occurrence.pair);
        let list_word_links = |source: u32| {
            iter_links(sentences, (occurrence.start + source) as usize).map(move |position| Link {
                source: source as u16,
                target: (position - self.target_start) as u16,
            })
        };
        (0..length).flat_map(list_word_links).collect()
    }
}
