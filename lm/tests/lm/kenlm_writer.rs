//! Writes a model in KenLM's binary formats, to the extent that the reader needs: word hashes are
//! left blank, and hash tables are not in probing order.

use bytemuck::{bytes_of, cast_slice};

use crate::support::{ReferenceModel, WORDS};

pub const PROBING: u32 = 0;
pub const PROBING_WITH_REST_COSTS: u32 = 1;
pub const QUANTIZED_TRIE: u32 = 3;
pub const COMPRESSED_TRIE: u32 = 4;
pub const QUANTIZED_COMPRESSED_TRIE: u32 = 5;

pub fn write(reference: &ReferenceModel, model_type: u32) -> Vec<u8> {
    let mut file = b"mmap lm http://kheafield.com/code format version 5\n".to_vec();
    file.resize(56, 0);
    file.extend(bytes_of(&[0.0f32, 1.0, -0.5]));
    file.extend(bytes_of(&[1, u32::MAX, 0, 1, 0]));
    let is_trie = model_type > PROBING_WITH_REST_COSTS;
    file.extend(bytes_of(&[
        reference.0.len() as u32,
        2f32.to_bits(),
        model_type,
        1,
        is_trie.into(),
    ]));
    reference.0.iter().for_each(|ngrams| file.extend(ngrams.len().to_le_bytes()));
    file.resize(file.len().next_multiple_of(8), 0);
    if is_trie {
        let is_quantized = matches!(model_type, QUANTIZED_TRIE | QUANTIZED_COMPRESSED_TRIE);
        write_trie(reference, is_quantized, model_type >= COMPRESSED_TRIE, &mut file);
    } else {
        write_probing(reference, model_type, &mut file);
    }
    file.extend(WORDS.iter().flat_map(|word| word.bytes().chain([0])));
    file
}

fn pad(file: &mut Vec<u8>, bytes: usize) {
    file.resize(file.len() + bytes, 0);
}

fn write_probing(reference: &ReferenceModel, model_type: u32, file: &mut Vec<u8>) {
    file.extend(bytes_of(&[0, WORDS.len() as u32]));
    pad(file, 2 * WORDS.len() * 12);
    for (order, ngrams) in (1..).zip(&reference.0) {
        let longer = reference.0.get(order);
        let floats = longer.map_or(1, |_| if model_type == PROBING { 2 } else { 3 });
        for (ngram, &(prob, backoff)) in ngrams {
            if order > 1 {
                let chain = |key: u64, &word: &usize| {
                    key.wrapping_mul(8978948897894561157)
                        ^ (word as u64 + 1).wrapping_mul(17894857484156487943)
                };
                let key = ngram[..order - 1].iter().rfold(ngram[order - 1] as u64, chain);
                pad(file, 8 + 4 * floats);
                file.extend(key.to_le_bytes());
            }
            let any_longer = |test: &dyn Fn(&Vec<usize>) -> bool| {
                longer.is_some_and(|longer| longer.keys().any(test))
            };
            let prob = if any_longer(&|long| long.ends_with(ngram)) { -prob } else { prob };
            let is_context = backoff != 0.0 || any_longer(&|long| long.starts_with(ngram));
            file.extend(cast_slice(
                &[prob, if is_context { backoff } else { -0.0 }, 7.0][..floats],
            ));
        }
        if order == 1 {
            pad(file, 4 * floats);
        }
    }
}

fn write_trie(
    reference: &ReferenceModel,
    is_quantized: bool,
    is_compressed: bool,
    file: &mut Vec<u8>,
) {
    let reversed = |(ngram, weights): (&Vec<usize>, &(f32, f32))| {
        (ngram.iter().rev().copied().collect::<Vec<_>>(), *weights)
    };
    let mut levels: Vec<Vec<_>> =
        reference.0.iter().map(|n| n.iter().map(reversed).collect()).collect();
    levels.iter_mut().for_each(|level| level.sort_by(|a, b| a.0.cmp(&b.0)));
    let pointers = |level: usize| -> Vec<usize> {
        let children = levels.get(level + 1).map_or(&[][..], Vec::as_slice);
        let first = |parent: &Vec<usize>| children.partition_point(|child| child.0 < *parent);
        levels[level].iter().map(|ngram| first(&ngram.0)).chain([children.len()]).collect()
    };
    pad(file, 8 * (1 + WORDS.len()));
    if is_quantized {
        file.extend([2, 4, 3, 0, 0, 0, 0, 0]);
        let probs = (0..16).map(|bin| bin as f32 / -4.0);
        let backoffs = (0..8).map(|bin| (bin - 2) as f32 / 4.0);
        let bins = probs.chain(backoffs).cycle().take(24 * (levels.len() - 2) + 16);
        file.extend(bins.flat_map(f32::to_le_bytes));
    }
    for (index, pointer) in pointers(0).into_iter().enumerate() {
        let (prob, backoff) = levels[0].get(index).map_or((0.0, 0.0), |unigram| unigram.1);
        file.extend([bytes_of(&[prob, backoff]), &pointer.to_le_bytes()].concat());
    }
    pad(file, 16);
    for level in 1..levels.len() {
        let (pointers, is_last) = (pointers(level), level + 1 == levels.len());
        let children = pointers[pointers.len() - 1];
        let mut pointer_bits = children.checked_ilog2().map_or(0, |log| log + 1);
        if is_compressed && !is_last {
            // Of the two high bits allowed, each moves if it saves more bits than its steps take.
            for _ in 0..2 {
                let extra_offsets = (children >> (pointer_bits - 1)) - (children >> pointer_bits);
                pointer_bits -= u32::from(pointers.len() > 64 * extra_offsets);
            }
            let start = file.len();
            file.extend([0, 2]);
            file.resize(start.next_multiple_of(8) + 8, 0);
            let highs = 0..=children >> pointer_bits;
            let end = start + 8 + 8 * highs.clone().count() + 7;
            let step = |high| pointers.partition_point(|pointer| pointer >> pointer_bits < high);
            file.extend(highs.flat_map(|high| step(high).to_le_bytes()));
            file.resize(end, 0);
        }
        let mut bits = Vec::new();
        let mut put = |value: u32, len: u32| bits.extend((0..len).map(|bit| value >> bit & 1));
        for (index, pointer) in pointers.into_iter().enumerate() {
            let record = levels[level].get(index).map(|(ngram, weights)| (ngram[level], *weights));
            let (word, (prob, backoff)) = record.unwrap_or_default();
            put(word as u32, WORDS.len().ilog2() + 1);
            if is_quantized {
                put((backoff * 4.0 + 2.0) as u32, if is_last { 0 } else { 3 });
                put((prob * -4.0) as u32, 4);
            } else {
                put(prob.to_bits(), 31);
                put(backoff.to_bits(), if is_last { 0 } else { 32 });
            }
            put(pointer as u32, pointer_bits);
        }
        file.extend(
            bits.chunks(8).map(|bits| bits.iter().rfold(0, |byte, &b| byte << 1 | b as u8)),
        );
        pad(file, 8);
    }
}
