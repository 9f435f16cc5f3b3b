//! KenLM's probing format: an array of unigrams and a hash table per higher order. It uses the same
//! keys as this crate, so entries are copied without rehashing.

use polyseme_storage::Result;
use polyseme_storage::model_file::{ModelFile, ModelFileWriter};
use rayon::prelude::*;

use super::input::{BinaryReader, read_u32};
use crate::bucket::Weights;
use crate::file_writer;
use crate::tables::{Entry, TableBuilder};

const KEY_BYTES: usize = 8;
/// The back-off value that marks an n-gram without followers.
const NO_FOLLOWERS: u32 = (-0.0f32).to_bits();

pub fn read(
    mut input: BinaryReader,
    counts: &[usize],
    multiplier: f32,
    has_rest_costs: bool,
    writer: ModelFileWriter,
) -> Result<ModelFile> {
    let table_bytes = |count: usize, entry_bytes: usize| {
        ((multiplier * count as f32) as usize).max(count + 1).saturating_mul(entry_bytes)
    };
    let weights_bytes = if has_rest_costs { 12 } else { 8 };
    let [version, word_count] = input.read_value::<[u32; 2]>()?;
    if version != 0 {
        return Err(input.create_unsupported_error());
    }
    input.read_bytes(table_bytes(counts[0], KEY_BYTES + 4))?;
    // KenLM reserves one extra unigram, in case the ARPA file lacked `<unk>`.
    let unigrams = input.read_bytes((counts[0] + 1) * weights_bytes)?.chunks_exact(weights_bytes);
    let mut slots = Vec::new();
    for (order, &count) in (2..).zip(&counts[1..]) {
        let entry_bytes = KEY_BYTES + if order == counts.len() { 4 } else { weights_bytes };
        slots.push((input.read_bytes(table_bytes(count, entry_bytes))?, entry_bytes));
    }
    let vocab = input.read_vocab(word_count as usize)?;

    let weights = |bytes: &[u8]| -> Result<Weights> {
        let backoff = if bytes.len() > 4 { read_u32(bytes, 1) } else { NO_FOLLOWERS };
        // The followers cannot be recovered from hashes, so all mask bits are set.
        let follower_mask = if backoff == NO_FOLLOWERS { 0 } else { u16::MAX.into() };
        Ok(Weights { follower_mask, ..input.decode_weights(read_u32(bytes, 0), backoff)? })
    };
    let unigrams = unigrams.take(vocab.len()).map(weights).collect::<Result<Vec<_>>>()?;
    // The header leaves out the n-grams that KenLM added to a pruned model.
    let count =
        |&(bytes, entry_bytes): &(&[u8], usize)| iterate_entries(bytes, entry_bytes).count();
    let tables = TableBuilder::for_conversion(&slots.par_iter().map(count).collect::<Vec<_>>());
    for (order, (bytes, entry_bytes)) in (2..).zip(slots) {
        bytes.par_chunks(entry_bytes << 16).try_for_each(|bytes| {
            tables.fill(|table| {
                iterate_entries(bytes, entry_bytes).try_for_each(|(key, bytes)| {
                    table.insert(order, Entry { key, weights: weights(bytes)? })
                })
            })
        })?;
    }
    file_writer::finish(writer, &vocab, &unigrams, tables, &|_| ())
}

/// The key and weight bytes of each occupied slot.
fn iterate_entries(slots: &[u8], entry_bytes: usize) -> impl Iterator<Item = (u64, &[u8])> {
    let slots = slots.chunks_exact(entry_bytes).map(|slot| slot.split_at(KEY_BYTES));
    slots.map(|(key, rest)| (bytemuck::pod_read_unaligned(key), rest)).filter(|&(key, _)| key != 0)
}
