//! The options of phrase table training.

use crate::candidates::DEFAULT_MAX_CANDIDATES;

/// The maximum [`TrainOptions::max_phrase_len`].
pub const MAX_TRAINED_PHRASE_LEN: usize = 20;
pub const DEFAULT_MAX_PHRASE_LEN: usize = 7;

/// Returns whether to keep a pair, given the word ids of its source and target phrase.
pub type PairFilter<'a> = &'a (dyn Fn(&[u32], &[u32]) -> bool + Sync);

#[derive(Clone, Copy)]
pub struct TrainOptions<'a> {
    /// The maximum number of words on either side of a pair.
    pub max_phrase_len: usize,
    /// The number of translations kept per phrase, by descending p(e|f); 0 keeps all.
    pub max_candidates: usize,
    /// The memory budget in bytes, excluding the corpus. A smaller one takes more passes and gives
    /// the same table. The minimum used is about 35 bytes per word of one side.
    pub memory_budget: usize,
    /// Drops pairs before `max_candidates` applies. They still count in the marginals.
    pub pair_filter: Option<PairFilter<'a>>,
    /// What each sentence pair counts for in p(e|f) and p(f|e). Stored counts are unweighted.
    pub sentence_weights: Option<&'a [f32]>,
    /// Whether to drop the pairs that were extracted once and have four or more source words.
    /// They still count in the marginals.
    pub prunes_singletons: bool,
    /// Per sentence pair, whether its phrase pairs are exempt from that pruning; or empty.
    pub protected_sentences: &'a [bool],
    /// Whether to store the lexical weights and reordering scores in a byte each.
    pub is_compact: bool,
}

impl Default for TrainOptions<'_> {
    fn default() -> Self {
        Self {
            max_phrase_len: DEFAULT_MAX_PHRASE_LEN,
            max_candidates: DEFAULT_MAX_CANDIDATES,
            memory_budget: 1 << 30,
            pair_filter: None,
            sentence_weights: None,
            prunes_singletons: false,
            protected_sentences: &[],
            is_compact: false,
        }
    }
}
