//! The positions of each symbol in a sentence as bit masks, for bit-parallel matching.

use super::symbols::Symbol;

pub const BLOCK_BITS: usize = u64::BITS as usize;

/// For each block of up to 64 positions, one bit mask per symbol.
pub struct Positions {
    masks: Vec<u64>,
    alphabet_size: usize,
}

impl Positions {
    pub fn new(sentence: &[Symbol], alphabet_size: usize) -> Self {
        Self::with_overlap(sentence, alphabet_size, 0)
    }

    /// Each block repeats the last `overlap` positions of the previous block.
    fn with_overlap(sentence: &[Symbol], alphabet_size: usize, overlap: usize) -> Self {
        let stride = BLOCK_BITS - overlap;
        let blocks = sentence.len().saturating_sub(overlap).div_ceil(stride).max(1);
        let mut masks = vec![0; blocks * alphabet_size];
        for (block, masks) in masks.chunks_exact_mut(alphabet_size).enumerate() {
            for (bit, &symbol) in sentence[block * stride..].iter().take(BLOCK_BITS).enumerate() {
                masks[symbol as usize] |= 1 << bit;
            }
        }
        Self { masks, alphabet_size }
    }

    /// The blocks, each indexed by symbol. There is always at least one.
    pub fn blocks(&self) -> std::slice::ChunksExact<'_, u64> {
        self.masks.chunks_exact(self.alphabet_size)
    }
}

/// Finds a hypothesis's n-grams of up to `ORDER` symbols in one reference.
pub struct NgramMatcher<const ORDER: usize>(Positions);

impl<const ORDER: usize> NgramMatcher<ORDER> {
    pub fn new(reference: &[Symbol], alphabet_size: usize) -> Self {
        Self(Positions::with_overlap(reference, alphabet_size, ORDER - 1))
    }

    /// For each position, sets bit n - 1 if the n-gram that ends there is matched.
    ///
    /// Each occurrence in the reference matches once, earliest first. This clips the counts, and
    /// the union over references clips them to the highest count in any one.
    pub fn find_matches(&self, hypothesis: &[Symbol]) -> Vec<u8> {
        let mut matches = vec![0u8; hypothesis.len()];
        for (block, masks) in self.0.blocks().enumerate() {
            // N-grams that end in the overlap belong to the previous block.
            let mut unused = [if block == 0 { !0 } else { !0u64 << (ORDER - 1) }; ORDER];
            let mut ends = [0u64; ORDER];
            for (&symbol, matched) in hypothesis.iter().zip(&mut matches) {
                let symbol_mask = masks[symbol as usize];
                for order in (1..ORDER).rev() {
                    ends[order] = (ends[order - 1] << 1) & symbol_mask;
                }
                ends[0] = symbol_mask;
                let previously_matched = *matched;
                for order in 0..ORDER {
                    let unmatched_mask = u64::from(previously_matched >> order & 1).wrapping_sub(1);
                    let available = ends[order] & unused[order] & unmatched_mask;
                    unused[order] ^= available & available.wrapping_neg();
                    *matched |= u8::from(available != 0) << order;
                }
            }
        }
        matches
    }

    /// The union of `find_matches` over `references`.
    pub fn find_matches_in_any(references: &[Self], hypothesis: &[Symbol]) -> Vec<u8> {
        let per_reference = references.iter().map(|reference| reference.find_matches(hypothesis));
        let union = per_reference.reduce(|mut union, matches| {
            union.iter_mut().zip(matches).for_each(|(union, matched)| *union |= matched);
            union
        });
        union.expect("there is a reference")
    }
}

/// The number of matched n-grams of length `order + 1`.
pub fn count_matches(matches: &[u8], order: usize) -> f64 {
    matches.iter().map(|matched| u32::from(matched >> order & 1)).sum::<u32>().into()
}

/// The number of n-grams of length `order + 1` in a sentence of `length` symbols.
pub fn count_ngrams(length: usize, order: usize) -> f64 {
    length.saturating_sub(order) as f64
}

#[cfg(test)]
pub fn generate_sentence(
    rng: &mut fastrand::Rng,
    max_length: usize,
    alphabet_size: u32,
) -> Vec<Symbol> {
    (0..rng.usize(..=max_length)).map(|_| rng.u32(..alphabet_size)).collect()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn match_counts_are_clipped_to_the_maximum_reference_count() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..60 {
            let [hypothesis, first, second] = [(); 3].map(|_| generate_sentence(&mut rng, 200, 3));
            let matchers = [&first, &second].map(|reference| NgramMatcher::<6>::new(reference, 3));
            let matches = NgramMatcher::find_matches_in_any(&matchers, &hypothesis);
            for n in 1..=6 {
                let count = |text: &[Symbol], ngram| {
                    text.windows(n).filter(|window| *window == ngram).count()
                };
                let clipped = |ngram| {
                    count(&hypothesis, ngram).min(count(&first, ngram).max(count(&second, ngram)))
                };
                let distinct: BTreeSet<_> = hypothesis.windows(n).collect();
                let expected: usize = distinct.into_iter().map(clipped).sum();
                assert_eq!(count_matches(&matches, n - 1), expected as f64);
            }
        }
    }
}
