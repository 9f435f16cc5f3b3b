//! What a tokenizer knows about its language.

use super::characters::{CharacterClass, classify_character, links_letters};
use crate::language::Language;

/// Selects the abbreviations, clitics and default spacing.
#[derive(Clone, Copy, PartialEq)]
pub enum Conventions {
    English,
    French,
    German,
    Spanish,
    /// Italian and Catalan, which elide articles as French does.
    Eliding,
    Japanese,
    /// Also for text of unknown language, which may be Chinese or Japanese.
    Chinese,
    General,
}

#[derive(Clone)]
pub struct Rules {
    pub conventions: Conventions,
    /// Symbols that are letters anywhere, and closing punctuation that is one inside a word.
    pub letters: Vec<char>,
    /// Whether ICU's dictionaries segment Japanese and Southeast Asian scripts.
    pub uses_dictionaries: bool,
}

impl Rules {
    pub fn new(language: &Language) -> Self {
        let conventions = match language.code() {
            "en" => Conventions::English,
            "fr" => Conventions::French,
            "de" => Conventions::German,
            "es" => Conventions::Spanish,
            "it" | "ca" => Conventions::Eliding,
            "ja" => Conventions::Japanese,
            "zh" | "yue" | "und" => Conventions::Chinese,
            _ => Conventions::General,
        };
        Self { conventions, letters: Vec::new(), uses_dictionaries: true }
    }

    #[inline]
    pub fn classify(&self, character: char) -> CharacterClass {
        match classify_character(character) {
            CharacterClass::Symbol if self.letters.contains(&character) => CharacterClass::WordPart,
            CharacterClass::ComplexLetter if !self.uses_dictionaries => CharacterClass::WordPart,
            class => class,
        }
    }

    #[inline]
    pub fn is_word_part(&self, character: char) -> bool {
        self.classify(character) == CharacterClass::WordPart
    }

    pub fn links_letters(&self, character: char) -> bool {
        links_letters(character) || self.letters.contains(&character)
    }
}
