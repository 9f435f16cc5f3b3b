//! The special tokens: unknown word, beginning of sentence and end of sentence.
//!
//! In a model's vocabulary they end in a space, so that no corpus word can equal one.

use polyseme_text::Vocab;

pub const UNKNOWN: &str = "<unk> ";
pub const BEGIN: &str = "<s> ";
pub const END: &str = "</s> ";
pub const UNKNOWN_ID: u32 = 0;

/// Maps a word of an ARPA or KenLM file to its vocabulary entry.
#[inline]
pub fn import_word(word: &str) -> &str {
    match word {
        "<unk>" | "<UNK>" => UNKNOWN,
        "<s>" => BEGIN,
        "</s>" => END,
        _ => word,
    }
}

/// The ARPA spelling of an ordinary word that equals a marker, or `None` for any other word.
pub fn escape(word: &str) -> Option<String> {
    (import_word(word) != word).then(|| word.replace('<', "&lt;").replace('>', "&gt;"))
}

/// Returns an error message if `<s>` or `</s>` is missing from `vocab`.
pub fn check_sentence_markers(vocab: &Vocab) -> Result<(), String> {
    let Some(missing) = [BEGIN, END].into_iter().find(|marker| vocab.id(marker).is_none()) else {
        return Ok(());
    };
    Err(format!(
        "the 1-grams lack `{}`; estimate the model with sentence markers",
        missing.trim_end()
    ))
}
