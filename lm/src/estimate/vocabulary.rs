//! The merged vocabulary of all corpora, and their token records.

use std::cmp::Reverse;

use polyseme_storage::Result;
use polyseme_storage::external_sort::ExternalSorter;
use polyseme_text::{Corpus, Vocab};
use rayon::prelude::*;

use super::token_record::TokenRecord;
use crate::markers;
use crate::order::MAX_CONTEXT;

pub const BEGIN_ID: u32 = 1;
const END_ID: u32 = 2;
const MARKERS: [&str; 3] = [markers::UNKNOWN, markers::BEGIN, markers::END];

/// The partitions determine the order of the listing, so they depend only on the corpora.
const TARGET_PARTITION_COUNT: u64 = 512;
const MIN_PARTITION_RECORDS: u64 = 8192;

/// Assigns ids to the markers, then to the words in order of decreasing frequency.
pub struct MergedVocabulary<'a> {
    /// The words that pruning retains. Pruned words have the subsequent ids.
    pub vocab: Vocab,
    /// How often each id is predicted.
    pub frequencies: Vec<u64>,
    /// Each corpus, with the mapping from its word ids to merged ids.
    texts: Vec<(&'a Corpus, Vec<u32>)>,
    /// The partition of the records whose context ends in each id.
    partition_indices: Vec<u32>,
    /// The fraction of all records in each partition and those before it.
    cumulative_fractions: Vec<f64>,
}

impl<'a> MergedVocabulary<'a> {
    pub fn new(texts: &[&'a Corpus], prune_threshold: u64) -> Self {
        let mut merged = Vocab::default();
        let mut word_counts: Vec<u64> = Vec::new();
        let mut merge = |text: &Corpus| {
            let ids: Vec<u32> = text.vocab.iter().map(|word| merged.intern(word)).collect();
            word_counts.resize(merged.len(), 0);
            text.sentences
                .items()
                .iter()
                .for_each(|&id| word_counts[ids[id as usize] as usize] += 1);
            ids
        };
        let mut texts: Vec<_> = texts.iter().map(|&text| (text, merge(text))).collect();
        let mut ranked: Vec<usize> = (0..merged.len()).collect();
        ranked.sort_by_key(|&id| Reverse(word_counts[id]));

        let sentence_count = texts.iter().map(|(text, _)| text.len() as u64).sum();
        let mut frequencies = vec![0, 0, sentence_count];
        let mut vocab = Vocab::default();
        MARKERS.iter().for_each(|marker| _ = vocab.intern(marker));
        let mut ranked_ids = vec![0; merged.len()];
        for id in ranked {
            ranked_ids[id] = frequencies.len() as u32;
            frequencies.push(word_counts[id]);
            if word_counts[id] > prune_threshold {
                vocab.intern(merged.word(id as u32));
            }
        }
        for (_, ids) in &mut texts {
            ids.iter_mut().for_each(|id| *id = ranked_ids[*id as usize]);
        }
        let (partition_indices, cumulative_fractions) = assign_partitions(&frequencies);
        Self { vocab, frequencies, texts, partition_indices, cumulative_fractions }
    }

    pub fn partition_count(&self) -> usize {
        self.cumulative_fractions.len()
    }

    pub fn get_cumulative_fraction(&self, partition: usize) -> f64 {
        self.cumulative_fractions[partition]
    }

    /// Emits one record per token and one per `</s>`.
    pub fn distribute_records(&self, records: &ExternalSorter<TokenRecord>) -> Result<()> {
        self.texts.iter().try_for_each(|(text, ids)| {
            (0..text.len()).into_par_iter().chunks(1024).try_for_each(|sentences| {
                records.with_writer(|partition_writer| {
                    for sentence in sentences {
                        let mut context = [BEGIN_ID; MAX_CONTEXT];
                        let words = text.sentence(sentence).iter().map(|&id| ids[id as usize]);
                        for word in words.chain([END_ID]) {
                            let partition = self.partition_indices[context[0] as usize] as usize;
                            partition_writer
                                .push(partition, TokenRecord { context, word, lower_prob: 0.0 })?;
                            context =
                                std::array::from_fn(|i| if i == 0 { word } else { context[i - 1] });
                        }
                    }
                    Ok(())
                })
            })
        })
    }
}

/// Splits the ids into ranges of about equal total frequency.
fn assign_partitions(frequencies: &[u64]) -> (Vec<u32>, Vec<f64>) {
    let total: u64 = frequencies.iter().sum();
    let partition_size = (total / TARGET_PARTITION_COUNT).max(MIN_PARTITION_RECORDS);
    let (mut partition_indices, mut cumulative_fractions) = (Vec::new(), Vec::new());
    let (mut records, mut partition_start) = (0, 0);
    // The frequency of `</s>` substitutes for that of `<s>`, which is equal and has the preceding
    // id.
    for frequency in frequencies {
        partition_indices.push(cumulative_fractions.len() as u32);
        records += frequency;
        if records - partition_start >= partition_size {
            cumulative_fractions.push(records as f64 / total as f64);
            partition_start = records;
        }
    }
    cumulative_fractions.push(1.0);
    (partition_indices, cumulative_fractions)
}
