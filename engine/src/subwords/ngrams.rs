//! Hashed character n-grams, by which spellings are compared.

use std::ops::RangeInclusive;

use polyseme_util::mix;
use smallvec::SmallVec;

/// Marks the start and the end of a word. No token contains it.
const BOUNDARY: char = ' ';

/// Calls `visit` with the hash of each n-gram of `word` between boundary marks. A word shorter than
/// every length is its own n-gram.
pub fn for_each_ngram(word: &str, lengths: RangeInclusive<usize>, mut visit: impl FnMut(u32)) {
    let padded: SmallVec<[char; 32]> =
        [BOUNDARY].into_iter().chain(word.chars()).chain([BOUNDARY]).collect();
    let min_length = padded.len().min(*lengths.start());
    for start in 0..=padded.len() - min_length {
        let mut hash = 0;
        for (length, &character) in (1..=*lengths.end()).zip(&padded[start..]) {
            hash = mix(hash, character.into());
            if length >= min_length {
                visit(hash as u32);
            }
        }
    }
}

/// The byte offset of each character of `text`, and its length.
pub fn list_character_bounds(text: &str) -> Vec<usize> {
    text.char_indices().map(|(offset, _)| offset).chain([text.len()]).collect()
}
