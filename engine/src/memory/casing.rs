//! Removes the capitals that a pair's target has only because it starts a sentence or is a heading,
//! so that its words can serve other sentences. The truecaser knows only the training corpus.

use polyseme_phrase_table::AlignedRange;
use polyseme_text::{has_inner_capital, is_capitalized, split_words, to_lowercase};

use crate::preprocessing::Preprocessor;

/// These languages capitalize nouns anywhere.
const NOUN_CAPITALIZING_LANGUAGES: [&str; 5] = ["de", "lb", "gsw", "bar", "nds"];

/// Lower-cases each capitalized word of `target` whose source word is capitalized in `source_text`
/// but is no name. `source` holds the lookup forms, and `ranges` the links of each target word.
pub fn normalize_target_case(
    preprocessor: &Preprocessor,
    (source_text, source): (&str, &[String]),
    (target, ranges): (&mut [String], &[AlignedRange]),
    is_known_target: impl Fn(&str) -> bool,
) {
    let Some([source_side, target_side]) = &preprocessor.raw_sides else { return };
    if NOUN_CAPITALIZING_LANGUAGES.contains(&target_side.language.code()) {
        return;
    }
    let line = source_side.tokenizer.mask_line(&[source_text]).words;
    let written_forms = Vec::from_iter(split_words(&line));
    let mut source_index = 0;
    for (index, (word, range)) in target.iter_mut().zip(ranges).enumerate() {
        // An unaligned word goes with the word before it.
        source_index = if range.is_unaligned() { source_index } else { range.first.into() };
        let is_positional = index == 0 || is_capitalized(written_forms[source_index]);
        if !is_positional || !is_capitalized(word) || has_inner_capital(word) {
            continue;
        }
        let lowercase = to_lowercase(word, &target_side.language);
        let source_word = &source[source_index];
        if !is_capitalized(source_word) || source_word != word && is_known_target(&lowercase) {
            *word = lowercase.into_owned();
        }
    }
}
