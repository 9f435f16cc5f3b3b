//! Collects the n-grams of an ARPA or KenLM model in increasing order, and computes follower masks.
//!
//! Queries require that the context and suffix of each n-gram are n-grams too. Pruning in SRILM and
//! IRSTLM can drop either, so missing ones are inserted with their backed-off probability.

use polyseme_storage::model_file::{ModelFile, ModelFileWriter};
use polyseme_storage::{Error, Result};
use polyseme_text::Vocab;
use polyseme_util::prefetch;
use rayon::prelude::*;

use crate::bucket::Weights;
use crate::index::{KeyIndex, LOOKAHEAD};
use crate::listing::RunEncoder;
use crate::tables::{Entry, TableBuilder};
use crate::{file_writer, key};

#[derive(Default)]
struct OrderTable {
    entries: Vec<Entry>,
    /// Built when the next order starts.
    index: KeyIndex,
}

/// N-grams of one order, last word first, with their probabilities and back-offs.
#[derive(Default)]
pub struct Ngrams {
    pub words: Vec<u32>,
    pub weights: Vec<Weights>,
}

/// [`Ngrams`] with their keys and listing, which any thread can compute without the model.
pub struct Batch {
    words: Vec<u32>,
    entries: Vec<Entry>,
    /// The keys of each n-gram's suffix and context.
    shorter_keys: Vec<[u64; 2]>,
    listing: Vec<u8>,
}

impl Batch {
    pub fn new(order: usize, Ngrams { words, weights }: Ngrams) -> Self {
        let mut run = RunEncoder::new(order);
        let mut entries = Vec::with_capacity(weights.len());
        let mut shorter_keys = Vec::with_capacity(weights.len());
        for (ngram, weights) in words.chunks_exact(order).zip(weights) {
            let suffix = key::hash_ngram(&ngram[..order - 1]);
            entries.push(Entry { key: key::extend(suffix, ngram[order - 1]), weights });
            shorter_keys.push([suffix, key::hash_ngram(&ngram[1..])]);
            run.push(ngram);
        }
        Self { words, entries, shorter_keys, listing: run.finish() }
    }
}

pub struct ModelConverter {
    orders: Vec<OrderTable>,
    writer: ModelFileWriter,
}

impl ModelConverter {
    pub fn new(unigrams: Vec<Weights>, writer: ModelFileWriter) -> Self {
        let entries = (0..).zip(unigrams).map(|(key, weights)| Entry { key, weights }).collect();
        Self { orders: vec![OrderTable { entries, index: KeyIndex::default() }], writer }
    }

    /// Starts the next higher order.
    pub fn start_order(&mut self) {
        let OrderTable { entries, index } =
            self.orders.last_mut().expect("`orders` starts with the unigrams");
        index.update(entries);
        self.orders.push(OrderTable::default());
    }

    /// The number of n-grams of the current order so far.
    pub fn count(&self) -> usize {
        self.orders[self.orders.len() - 1].entries.len()
    }

    pub fn add(&mut self, batch: Batch) -> Result<()> {
        let order = self.orders.len();
        if self.count() + batch.entries.len() > i32::MAX as usize {
            return Err(Error::Invalid(format!(
                "the number of {order}-grams exceeds the limit of 2^31 - 1"
            )));
        }
        let contexts = self.find_context_candidates(&batch.shorter_keys);
        for (ngram_index, ngram) in batch.words.chunks_exact(order).enumerate() {
            let shorter = &self.orders[order - 2].entries;
            if let Some(&Some(upcoming)) = contexts.get(ngram_index + LOOKAHEAD) {
                prefetch(&shorter[upcoming]);
            }
            let context = match contexts[ngram_index] {
                Some(candidate) if shorter[candidate].key == batch.shorter_keys[ngram_index][1] => {
                    candidate
                }
                _ => self
                    .find_or_insert(&ngram[..order - 1])
                    .and_then(|_| self.find_or_insert(&ngram[1..]))?,
            };
            self.add_follower(ngram, context);
        }
        self.orders[order - 1].entries.extend(batch.entries);
        self.writer.append(&batch.listing)
    }

    /// The probable index of each context, or `None` if the context or the suffix is missing.
    fn find_context_candidates(&self, shorter_keys: &[[u64; 2]]) -> Vec<Option<usize>> {
        let index = &self.orders[self.orders.len() - 2].index;
        let find = |(ngram_index, &[suffix, context]): (usize, &[u64; 2])| {
            let upcoming = shorter_keys.get(ngram_index + LOOKAHEAD);
            upcoming.into_iter().flatten().for_each(|&key| index.prefetch(key));
            index.find_candidates(suffix).next().and(index.find_candidates(context).next())
        };
        shorter_keys.iter().enumerate().map(find).collect()
    }

    /// Adds an n-gram's last word to its context's follower mask. Returns the context's back-off.
    #[inline]
    fn add_follower(&mut self, ngram: &[u32], context: usize) -> f32 {
        let weights = &mut self.orders[ngram.len() - 2].entries[context].weights;
        weights.follower_mask |= u32::from(key::get_follower_bit(ngram[0], ngram.len() - 1));
        weights.backoff
    }

    /// Returns the index of an n-gram of a completed order, inserting the n-gram if it is missing.
    fn find_or_insert(&mut self, ngram: &[u32]) -> Result<usize> {
        let (order, key) = (ngram.len(), key::hash_ngram(ngram));
        let OrderTable { entries, index } = &self.orders[order - 1];
        if let Some(position) =
            index.find_candidates(key).find(|&position| entries[position].key == key)
        {
            return Ok(position);
        }
        let (suffix, context) =
            (self.find_or_insert(&ngram[..order - 1])?, self.find_or_insert(&ngram[1..])?);
        let prob = self.orders[order - 2].entries[suffix].weights.prob;
        let weights =
            Weights { prob: prob + self.add_follower(ngram, context), ..Weights::default() };
        let mut run = RunEncoder::new(order);
        run.push(ngram);
        self.writer.append(&run.finish())?;
        let OrderTable { entries, index } = &mut self.orders[order - 1];
        entries.push(Entry { key, weights });
        index.update(entries);
        Ok(entries.len() - 1)
    }

    pub fn finish(self, vocab: &Vocab) -> Result<ModelFile> {
        let mut orders: Vec<_> = self.orders.into_iter().map(|order| order.entries).collect();
        let unigrams: Vec<_> = orders.remove(0).iter().map(|entry| entry.weights).collect();
        let tables = TableBuilder::for_conversion(&orders.iter().map(Vec::len).collect::<Vec<_>>());
        for (order, entries) in (2..).zip(orders) {
            entries.par_chunks(1 << 16).try_for_each(|entries| {
                tables
                    .fill(|table| entries.iter().try_for_each(|&entry| table.insert(order, entry)))
            })?;
        }
        file_writer::finish(self.writer, vocab, &unigrams, tables, &|_| ())
    }
}
