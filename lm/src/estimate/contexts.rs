//! Sorts records by context, and visits each context before the longer ones that end in it.

use polyseme_storage::Result;

use super::token_record::TokenRecord;
use super::vocabulary::{BEGIN_ID, MergedVocabulary};

/// A word that follows a context.
pub struct Follower {
    pub word: u32,
    /// The number of occurrences after the context.
    pub raw_count: u64,
    /// The number of distinct left extensions, or `raw_count` if the context is maximal.
    pub adjusted_count: u64,
    /// The probability in the back-off context. The visitor overwrites it with the probability in
    /// this context, which is passed on to the longer contexts.
    pub prob: f32,
    last_extension: u32,
}

/// Whether the context of `len` words of `record` cannot be extended to the left.
#[inline]
fn is_maximal(record: &TokenRecord, len: usize, order: usize) -> bool {
    len + 1 == order || (len > 0 && record.context[len - 1] == BEGIN_ID)
}

/// Sorts records whose first `shared_len` context words are equal.
pub fn sort(records: &mut [TokenRecord], shared_len: usize, order: usize) {
    if records.len() < 2 {
        return;
    }
    if is_maximal(&records[0], shared_len, order) {
        return records.sort_unstable_by_key(|record| record.word);
    }
    records.sort_unstable_by_key(|record| record.context[shared_len]);
    for records in
        records.chunk_by_mut(|left, right| left.context[shared_len] == right.context[shared_len])
    {
        sort(records, shared_len + 1, order);
    }
}

pub struct ContextWalker {
    order: usize,
    followers: Vec<Follower>,
    /// The index of each word in `followers`. Stale values are detected by comparing the word.
    follower_indices: Vec<u32>,
}

impl ContextWalker {
    pub fn new(order: usize, vocabulary: &MergedVocabulary) -> Self {
        Self {
            order,
            followers: Vec::new(),
            follower_indices: vec![0; vocabulary.frequencies.len()],
        }
    }

    /// Calls `visit` with each context longer than `shared_len` and its followers. `records` must
    /// be sorted and have their first `shared_len` context words in common.
    pub fn walk(
        &mut self,
        records: &mut [TokenRecord],
        shared_len: usize,
        visit: &mut impl FnMut(&[u32], &mut [Follower]) -> Result<()>,
    ) -> Result<()> {
        let len = shared_len + 1;
        for records in records
            .chunk_by_mut(|left, right| left.context[shared_len] == right.context[shared_len])
        {
            let is_maximal = is_maximal(&records[0], len, self.order);
            self.count_followers(records, (!is_maximal).then_some(len));
            visit(&records[0].context[..len], &mut self.followers)?;
            if !is_maximal {
                for record in records.iter_mut() {
                    record.lower_prob =
                        self.followers[self.follower_indices[record.word as usize] as usize].prob;
                }
                self.walk(records, len, visit)?;
            }
        }
        Ok(())
    }

    /// Counts the followers of one context. `extension` is the index of the next context word, or
    /// `None` if the context is maximal.
    #[inline]
    fn count_followers(&mut self, records: &[TokenRecord], extension: Option<usize>) {
        self.followers.clear();
        for (record_index, record) in records.iter().enumerate() {
            let last_extension =
                extension.map_or(record_index as u32, |index| record.context[index]);
            let follower_index = &mut self.follower_indices[record.word as usize];
            match self.followers.get_mut(*follower_index as usize) {
                Some(follower) if follower.word == record.word => {
                    follower.raw_count += 1;
                    follower.adjusted_count += u64::from(follower.last_extension != last_extension);
                    follower.last_extension = last_extension;
                }
                _ => {
                    *follower_index = self.followers.len() as u32;
                    let (word, prob) = (record.word, record.lower_prob);
                    self.followers.push(Follower {
                        word,
                        raw_count: 1,
                        adjusted_count: 1,
                        prob,
                        last_extension,
                    });
                }
            }
        }
    }
}
