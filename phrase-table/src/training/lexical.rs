//! Word translation probabilities, from the corpus's links.

use hashbrown::HashMap;
use polyseme_text::{Bitext, Corpus, Link};
use rayon::prelude::*;

use crate::extraction::AlignedRange;

/// One sentence's slices of a side under construction.
pub struct SentenceMut<'a> {
    pub words: &'a [u32],
    pub aligned_ranges: &'a mut [AlignedRange],
    pub weights: &'a mut [f32],
}

pub struct LexicalTable {
    /// How often a source word is linked to a target word.
    links: HashMap<(u32, u32), u32>,
    source: WordCounts,
    target: WordCounts,
}

/// An unlinked word counts as linked to the NULL word on the other side.
struct WordCounts {
    unaligned_counts: Vec<u32>,
    unaligned_total: u64,
    /// Each word's links, including those to NULL.
    links: Vec<u32>,
}

/// For each word of a source and of a target sentence: the sum and count of its probabilities.
pub type ProbabilitySums = [Vec<(f64, u32)>; 2];

/// Rounds to seven decimals as Moses does, but never to zero.
fn compute_probability(count: u32, total: u64) -> f64 {
    (f64::from(count) / total as f64 * 1e7).round_ties_even().max(1.0) / 1e7
}

impl LexicalTable {
    pub fn count(bitext: &Bitext) -> Self {
        let (links, (source, target)) = rayon::join(
            || count_links(bitext),
            || {
                let source = WordCounts::new(&bitext.source, bitext, |link| link.source);
                (source, WordCounts::new(&bitext.target, bitext, |link| link.target))
            },
        );
        Self { links, source, target }
    }

    /// Sets each word's weight to the mean of p(word | aligned word) over its links.
    pub fn compute_weights(
        &self,
        links: &[Link],
        source: &mut SentenceMut,
        target: &mut SentenceMut,
        sums: &mut ProbabilitySums,
    ) {
        for (sums, len) in sums.iter_mut().zip([source.words.len(), target.words.len()]) {
            sums.clear();
            sums.resize(len, (0.0, 0));
        }
        let add = |sum: &mut (f64, u32), term| *sum = (sum.0 + term, sum.1 + 1);
        for link in links {
            let (source_index, target_index) = (usize::from(link.source), usize::from(link.target));
            let (source_word, target_word) =
                (source.words[source_index], target.words[target_index]);
            let count = self.links[&(source_word, target_word)];
            add(
                &mut sums[0][source_index],
                compute_probability(count, self.target.links[target_word as usize].into()),
            );
            add(
                &mut sums[1][target_index],
                compute_probability(count, self.source.links[source_word as usize].into()),
            );
        }
        self.source.write_mean_weights(&sums[0], source);
        self.target.write_mean_weights(&sums[1], target);
    }
}

fn count_links(bitext: &Bitext) -> HashMap<(u32, u32), u32> {
    let len = bitext.alignments.len();
    let sentences = (0..len).into_par_iter().with_min_len(len / rayon::current_num_threads());
    let partial_tables = sentences.fold(HashMap::new, |mut counts, index| {
        let (source, target) = (bitext.source.sentence(index), bitext.target.sentence(index));
        for link in &bitext.alignments[index] {
            let words = (source[usize::from(link.source)], target[usize::from(link.target)]);
            *counts.entry(words).or_default() += 1;
        }
        counts
    });
    let merged = partial_tables.reduce_with(|mut merged_counts, partial_counts| {
        partial_counts
            .into_iter()
            .for_each(|(words, count)| *merged_counts.entry(words).or_default() += count);
        merged_counts
    });
    merged.unwrap_or_default()
}

impl WordCounts {
    fn new(corpus: &Corpus, bitext: &Bitext, position: impl Fn(&Link) -> u16) -> Self {
        let (mut unaligned_counts, mut links) =
            (vec![0; corpus.vocab.len()], vec![0; corpus.vocab.len()]);
        let mut link_counts = Vec::new();
        for (words, sentence_links) in corpus.sentences.iter().zip(bitext.alignments.iter()) {
            link_counts.clear();
            link_counts.resize(words.len(), 0);
            sentence_links.iter().for_each(|link| link_counts[usize::from(position(link))] += 1);
            for (&word, &count) in words.iter().zip(&link_counts) {
                unaligned_counts[word as usize] += u32::from(count == 0);
                links[word as usize] += u32::max(count, 1);
            }
        }
        Self {
            unaligned_total: unaligned_counts.iter().copied().map(u64::from).sum(),
            unaligned_counts,
            links,
        }
    }

    fn write_mean_weights(&self, sums: &[(f64, u32)], sentence: &mut SentenceMut) {
        for ((weight, &word), &(sum, count)) in
            sentence.weights.iter_mut().zip(sentence.words).zip(sums)
        {
            *weight = match count {
                0 => {
                    compute_probability(self.unaligned_counts[word as usize], self.unaligned_total)
                }
                _ => sum / f64::from(count),
            } as f32;
        }
    }
}
