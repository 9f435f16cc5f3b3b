//! Hashes that are the same on every machine and in every release, so files may store them.

/// A [`Hasher`](std::hash::Hasher) with a fixed algorithm (XXH3), unlike `DefaultHasher`.
pub type StableHasher = xxhash_rust::xxh3::Xxh3Default;

const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;

/// Folds `value` into a hash, and mixes all 64 bits.
#[inline]
pub fn mix(hash: u64, value: u64) -> u64 {
    let product = u128::from(hash ^ 0x243f_6a88_85a3_08d3) * u128::from(value ^ GOLDEN_RATIO);
    product as u64 ^ (product >> 64) as u64
}

#[inline]
pub fn stable_hash(bytes: &[u8]) -> u64 {
    bytes.chunks(8).fold(bytes.len() as u64, |hash, chunk| {
        let word = chunk.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
        mix(hash ^ word, 0)
    })
}

/// Folds words into `seed`, in order.
#[inline]
pub fn hash_words(seed: u64, words: impl IntoIterator<Item = impl AsRef<str>>) -> u64 {
    words.into_iter().fold(seed, |hash, word| {
        (hash.rotate_left(23) ^ stable_hash(word.as_ref().as_bytes())).wrapping_mul(GOLDEN_RATIO)
    })
}

#[cfg(test)]
mod tests {
    use std::hash::Hasher;

    use super::*;

    #[test]
    fn the_hasher_matches_the_xxh3_reference_value() {
        assert_eq!(StableHasher::default().finish(), 0x2d06_8005_38d3_94c2);
    }
}
