//! The stored form of one aligned pair.

use polyseme_phrase_table::AlignedRange;
use serde::{Deserialize, Serialize};

/// A word id, and the first and last position that the word is aligned to.
const TOKEN_BYTES: usize = 8;

/// A pair before it has word ids. Each array holds the source, then the target.
#[derive(Default)]
pub struct AlignedPair {
    pub texts: [String; 2],
    /// The hash of the source's [template](super::template).
    pub template_key: u64,
    /// Source words are in lower case. Both lists are empty if the pair lends no phrases.
    pub words: [Vec<String>; 2],
    pub ranges: [Vec<AlignedRange>; 2],
}

/// Word ids count from the first record, so a record is valid only after the same predecessors.
#[derive(Serialize, Deserialize)]
pub struct Record<'a> {
    pub texts: [&'a str; 2],
    pub template_key: u64,
    /// The words that take the next ids, each followed by a line feed.
    pub new_words: [&'a str; 2],
    pub source_tokens: &'a [u8],
    pub target_tokens: &'a [u8],
}

impl<'a> Record<'a> {
    pub fn encode(&self) -> Vec<u8> {
        bincode::serde::encode_to_vec(self, bincode::config::legacy()).expect("a record serializes")
    }

    /// Returns the record at the start of `bytes`, and its length.
    pub fn decode(bytes: &'a [u8]) -> Option<(Self, usize)> {
        bincode::serde::borrow_decode_from_slice(bytes, bincode::config::legacy()).ok()
    }
}

pub fn encode_token(word_id: u32, range: AlignedRange) -> [u8; TOKEN_BYTES] {
    (u64::from(word_id) | u64::from(range.first) << 32 | u64::from(range.last) << 48).to_le_bytes()
}

pub fn decode_tokens(bytes: &[u8]) -> impl Iterator<Item = (u32, AlignedRange)> + Clone {
    bytes.as_chunks::<TOKEN_BYTES>().0.iter().map(|&token| {
        let bits = u64::from_le_bytes(token);
        (bits as u32, AlignedRange { first: (bits >> 32) as u16, last: (bits >> 48) as u16 })
    })
}
