//! Hashes of n-grams, and of the words that follow them.

/// The key of an n-gram with `previous_word` prepended. A unigram's key is its word id. This is the
/// hash of KenLM's probing format, whose files identify n-grams only by these keys.
#[inline]
pub fn extend(key: u64, previous_word: u32) -> u64 {
    key.wrapping_mul(8_978_948_897_894_561_157)
        ^ (u64::from(previous_word) + 1).wrapping_mul(17_894_857_484_156_487_943)
}

/// The key of an n-gram, which like all n-grams in this crate has its last word first.
#[inline]
pub fn hash_ngram(ngram: &[u32]) -> u64 {
    ngram[1..].iter().fold(ngram[0].into(), |key, &previous_word| extend(key, previous_word))
}

/// The bit that `word` sets in the follower mask of a context of `context_len` words. Each length
/// uses different hash bits, so a false positive at one length rarely repeats at the next.
#[inline]
pub fn get_follower_bit(word: u32, context_len: usize) -> u16 {
    1 << (word.wrapping_mul(0x9e37_79b1) >> (32 - 4 * context_len) & 15)
}
