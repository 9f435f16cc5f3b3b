//! Visits each phrase of one side, in the order of word ids, with all pairs extracted for it.

use std::ops::Range;

use polyseme_storage::Result;
use polyseme_util::{Progress, map_in_order, mix};

use super::prefetch::{PREFETCH_BATCH_SIZE, prefetch_item, prefetch_row};
use super::side::CorpusSide;
use crate::extraction::for_each_consistent_span;

/// The number of positions per parallel task, unless one first word has more.
const TASK_POSITIONS: usize = 1 << 13;

/// Each pass scans the whole side, so bounding the passes keeps the time linear.
const MAX_PASSES: usize = 16;

/// The approximate number of positions whose sentences fit in a core's cache.
const CACHED_POSITIONS: usize = 256;

const SENTENCE_END: u32 = u32::MAX;

/// The start of a phrase in the corpus.
#[derive(Clone, Copy, Default)]
struct Position {
    /// The current sort key: the phrase's last word.
    word: u32,
    sentence: u32,
    start: u32,
}

/// One extraction of a phrase with an aligned phrase of the other side.
#[derive(Clone, Copy)]
pub struct Occurrence {
    /// The hash of the aligned phrase. Hashes are compared only within one phrase's occurrences,
    /// so the probability of any collision in a million sentences is about 1e-9.
    aligned_hash: u64,
    pub sentence: u32,
    pub start: u32,
    pub aligned_start: u32,
    pub aligned_len: u32,
}

/// Groups the occurrences of a phrase by their aligned phrase.
#[inline]
pub fn group_by_pair(occurrences: &[Occurrence]) -> impl Iterator<Item = &[Occurrence]> + Clone {
    occurrences.chunk_by(|a, b| a.aligned_hash == b.aligned_hash)
}

/// A deterministic hash, because it decides the order of tied candidates.
#[inline]
pub fn hash_ids(items: impl Iterator<Item = u32>) -> u64 {
    items.fold(0, |hash, item| mix(hash ^ u64::from(item), 0))
}

pub struct PhraseTraversal<'a> {
    pub this: &'a CorpusSide<'a>,
    pub other: &'a CorpusSide<'a>,
    pub max_len: usize,
    /// The memory budget in bytes for the positions of one pass.
    pub memory_budget: usize,
}

/// The phrases that start with a word in a range of ids.
pub struct PhraseRange<'a> {
    traversal: &'a PhraseTraversal<'a>,
    positions: &'a mut [Position],
}

impl PhraseTraversal<'_> {
    /// Runs `work` in parallel, and passes its results to `consume` in phrase order.
    pub fn run<Output: Send>(
        &self,
        work: impl Fn(PhraseRange) -> Output + Sync,
        mut consume: impl FnMut(Output) -> Result<()> + Send,
        progress: Progress,
    ) -> Result<()> {
        let mut frequencies = vec![0; self.this.vocabulary_len];
        self.this.words().iter().for_each(|&word| frequencies[word as usize] += 1);
        let total = self.this.words().len();
        let pass_positions =
            (self.memory_budget / size_of::<Position>()).max(total.div_ceil(MAX_PASSES));
        let mut completed_count = 0;
        for (words, _) in partition_by_size(&frequencies, pass_positions) {
            let mut positions = self.collect_positions(words.clone(), &frequencies);
            let mut remaining_positions = &mut positions[..];
            let tasks = partition_by_size(&frequencies[words], TASK_POSITIONS)
                .map_while(|(_, len)| remaining_positions.split_off_mut(..len));
            let work = |positions: &mut [Position]| {
                Ok((positions.len(), work(PhraseRange { traversal: self, positions })))
            };
            map_in_order(tasks, work, |(len, output)| {
                completed_count += len;
                progress(completed_count as f64 / total.max(1) as f64);
                consume(output)
            })?;
        }
        Ok(())
    }

    /// The positions of the word ids in `words`, sorted by id.
    fn collect_positions(&self, words: Range<usize>, frequencies: &[usize]) -> Vec<Position> {
        let mut len = 0;
        let mut next_offsets = Vec::from_iter(frequencies[words.clone()].iter().map(|frequency| {
            len += frequency;
            len - frequency
        }));
        let mut positions = vec![Position::default(); len];
        for (sentence, sentence_words) in (0..).zip(self.this.sentences.iter()) {
            for (start, &word) in (0..).zip(sentence_words) {
                if let Some(offset) =
                    next_offsets.get_mut((word as usize).wrapping_sub(words.start))
                {
                    positions[*offset] = Position { word, sentence, start };
                    *offset += 1;
                }
            }
        }
        positions
    }
}

/// Partitions `sizes` into ranges, with their sums. Only a single element may exceed `limit`.
fn partition_by_size(sizes: &[usize], limit: usize) -> impl Iterator<Item = (Range<usize>, usize)> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let (start, mut sum) = (end, *sizes.get(end)?);
        end += 1;
        while let Some(size) = sizes.get(end).filter(|&size| sum + size <= limit) {
            sum += size;
            end += 1;
        }
        Some((start..end, sum))
    })
}

impl<'a> PhraseRange<'a> {
    /// Visits each phrase that has occurrences. Those with equal aligned phrases are adjacent.
    pub fn for_each(self, visit: impl FnMut(&'a [u32], &[Occurrence])) {
        DepthFirstSearch { traversal: self.traversal, occurrences: Vec::new(), visit }
            .visit_extensions(self.positions, 1);
    }
}

struct DepthFirstSearch<'a, Visit> {
    traversal: &'a PhraseTraversal<'a>,
    occurrences: Vec<Occurrence>,
    visit: Visit,
}

impl<'a, Visit: FnMut(&'a [u32], &[Occurrence])> DepthFirstSearch<'a, Visit> {
    /// `positions` must share their first `len - 1` words, and be sorted by the next.
    fn visit_extensions(&mut self, positions: &mut [Position], len: usize) {
        let parent_len = positions.len();
        for group in positions.chunk_by_mut(|a, b| a.word == b.word) {
            if group[0].word == SENTENCE_END {
                continue;
            }
            self.occurrences.clear();
            // A small group is still in the cache from the visit of its shorter phrase.
            let is_uncached = len == 1 || group.len() > 1 && parent_len > CACHED_POSITIONS;
            for batch in group.chunks_mut(PREFETCH_BATCH_SIZE) {
                if is_uncached {
                    batch.iter().for_each(|position| self.prefetch(position));
                }
                batch.iter_mut().for_each(|position| self.extract(position, len));
            }
            if !self.occurrences.is_empty() {
                self.occurrences.sort_unstable_by_key(|occurrence| occurrence.aligned_hash);
                let sentence = &self.traversal.this.sentences[group[0].sentence as usize];
                (self.visit)(&sentence[group[0].start as usize..][..len], &self.occurrences);
            }
            if len < self.traversal.max_len {
                group.sort_unstable_by_key(|position| position.word);
                self.visit_extensions(group, len + 1);
            }
        }
    }

    #[inline]
    fn prefetch(&self, position: &Position) {
        let PhraseTraversal { this, other, max_len, .. } = *self.traversal;
        let start =
            this.sentences.range(position.sentence as usize).start + position.start as usize;
        for index in [start, start + max_len - 1] {
            prefetch_item(this.words(), index);
            prefetch_item(&this.aligned_ranges, index);
        }
        let other_sentence_range = other.sentences.range(position.sentence as usize);
        prefetch_row(&other.words()[other_sentence_range.clone()]);
        prefetch_row(&other.aligned_ranges[other_sentence_range]);
    }

    /// Adds the occurrences of the `len` words at `position`, and stores the next word there.
    #[inline]
    fn extract(&mut self, position: &mut Position, len: usize) {
        let PhraseTraversal { this, other, max_len, .. } = *self.traversal;
        let Position { sentence, start, .. } = *position;
        let span = start as usize..start as usize + len;
        let sentence_range = this.sentences.range(sentence as usize);
        let other_sentence_range = other.sentences.range(sentence as usize);
        position.word =
            this.words()[sentence_range.clone()].get(span.end).copied().unwrap_or(SENTENCE_END);
        let other_words = &other.words()[other_sentence_range.clone()];
        for_each_consistent_span(
            &this.aligned_ranges[sentence_range],
            &other.aligned_ranges[other_sentence_range],
            span,
            max_len,
            |aligned_span| {
                self.occurrences.push(Occurrence {
                    aligned_hash: hash_ids(other_words[aligned_span.clone()].iter().copied()),
                    sentence,
                    start,
                    aligned_start: aligned_span.start as u32,
                    aligned_len: aligned_span.len() as u32,
                });
            },
        );
    }
}
