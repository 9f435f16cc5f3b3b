//! What the option sources for single words have in common.

use polyseme_decoder::{ProposedOption, Sentence, Span};
use polyseme_text::{Link, fold_spelling};

use super::ngrams::for_each_ngram;

/// Longer words are only copied.
pub const MAX_WORD_BYTES: usize = 120;

/// A less probable guess may contain a name only if the source word resembles it.
const MIN_UNRELATED_NAME_PROBABILITY: f32 = 0.25;
/// Shorter capitalised words, such as `I` and `Mr`, are no names.
const MIN_NAME_LENGTH: usize = 4;

/// Whether a guess would put a name into the translation that `word` gives no sign of. A wrong name
/// misleads more than a copied word does.
pub fn invents_name(word: &str, target: &str, probability: f32) -> bool {
    let list_trigrams = |text: &str| {
        let mut hashes = Vec::new();
        for_each_ngram(&fold_spelling(text), 3..=3, |hash| hashes.push(hash));
        hashes
    };
    let is_name =
        |text: &&str| text.contains(char::is_uppercase) && text.chars().count() >= MIN_NAME_LENGTH;
    probability < MIN_UNRELATED_NAME_PROBABILITY
        && target.split(' ').filter(is_name).any(|name| {
            let source_trigrams = list_trigrams(word);
            let name_trigrams = list_trigrams(name);
            let shared = name_trigrams.iter().filter(|hash| source_trigrams.contains(hash));
            3 * shared.count() < name_trigrams.len()
        })
}

/// For each word, how often the phrase table extracted it by itself; `None` for an OOV word.
pub fn find_extraction_counts(sentence: &Sentence, spans: &[Span]) -> Vec<Option<u32>> {
    let mut counts = vec![None; sentence.words.len()];
    for span in spans.iter().filter(|span| span.range.len() == 1) {
        counts[span.range.start] = Some(span.candidates.source_count().unwrap_or(u32::MAX));
    }
    counts
}

/// A guess for the source word at `position`, which is aligned to all of `words`.
pub fn create_word_option(
    position: usize,
    words: Vec<String>,
    feature_values: Vec<f32>,
) -> ProposedOption {
    ProposedOption {
        source: position..position + 1,
        alignment: (0..words.len() as u16).map(|target| Link { source: 0, target }).collect(),
        words,
        feature_values,
        is_guess: true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_improbable_guess_needs_a_similar_spelling_for_its_name() {
        assert!(invents_name("likaSimba", "of Norris", 0.05));
        assert!(!invents_name("likaSimba", "of Simba", 0.05));
        assert!(!invents_name("eMelika", "in America", 0.6));
        assert!(!invents_name("ngibona", "I see", 0.05));
    }
}
