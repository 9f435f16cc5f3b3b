//! Maps a phrase table's target word ids to another vocabulary's, looking each word up once.

use polyseme_phrase_table::PhraseTable;

const UNMAPPED_WORD_ID: u32 = u32::MAX;

#[derive(Default)]
pub(super) struct WordIdMap(Vec<u32>);

impl WordIdMap {
    /// Every call must pass the same `table` and an equivalent `get_word_id`.
    #[inline]
    pub fn map_words(
        &mut self,
        table: &PhraseTable,
        words: &[u32],
        get_word_id: impl Fn(&str) -> u32,
    ) -> impl Iterator<Item = u32> {
        self.0.resize(table.target_vocabulary_len(), UNMAPPED_WORD_ID);
        words.iter().map(move |&word| {
            let id = &mut self.0[word as usize];
            if *id == UNMAPPED_WORD_ID {
                *id = get_word_id(table.target_word(word));
            }
            *id
        })
    }
}
