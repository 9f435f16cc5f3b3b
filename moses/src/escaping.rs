//! Chooses how a model's words are escaped in files for Moses.

use std::borrow::Cow;

use polyseme_engine::Model;
use polyseme_phrase_table::{Escaping, PhraseTable};

/// Tokenized text is often escaped already, so it gets minimal escaping unless that is ambiguous.
pub fn select_escaping(model: &Model) -> Escaping {
    let mut tables = model.models().tables.iter();
    if !model.preprocessor().is_tokenized()
        || tables.any(|entry| has_escape_collisions(&entry.table))
    {
        Escaping::Full
    } else {
        Escaping::Minimal
    }
}

/// Whether a minimally escaped word equals another word of the table.
fn has_escape_collisions(table: &PhraseTable) -> bool {
    let collides = |word, find_id: fn(&PhraseTable, &str) -> Option<u32>| match Escaping::Minimal
        .apply(word)
    {
        Cow::Owned(escaped) => find_id(table, &escaped).is_some(),
        Cow::Borrowed(_) => false,
    };
    let mut source_ids = 0..table.source_vocabulary_len() as u32;
    let mut target_ids = 0..table.target_vocabulary_len() as u32;
    source_ids.any(|id| collides(table.source_word(id), PhraseTable::source_id))
        || target_ids.any(|id| collides(table.target_word(id), PhraseTable::target_id))
}
