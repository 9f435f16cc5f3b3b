//! A glossary's entries in a model's words, and the search for them in a sentence.

use std::ops::Range;
use std::path::Path;

use hashbrown::HashMap;
use polyseme_decoder::MAX_DISTORTION;
use polyseme_text::{
    CorpusError, Language, Lines, MarkedToken, PairOptions, Pairs, fold_case,
    is_unnumbered_placeholder, is_unspaced_script,
};

use crate::error::{Error, Result};
use crate::preprocessing::Preprocessor;

/// Terms with their translations, for [`Translator::with_glossary`](crate::Translator::with_glossary).
pub struct Glossary {
    /// Keyed by the case-folded term. Each proper prefix of a term has a key too, maybe without entries.
    entries_by_key: HashMap<String, Vec<Entry>>,
    source_language: Language,
    skipped_count: usize,
}

struct Entry {
    /// The term in the case that the glossary gives it.
    term: String,
    /// `None` if the term is not to be translated.
    translation: Option<TermTranslation>,
}

struct TermTranslation {
    words: Vec<String>,
    /// For an occurrence in lower case, if the term is capitalized: `File,Fichier` gives `fichier`.
    truecased_words: Vec<String>,
}

/// An occurrence of a term.
pub(super) struct TermMatch {
    pub span: Range<usize>,
    /// The target words of each different translation, in the glossary's order.
    pub translations: Vec<Vec<String>>,
}

impl Glossary {
    /// Reads a TSV, CSV or TBX file in the direction of the model that `preprocessor` belongs to.
    pub fn open(path: impl AsRef<Path>, preprocessor: &Preprocessor) -> Result<Self> {
        let path = path.as_ref();
        let options = preprocessor.settings().complete_pair_options(&PairOptions::default());
        let pairs = Pairs::read_terms(Lines::open(path)?, &options).map_err(|error| match error {
            CorpusError::Storage(cause) => Error::Storage(cause),
            CorpusError::UnknownFormat { path } => Error::InvalidGlossary(format!(
                "{}: expected TBX, or a term and its translation on each line, separated by a tab or a comma",
                path.display()
            )),
            other => Error::InvalidGlossary(other.to_string()),
        })?;
        let [terms, translations] = &pairs.sides;
        let create_error =
            |message| Error::InvalidGlossary(format!("{}: {message}", path.display()));
        let glossary = Self::new(terms.lines().zip(translations.lines()), preprocessor)
            .map_err(|error| create_error(error.to_string()))?;
        if glossary.entries_by_key.is_empty() {
            return Err(create_error("no entry has both a term and a translation".into()));
        }
        Ok(glossary)
    }

    /// Takes `(term, translation)` pairs. A repeated term has several translations, and a term
    /// that equals its translation is copied as the sentence has it.
    pub fn new<'a>(
        pairs: impl IntoIterator<Item = (&'a str, &'a str)>,
        preprocessor: &Preprocessor,
    ) -> Result<Self> {
        let [source_language, _] = preprocessor.settings().get_languages();
        let source_language = source_language.unwrap_or_else(Language::undetermined);
        let mut glossary =
            Self { entries_by_key: HashMap::new(), source_language, skipped_count: 0 };
        for (term, translation) in pairs {
            let (term, translation) = (term.trim(), translation.trim());
            let words = preprocessor.tokenize_term(term)?;
            let [target_words, truecased_words] =
                preprocessor.tokenize_term_translation(translation);
            // The decoder could not keep a placeholder inside a term in order with the others.
            if words.is_empty() || target_words.is_empty() || is_unnumbered_placeholder(term) {
                glossary.skipped_count += usize::from(!term.is_empty() || !translation.is_empty());
                continue;
            }
            if words.len() > MAX_DISTORTION {
                return Err(Error::InvalidGlossary(format!(
                    "the term `{} ...` has {} words, and the limit is {MAX_DISTORTION}",
                    words[..5].join(" "),
                    words.len()
                )));
            }
            let translation = (term != translation)
                .then_some(TermTranslation { words: target_words, truecased_words });
            glossary.insert_entry(&words, translation);
        }
        Ok(glossary)
    }

    /// The number of entries that lack a term or a translation, or whose term has a placeholder
    /// such as `%s`.
    pub fn skipped_count(&self) -> usize {
        self.skipped_count
    }

    fn insert_entry(&mut self, words: &[String], translation: Option<TermTranslation>) {
        let term = join_words(words);
        let key = fold_case(&term, &self.source_language);
        // In a script without spaces, a sentence may split the term at any character.
        for (offset, next) in key.char_indices().skip(1) {
            if next == ' ' || is_unspaced_script(next) {
                self.entries_by_key.entry_ref(&key[..offset]).or_default();
            }
        }
        self.entries_by_key.entry(key).or_default().push(Entry { term, translation });
    }

    /// Returns disjoint occurrences in the written `words`, outside the words that are `is_taken`.
    /// Of two that overlap, the longer one wins, and then the earlier.
    pub(super) fn find_matches(&self, words: &[String], mut is_taken: Vec<bool>) -> Vec<TermMatch> {
        let folded =
            Vec::from_iter(words.iter().map(|word| fold_case(word, &self.source_language)));
        let mut occurrences = Vec::new();
        for start in 0..words.len() {
            let mut key = String::new();
            for (index, word) in folded.iter().enumerate().skip(start).take(MAX_DISTORTION) {
                append_word(&mut key, word);
                let Some(entries) = self.entries_by_key.get(&key) else { break };
                if !entries.is_empty() {
                    occurrences.push((start..index + 1, key.chars().count(), entries));
                }
            }
        }
        occurrences.sort_by_key(|(span, length, _)| std::cmp::Reverse((span.len(), *length)));
        let mut matches = Vec::new();
        for (span, _, entries) in occurrences {
            if !is_taken[span.clone()].contains(&true) {
                is_taken[span.clone()].fill(true);
                let translations = list_translations(entries, &words[span.clone()]);
                matches.push(TermMatch { span, translations });
            }
        }
        matches
    }
}

/// Entries in the case of `words` exclude the others, which separates `Turkey` from `turkey`.
fn list_translations(entries: &[Entry], words: &[String]) -> Vec<Vec<String>> {
    let text = join_words(words);
    let has_exact_entry = entries.iter().any(|entry| entry.term == text);
    let is_lowercase = !text.contains(char::is_uppercase);
    let mut translations = Vec::new();
    for entry in entries.iter().filter(|entry| !has_exact_entry || entry.term == text) {
        let translation = match &entry.translation {
            None => words,
            Some(translation) if is_lowercase && entry.term != text => &translation.truecased_words,
            Some(translation) => &translation.words,
        };
        if !translations.iter().any(|previous| previous == translation) {
            translations.push(translation.to_vec());
        }
    }
    translations
}

fn join_words(words: &[String]) -> String {
    let mut text = String::new();
    words.iter().for_each(|word| append_word(&mut text, word));
    text
}

/// Omits spacing marks, and the space between two words of a script that is written without any.
fn append_word(text: &mut String, word: &str) {
    let word = MarkedToken::parse(word).text;
    let is_unspaced = text.ends_with(is_unspaced_script) && word.starts_with(is_unspaced_script);
    if !text.is_empty() && !is_unspaced {
        text.push(' ');
    }
    text.push_str(word);
}
