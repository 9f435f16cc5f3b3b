//! Maps the words or characters of one sentence's references to dense ids that index arrays.

use std::hash::Hash;

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::tokenizer::is_space;

pub type Symbol = u32;

/// The id of any item that occurs in no reference, and so matches nothing.
const UNKNOWN: Symbol = 0;
const ASCII_SYMBOL_COUNT: Symbol = 128;

pub struct Alphabet<T> {
    symbols: FxHashMap<T, Symbol>,
    /// The lowest symbol in `symbols`; lower ones are reserved.
    first_symbol: Symbol,
}

impl<T: Hash + Eq> Alphabet<T> {
    /// One more than the highest symbol.
    pub fn size(&self) -> usize {
        self.first_symbol as usize + self.symbols.len()
    }

    fn intern(&mut self, item: T) -> Symbol {
        let next = self.size() as Symbol;
        *self.symbols.entry(item).or_insert(next)
    }

    fn get_symbol(&self, item: T) -> Symbol {
        self.symbols.get(&item).copied().unwrap_or(UNKNOWN)
    }
}

impl<'a> Alphabet<&'a str> {
    /// Builds the alphabet of `references`, and encodes them with it.
    pub fn from_words(references: &[Vec<&'a str>]) -> (Self, Vec<Vec<Symbol>>) {
        let capacity = references.iter().map(Vec::len).sum();
        let symbols = FxHashMap::with_capacity_and_hasher(capacity, FxBuildHasher);
        let mut alphabet = Self { symbols, first_symbol: UNKNOWN + 1 };
        let encode =
            |words: &Vec<&'a str>| words.iter().map(|word| alphabet.intern(word)).collect();
        let references = references.iter().map(encode).collect();
        (alphabet, references)
    }

    pub fn encode_words(&self, words: &[&'a str]) -> Vec<Symbol> {
        words.iter().map(|word| self.get_symbol(word)).collect()
    }
}

impl Alphabet<char> {
    /// Like `from_words`, for the characters other than white space.
    pub fn from_characters(references: &[impl AsRef<str>]) -> (Self, Vec<Vec<Symbol>>) {
        let mut alphabet =
            Self { symbols: FxHashMap::default(), first_symbol: ASCII_SYMBOL_COUNT + 1 };
        let encode =
            |line: &_| encode_line(AsRef::as_ref(line), |character| alphabet.intern(character));
        let references = references.iter().map(encode).collect();
        (alphabet, references)
    }

    pub fn encode_characters(&self, line: &str) -> Vec<Symbol> {
        encode_line(line, |character| self.get_symbol(character))
    }
}

fn encode_line(line: &str, mut encode_non_ascii: impl FnMut(char) -> Symbol) -> Vec<Symbol> {
    let mut symbols = vec![UNKNOWN; line.len()];
    let mut length = 0;
    for character in line.chars() {
        // Branchless, as spaces are unpredictable: always write, and advance only after a
        // non-space.
        if character.is_ascii() {
            symbols[length] = character as Symbol + 1;
            length += usize::from(!matches!(character, '\t'..='\r' | '\x1c'..=' '));
        } else if !is_space(character) {
            symbols[length] = encode_non_ascii(character);
            length += 1;
        }
    }
    symbols.truncate(length);
    symbols
}
