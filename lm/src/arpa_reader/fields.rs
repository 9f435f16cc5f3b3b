//! Field splitting and word lookup, 16 bytes at a time. They dominate the time of reading ARPA.

use hashbrown::HashMap;
use polyseme_text::Vocab;

use crate::markers;

const WIDTH: usize = 16;
const LOW_BITS: u128 = u128::MAX / 255;

pub struct Field<'a> {
    pub text: &'a str,
    /// The zero-padded bytes of `text`, or all zeros if it has 16 or more bytes or a control
    /// character.
    packed: [u64; 2],
}

/// KenLM's `kARPASpaces`. A form feed or vertical tab is part of a word.
#[inline(always)]
fn is_delimiter(byte: &u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\n')
}

#[inline]
pub fn split_fields(line: &str) -> Fields<'_> {
    Fields { line, position: 0 }
}

pub struct Fields<'a> {
    line: &'a str,
    position: usize,
}

impl<'a> Iterator for Fields<'a> {
    type Item = Field<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Field<'a>> {
        let (bytes, mut start) = (self.line.as_bytes(), self.position);
        while is_delimiter(bytes.get(start)?) {
            start += 1;
        }
        let window = load_window(bytes, start);
        // The lowest set bit marks the first byte that is at most 0x20.
        let stop_mask = window.wrapping_sub(LOW_BITS * 0x21) & !window & (LOW_BITS * 0x80);
        let len = stop_mask.trailing_zeros() as usize / 8;
        let is_end = |&end: &usize| bytes.get(end).is_none_or(is_delimiter);
        let (end, packed) = if len < WIDTH && is_end(&(start + len)) {
            (start + len, window & ((1 << (8 * len)) - 1))
        } else {
            ((start + len..).find(is_end)?, 0)
        };
        self.position = end + 1;
        Some(Field { text: &self.line[start..end], packed: bytemuck::cast(packed) })
    }
}

/// The 16 bytes from `start`, with zeros past the end.
#[inline]
fn load_window(bytes: &[u8], start: usize) -> u128 {
    let Some(last_start) = bytes.len().checked_sub(WIDTH) else {
        return bytes[start..].iter().rfold(0, |window, &byte| window << 8 | u128::from(byte));
    };
    let load_offset = start.min(last_start);
    bytemuck::pod_read_unaligned::<u128>(&bytes[load_offset..load_offset + WIDTH])
        >> (8 * (start - load_offset))
}

pub struct WordIds {
    pub vocab: Vocab,
    short_word_ids: HashMap<(u64, u64), u32>,
}

impl WordIds {
    pub fn new(vocab: Vocab) -> Self {
        let packed = |(id, word)| Some((split_fields(word).next()?.packed.into(), id));
        let mut short_word_ids: HashMap<_, _> =
            (0..).zip(vocab.iter()).filter_map(packed).collect();
        short_word_ids.remove(&(0, 0));
        Self { short_word_ids, vocab }
    }

    #[inline]
    pub fn id(&self, word: &Field) -> Option<u32> {
        let id = self.short_word_ids.get(&<(u64, u64)>::from(word.packed)).copied();
        id.or_else(|| self.vocab.id(markers::import_word(word.text)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fields_equal_the_words_of_a_line_and_have_their_ids() {
        let mut random = fastrand::Rng::with_seed(1);
        let fragments = [" ", "\t", "\0", "\x0b", "!", "a", "é", "語", "sevenlong"];
        let mut line = |len| (0..len % 20).map(|_| random.choice(fragments).unwrap()).collect();
        let lines: Vec<String> = (0..2000).map(&mut line).collect();
        let text: polyseme_text::Corpus = lines.iter().map(String::as_str).collect();
        let words = WordIds::new(text.vocab.clone());
        for (line, ids) in lines.iter().zip(text.sentences.iter()) {
            assert!(
                split_fields(line).map(|field| field.text).eq(polyseme_text::split_words(line))
            );
            assert!(
                split_fields(line).map(|field| words.id(&field).unwrap()).eq(ids.iter().copied())
            );
        }
    }
}
