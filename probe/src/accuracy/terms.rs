//! Finds target words and phrases in a translation, whatever its case and tokenisation.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Splits `text` into lower-cased runs of letters, marks and digits. Chinese, Japanese, Thai and
/// Lao, which are written without spaces, are split into characters.
pub fn split_words(text: &str) -> Vec<String> {
    // Moses' escapes, all of which stand for punctuation.
    let entities = ["&apos;", "&quot;", "&amp;", "&lt;", "&gt;", "&#91;", "&#93;", "&#124;"];
    let text = entities.iter().fold(text.to_owned(), |text, entity| text.replace(entity, " "));
    let mut separated = String::new();
    for character in text.nfkc().flat_map(char::to_lowercase) {
        match character {
            // Lower-casing `İ` yields `i` and this combining dot.
            '\u{307}' => {}
            _ if !character.is_alphanumeric() && !is_combining_mark(character) => {
                separated.push(' ')
            }
            '\u{e00}'..='\u{eff}' | '\u{3040}'..='\u{9fff}' => {
                separated.extend([' ', character, ' '])
            }
            _ => separated.push(character),
        }
    }
    separated.split_whitespace().map(str::to_owned).collect()
}

/// A word or phrase to look for.
#[derive(Clone, Debug, PartialEq)]
pub struct Term {
    /// Never empty.
    words: Vec<String>,
    /// Whether the last word matches as a prefix, as in `aim*`.
    is_prefix: bool,
}

impl Term {
    pub fn new(text: &str) -> Option<Self> {
        let words = split_words(text);
        (!words.is_empty()).then(|| Self { words, is_prefix: text.trim_end().ends_with('*') })
    }

    pub fn map_words(&self, transform: impl Fn(&String) -> String) -> Self {
        Self { words: self.words.iter().map(transform).collect(), is_prefix: self.is_prefix }
    }

    fn occurs_in(&self, sentence: &[String]) -> bool {
        let last_index = self.words.len() - 1;
        sentence.windows(self.words.len()).any(|window| {
            let suffix = window[last_index].strip_prefix(&self.words[last_index]);
            window[..last_index] == self.words[..last_index]
                && suffix.is_some_and(|suffix| self.is_prefix || suffix.is_empty())
        })
    }
}

pub fn contains_any_term(terms: &[Term], sentence: &[String]) -> bool {
    terms.iter().any(|term| term.occurs_in(sentence))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn terms_match_whole_words_in_any_script_or_escaping() {
        let occurs_in = |term, sentence| Term::new(term).unwrap().occurs_in(&split_words(sentence));
        assert!(occurs_in("bord de l'eau", "au bord de l&apos; eau"));
        assert!(occurs_in("iyi", "İyi günler"));
        assert!(occurs_in("ธนาคาร", "ไปธนาคารแล้ว"));
        assert!(!occurs_in("या", "क्या"));
    }
}
