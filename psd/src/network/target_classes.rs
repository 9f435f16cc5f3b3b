//! Assigns each target word a class embedding and, if it is frequent enough, a word embedding.

use std::cmp::Reverse;

use bytemuck::{Pod, Zeroable};
use polyseme_phrase_table::PhraseTable;
use polyseme_text::{Corpus, Vocab};
use polyseme_wsd::get_suffix;
use serde::{Deserialize, Serialize};

/// This many of the most frequent words are singleton classes. The others are classed by suffix.
const SINGLETON_CLASS_COUNT: usize = 500;
pub const MAX_CLASS_COUNT: usize = 1000;
const SUFFIX_LENGTH: usize = 2;
/// A word with a lower count is represented by its class alone.
const MIN_WORD_COUNT: usize = 3;

/// Both are indices into a block of embeddings that holds the classes and then the words.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct TargetWordIndices {
    pub class: u32,
    /// Equals `class` for a singleton class and for a rare word.
    pub word: u32,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct TargetEmbeddingCounts {
    pub class_count: u32,
    /// Class and word embeddings together.
    pub total_count: u32,
}

/// Returns the indices of each target word of `table`, by word id.
pub fn assign_target_indices(
    table: &PhraseTable,
    corpus: &Corpus,
) -> (Vec<TargetWordIndices>, TargetEmbeddingCounts) {
    let counts = corpus.count_words();
    let get_count =
        |id| corpus.vocab.id(table.target_word(id)).map_or(0, |word| counts[word as usize]);
    let mut ranked_words: Vec<_> =
        (0..table.target_vocabulary_len() as u32).map(|id| (get_count(id), id)).collect();
    ranked_words.sort_by_key(|&(count, _)| Reverse(count));

    let mut indices = vec![TargetWordIndices::zeroed(); ranked_words.len()];
    let (singleton_words, other_words) =
        ranked_words.split_at(SINGLETON_CLASS_COUNT.min(ranked_words.len()));
    for (&(_, id), class) in singleton_words.iter().zip(0..) {
        indices[id as usize] = TargetWordIndices { class, word: class };
    }
    let mut suffixes = Vocab::default();
    for &(_, id) in other_words {
        let suffix_id = suffixes.intern(get_suffix(table.target_word(id), SUFFIX_LENGTH));
        let class = (singleton_words.len() + suffix_id as usize).min(MAX_CLASS_COUNT - 1) as u32;
        indices[id as usize] = TargetWordIndices { class, word: class };
    }
    let class_count = (singleton_words.len() + suffixes.len()).min(MAX_CLASS_COUNT) as u32;
    let mut total_count = class_count;
    for &(_, id) in other_words.iter().take_while(|&&(count, _)| count >= MIN_WORD_COUNT) {
        indices[id as usize].word = total_count;
        total_count += 1;
    }
    (indices, TargetEmbeddingCounts { class_count, total_count })
}
