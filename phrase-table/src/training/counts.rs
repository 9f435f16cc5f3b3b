//! The corpus-wide statistics that scoring needs: c(e) and the Good-Turing discounts.

use std::ops::Range;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use hashbrown::HashMap;
use polyseme_storage::Result;
use polyseme_util::Progress;

use super::discounts::{CountsOfCounts, Discounts};
use super::prefetch::prefetch_item;
use super::side::CorpusSide;
use super::traversal::{self, PhraseTraversal};

/// Marks a count that does not fit in a byte and is stored in a hash map.
const OVERFLOW_COUNT: u8 = u8::MAX;

pub struct TargetCounts<'a> {
    words: &'a [u32],
    max_len: usize,
    /// The count of the phrase at each position and length, which avoids a hash lookup.
    counts_by_span: Vec<AtomicU8>,
    overflow_counts: HashMap<&'a [u32], u32>,
    pub discounts: Discounts,
}

impl<'a> TargetCounts<'a> {
    pub fn size_in_bytes(target: &CorpusSide, max_len: usize) -> usize {
        target.words().len() * max_len
    }

    pub fn new(traversal: &PhraseTraversal<'a>, progress: Progress) -> Result<Self> {
        let (target, max_len, words) = (traversal.this, traversal.max_len, traversal.this.words());
        let counts_by_span =
            Vec::from_iter((0..Self::size_in_bytes(target, max_len)).map(|_| AtomicU8::new(0)));
        let (mut overflow_counts, mut counts_of_counts) =
            (HashMap::new(), CountsOfCounts::default());
        traversal.run(
            |phrases| {
                let (mut overflow_counts, mut counts_of_counts) =
                    (Vec::new(), CountsOfCounts::default());
                phrases.for_each(|phrase, occurrences| {
                    let count = u8::try_from(occurrences.len()).unwrap_or(OVERFLOW_COUNT);
                    let mut start = 0;
                    for occurrence in occurrences {
                        let sentence = target.sentences.range(occurrence.sentence as usize);
                        start = sentence.start + occurrence.start as usize;
                        counts_by_span[start * max_len + phrase.len() - 1].store(count, Relaxed);
                    }
                    if count == OVERFLOW_COUNT {
                        overflow_counts
                            .push((&words[start..][..phrase.len()], occurrences.len() as u32));
                    }
                    for pair in traversal::group_by_pair(occurrences) {
                        if let Some(pairs) = counts_of_counts.get_mut(pair.len()) {
                            *pairs += 1;
                        }
                    }
                });
                (overflow_counts, counts_of_counts)
            },
            |(task_overflow_counts, task_counts_of_counts)| {
                overflow_counts.extend(task_overflow_counts);
                counts_of_counts
                    .iter_mut()
                    .zip(task_counts_of_counts)
                    .for_each(|(total, increment)| *total += increment);
                Ok(())
            },
            progress,
        )?;
        let discounts = Discounts::estimate(&counts_of_counts);
        Ok(Self { words, max_len, counts_by_span, overflow_counts, discounts })
    }

    /// c(e) of an extracted phrase, given as a range of the concatenated target words.
    #[inline]
    pub fn count(&self, span: Range<usize>) -> u32 {
        match self.counts_by_span[span.start * self.max_len + span.len() - 1].load(Relaxed) {
            OVERFLOW_COUNT => self.overflow_counts[&self.words[span]],
            count => count.into(),
        }
    }

    #[inline]
    pub fn prefetch(&self, start: usize) {
        prefetch_item(&self.counts_by_span, start * self.max_len);
    }
}
