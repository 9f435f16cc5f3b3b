//! KenLM's trie format. Each order is an array of bit-packed records: the n-gram's first word, its
//! weights, and the offset of its left extensions in the next order.

use std::ops::Range;

use polyseme_storage::Result;
use polyseme_storage::model_file::{ModelFile, ModelFileWriter};
use rayon::prelude::*;

use super::input::{BinaryReader, read_u32};
use crate::converter::{Batch, ModelConverter, Ngrams};

const UNIGRAM_BYTES: usize = 16;
const QUANTIZER_VERSION: u8 = 2;
const MAX_QUANTIZED_BITS: u8 = 25;
const BATCH_SIZE: usize = 1 << 13;

/// A float field of each record, stored directly or as an index into `bins`.
#[derive(Clone, Copy)]
struct Field<'a> {
    offset: usize,
    bits: usize,
    bins: Option<&'a [u8]>,
}

struct Level<'a> {
    records: &'a [u8],
    record_bits: usize,
    word_bits: usize,
    prob: Field<'a>,
    backoff: Field<'a>,
    /// For each n-gram of the order below, the offset of its first child; then the end offset.
    child_offsets: Vec<usize>,
}

impl Level<'_> {
    #[inline]
    fn read_bits(&self, record: usize, offset: usize, len: usize) -> u64 {
        let bit = record * self.record_bits + offset;
        let bits: u64 = bytemuck::pod_read_unaligned(&self.records[bit / 8..][..8]);
        bits >> (bit % 8) & ((1 << len) - 1)
    }

    #[inline]
    fn read_float(&self, record: usize, field: Field) -> u32 {
        let stored = self.read_bits(record, self.word_bits + field.offset, field.bits);
        field.bins.map_or(stored as u32, |bins| read_u32(bins, stored as usize))
    }
}

pub fn read(
    mut input: BinaryReader,
    counts: &[usize],
    is_quantized: bool,
    is_compressed: bool,
    writer: ModelFileWriter,
) -> Result<ModelFile> {
    input.read_bytes(8 * (1 + counts[0]))?;
    let fields = read_fields(&mut input, counts.len(), is_quantized)?;
    let unigrams = input.read_bytes((counts[0] + 2) * UNIGRAM_BYTES)?.chunks_exact(UNIGRAM_BYTES);
    let start = |unigram: &[u8]| bytemuck::pod_read_unaligned::<u64>(&unigram[8..]) as usize;
    let mut child_offsets: Vec<usize> = unigrams.clone().take(counts[0] + 1).map(start).collect();
    let mut levels = Vec::new();
    for (order, (prob, backoff)) in (2..).zip(fields) {
        let (count, children) = (counts[order - 1], counts.get(order).copied());
        if !child_offsets.is_sorted()
            || child_offsets[0] != 0
            || child_offsets.last() != Some(&count)
        {
            return Err(input.corrupted("the trie pointers are not sorted"));
        }
        let (pointer_bits, high_bit_offsets) = match children {
            Some(children) if is_compressed => read_high_bit_offsets(&mut input, count, children)?,
            _ => (children.map_or(0, compute_bit_width), Vec::new()),
        };
        let word_bits = compute_bit_width(counts[0]);
        let pointer_offset = word_bits + prob.bits + backoff.bits;
        let record_bits = pointer_offset + pointer_bits;
        let records = input.read_bytes(((count + 1) * record_bits).div_ceil(8) + 8)?;
        let level = Level { records, record_bits, word_bits, prob, backoff, child_offsets };
        let mut high = 0;
        let pointer = |record| {
            high += high_bit_offsets[high..]
                .iter()
                .take_while(|&&offset| offset <= record as u64)
                .count();
            high << pointer_bits | level.read_bits(record, pointer_offset, pointer_bits) as usize
        };
        child_offsets = children.map_or(Vec::new(), |_| (0..=count).map(pointer).collect());
        levels.push(level);
    }
    let vocab = input.read_vocab(counts[0])?;

    let weights = |unigram| input.decode_weights(read_u32(unigram, 0), read_u32(unigram, 1));
    let unigrams = unigrams.take(counts[0]).map(weights).collect::<Result<_>>()?;
    let mut model = ModelConverter::new(unigrams, writer);
    for (order, &count) in (2..).zip(&counts[1..]) {
        model.start_order();
        let batch_starts: Vec<usize> = (0..count).step_by(BATCH_SIZE).collect();
        for batch_starts in batch_starts.chunks(8 * rayon::current_num_threads()) {
            let prepare = |&first: &usize| {
                let records = first..count.min(first + BATCH_SIZE);
                Ok(Batch::new(
                    order,
                    decode_ngrams(&input, &levels[..order - 1], records, vocab.len())?,
                ))
            };
            let batches = batch_starts.par_iter().map(prepare).collect::<Result<Vec<_>>>()?;
            batches.into_iter().try_for_each(|batch| model.add(batch))?;
        }
    }
    model.finish(&vocab)
}

fn compute_bit_width(max_value: usize) -> usize {
    (usize::BITS - max_value.leading_zeros()) as usize
}

/// The probability and back-off fields of each order from the bigrams up.
fn read_fields<'a>(
    input: &mut BinaryReader<'a>,
    order: usize,
    is_quantized: bool,
) -> Result<Vec<(Field<'a>, Field<'a>)>> {
    let unquantized = |offset, bits| Field { offset, bits, bins: None };
    if !is_quantized {
        let mut fields = vec![(unquantized(0, 31), unquantized(31, 32)); order - 2];
        fields.push((unquantized(0, 31), unquantized(0, 0)));
        return Ok(fields);
    }
    let [version, prob_bits, backoff_bits, ..] = input.read_value::<[u8; 8]>()?;
    if version != QUANTIZER_VERSION || prob_bits.max(backoff_bits) > MAX_QUANTIZED_BITS {
        return Err(input.create_unsupported_error());
    }
    let mut read_quantized = |offset: u8, bits: u8| -> Result<Field<'a>> {
        Ok(Field {
            offset: offset.into(),
            bits: bits.into(),
            bins: Some(input.read_bytes(4 << bits)?),
        })
    };
    let mut fields = Vec::new();
    for _ in 2..order {
        fields.push((read_quantized(backoff_bits, prob_bits)?, read_quantized(0, backoff_bits)?));
    }
    fields.push((read_quantized(0, prob_bits)?, unquantized(0, 0)));
    Ok(fields)
}

/// Records store only the low bits of compressed pointers. Returns the number of low bits, and the
/// record indices at which the high bits increase by one.
fn read_high_bit_offsets(
    input: &mut BinaryReader,
    count: usize,
    children: usize,
) -> Result<(usize, Vec<u64>)> {
    let start = input.position;
    let [version, max_high_bits] = input.read_value::<[u8; 2]>()?;
    if version != 0 {
        return Err(input.create_unsupported_error());
    }
    // The number of high bits is not stored: KenLM picks the one that minimises the total size.
    let all_bits = compute_bit_width(children);
    let total_bits = |&low: &usize| 64 * (children >> low) + (count + 1) * low;
    let candidates = (all_bits.saturating_sub(max_high_bits.into())..=all_bits).rev();
    let low_bits = candidates.min_by_key(total_bits).unwrap_or(all_bits);
    let table_bytes = 8 * (children >> low_bits);
    // An aligned 8-byte header and a zero precede the offsets, and 7 bytes allow for alignment.
    let region = input.read_bytes(16 + table_bytes + 7 - 2)?;
    let high_bit_offsets = &region[start.next_multiple_of(8) - start + 16 - 2..][..table_bytes];
    Ok((low_bits, bytemuck::pod_collect_to_vec(high_bit_offsets)))
}

/// Decodes the n-grams at `records` in the last of `levels`.
fn decode_ngrams(
    input: &BinaryReader,
    levels: &[Level],
    records: Range<usize>,
    word_count: usize,
) -> Result<Ngrams> {
    let last = &levels[levels.len() - 1];
    // For each level, the record in the order below that leads to the current n-gram.
    let mut parents = vec![0; levels.len()];
    let mut ngrams = Ngrams::default();
    for record in records {
        let start = ngrams.words.len();
        let mut child = record;
        for (level, parent) in levels.iter().zip(&mut parents).rev() {
            let word = level.read_bits(child, 0, level.word_bits);
            if word >= word_count as u64 {
                return Err(input.corrupted("a word id is outside the vocabulary"));
            }
            ngrams.words.push(word as u32);
            let is_near = level.child_offsets.get(*parent + 16).is_none_or(|&start| start > child);
            let next_offsets = &level.child_offsets[*parent + 1..];
            *parent += match is_near {
                true => next_offsets.iter().take_while(|&&start| start <= child).count(),
                false => next_offsets.partition_point(|&start| start <= child),
            };
            child = *parent;
        }
        ngrams.words.push(child as u32);
        ngrams.words[start..].reverse();
        let (prob, backoff) =
            (last.read_float(record, last.prob), last.read_float(record, last.backoff));
        ngrams.weights.push(input.decode_weights(prob, backoff)?);
    }
    Ok(ngrams)
}
