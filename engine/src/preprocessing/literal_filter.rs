//! Rejects phrase pairs that would change, drop or invent a number, a code or a symbol. Loose
//! translations and alignment errors put many such pairs in every corpus.

use polyseme_text::{Bitext, CodeClass, Corpus, MarkedToken, Tokenizer};
use polyseme_util::stable_hash;

/// [`has_same_literals`] for the word ids of a corpus.
pub struct LiteralTokenFilter {
    /// For each source and target word id, its [`hash_literal`].
    hashes: [Vec<u64>; 2],
    /// For each source word id, its [`get_class_bit`].
    class_bits: Vec<u8>,
}

impl LiteralTokenFilter {
    pub fn new(bitext: &Bitext, [source, target]: [&Tokenizer; 2]) -> Self {
        let hash_literals = |(Corpus { vocab, .. }, tokenizer): (&Corpus, &Tokenizer)| {
            vocab.iter().map(|word| hash_literal(word, tokenizer)).collect()
        };
        Self {
            hashes: [(&bitext.source, source), (&bitext.target, target)].map(hash_literals),
            class_bits: bitext.source.vocab.iter().map(get_class_bit).collect(),
        }
    }

    pub fn accepts(&self, source: &[u32], target: &[u32]) -> bool {
        compare_literals(
            source.iter().map(|&word| self.hashes[0][word as usize]),
            target.iter().map(|&word| self.hashes[1][word as usize]),
            source.iter().map(|&word| self.class_bits[word as usize]),
        )
    }
}

/// Whether both phrases contain the same literals, in any order, and no code class twice: the
/// aligner cannot tell which of two equal class tokens is which.
pub fn has_same_literals<'a>(
    source: impl Iterator<Item = &'a str> + Clone,
    target: impl Iterator<Item = &'a str>,
    [source_tokenizer, target_tokenizer]: [&Tokenizer; 2],
) -> bool {
    compare_literals(
        source.clone().map(|word| hash_literal(word, source_tokenizer)),
        target.map(|word| hash_literal(word, target_tokenizer)),
        source.map(get_class_bit),
    )
}

#[inline]
fn compare_literals(
    source_hashes: impl Iterator<Item = u64>,
    target_hashes: impl Iterator<Item = u64>,
    mut class_bits: impl Iterator<Item = u8>,
) -> bool {
    let source_hash = source_hashes.fold(0, u64::wrapping_add);
    let add_class = |seen: u8, bit: u8| (seen & bit == 0).then_some(seen | bit);
    source_hash == target_hashes.fold(0, u64::wrapping_add)
        && (source_hash == 0 || class_bits.try_fold(0, add_class).is_some())
}

/// A hash of the part of `word` that must be copied, or 0.
fn hash_literal(word: &str, tokenizer: &Tokenizer) -> u64 {
    tokenizer.extract_literal(word).map_or(0, |part| stable_hash(part.as_bytes()))
}

/// A bit for the code class of `word`, or 0.
fn get_class_bit(word: &str) -> u8 {
    CodeClass::from_token(MarkedToken::parse(word).text).map_or(0, |class| 1 << class as u8)
}
