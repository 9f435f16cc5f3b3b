//! Evidence for which of a model's two languages a text is in.

use polyseme_phrase_table::PhraseTable;
use polyseme_text::is_lexical_token;

use crate::translator::Translator;

/// Only a prefix of this many bytes is examined.
const SAMPLE_BYTES: usize = 2_000;

/// Returns the fraction of the letters of `text` that are in words of the source vocabulary, and
/// that of the target vocabulary. Long words count more, because languages share short ones.
pub fn measure_language_coverage(translator: &Translator, text: &str) -> [f32; 2] {
    let sample = text[..text.floor_char_boundary(SAMPLE_BYTES)].replace(['\r', '\n'], " ");
    let tables = &translator.decoder().models().tables;
    let measure_side = |words: Vec<String>, find_id: fn(&PhraseTable, &str) -> Option<u32>| {
        let (mut known_count, mut total_count) = (0, 0);
        for word in words.iter().filter(|word| is_lexical_token(word)) {
            let letter_count = word.chars().count();
            total_count += letter_count;
            if tables.iter().any(|entry| find_id(&entry.table, word).is_some()) {
                known_count += letter_count;
            }
        }
        known_count as f32 / total_count.max(1) as f32
    };
    let preprocessor = translator.preprocessor();
    [
        measure_side(preprocessor.encode_source(&sample), PhraseTable::source_id),
        measure_side(preprocessor.encode_target(&sample), PhraseTable::target_id),
    ]
}
