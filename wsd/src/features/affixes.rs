//! Prefixes and suffixes, measured in characters.

/// The first `char_count` characters of `word`, or all of a shorter word.
pub fn get_prefix(word: &str, char_count: usize) -> &str {
    &word[..word.char_indices().nth(char_count).map_or(word.len(), |(end, _)| end)]
}

/// The last `char_count` characters of `word`, or all of a shorter word.
pub fn get_suffix(word: &str, char_count: usize) -> &str {
    &word[word.char_indices().rev().take(char_count).last().map_or(0, |(start, _)| start)..]
}

/// Whether an affix is `character` alone, since a CJK character carries as much information as
/// several letters.
///
/// Stored models depend on this exact range. It starts at the first CJK block and, unlike the Han
/// script, includes kana, Hangul, full-width punctuation and emoji.
pub fn is_single_character_affix(character: char) -> bool {
    character >= '\u{2e80}'
}
