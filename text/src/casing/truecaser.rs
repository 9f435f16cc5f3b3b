//! The model of each word's usual case.

use std::path::Path;
use std::sync::OnceLock;

use hashbrown::HashMap;
use polyseme_storage::Result;
use polyseme_storage::model_file::{FileFormat, ModelFile, ModelFileWriter};
use rayon::prelude::*;

use super::mapping::{has_inner_capital, is_capitalized, is_upper, to_lowercase, to_uppercase};
use super::restoration::SourceCasing;
use super::style::{LineStyle, SentenceTracker, detect_style};
use crate::corpus::vocab::{StoredVocab, Vocab};
use crate::input::lines::split_words;
use crate::input::text::Text;
use crate::language::Language;
use crate::tokenize::Tokenizer;

const FORMAT: FileFormat = FileFormat { name: "casing model", tag: *b"casing  ", version: 1 };
/// In running text, an unknown word of up to this many capitals is an acronym: `WHO` is not `who`.
const MAX_ACRONYM_LENGTH: usize = 3;

/// Maps a word to its most frequent form inside sentences.
pub struct Truecaser {
    language: Language,
    lowercase_forms: StoredVocab,
    /// Has the same ids as `lowercase_forms`.
    usual_forms: StoredVocab,
    /// The ids of words whose upper case loses information (`ΚΑΛΗΜΕΡΑ`, `STRASSE`), by that form.
    ids_by_uppercase: OnceLock<HashMap<String, u32>>,
}

impl Truecaser {
    /// Trains on tokenized `text`, and writes the model to `path`.
    pub fn train(text: &Text, language: &Language, path: &Path) -> Result<Self> {
        let mut forms: Vec<_> = count_forms(text)
            .into_iter()
            .map(|(form, count)| (to_lowercase(form, language), count, form))
            .collect();
        // Of equally frequent forms the one in lower case sorts last, and is selected.
        forms.par_sort_unstable();
        let (mut lowercase_forms, mut usual_forms) = (Vocab::default(), Vocab::default());
        for variants in forms.chunk_by(|first, second| first.0 == second.0) {
            let (lowercase, _, form) = &variants[variants.len() - 1];
            lowercase_forms.intern(lowercase);
            usual_forms.intern(form);
        }
        let mut writer = ModelFileWriter::create(path, &FORMAT)?;
        lowercase_forms.write_to(&mut writer, "lowercase")?;
        usual_forms.write_to(&mut writer, "usual")?;
        Self::read(&writer.finish()?, language)
    }

    pub fn open(path: &Path, language: &Language) -> Result<Self> {
        Self::read(&ModelFile::open(path, &FORMAT)?, language)
    }

    fn read(model_file: &ModelFile, language: &Language) -> Result<Self> {
        let lowercase_forms = StoredVocab::open(model_file, "lowercase")?;
        let usual_forms = StoredVocab::open(model_file, "usual")?;
        let (expected, actual) = (lowercase_forms.len(), usual_forms.len());
        if actual != expected {
            return Err(model_file
                .corrupted(format!("section `usual` has {actual} words, expected {expected}")));
        }
        Ok(Self {
            language: language.clone(),
            lowercase_forms,
            usual_forms,
            ids_by_uppercase: OnceLock::new(),
        })
    }

    /// Gives its usual form to each of a line's `words` that starts a sentence, or is in a line in
    /// capitals. Literals of `tokenizer` are unchanged.
    pub fn apply<'a>(&'a self, words: &mut [&'a str], tokenizer: &Tokenizer) {
        self.apply_style(words, tokenizer);
    }

    /// As [`apply`](Self::apply), for a source line. A word that is not `is_known` in its written
    /// case also takes its usual one. Inside a sentence such a word may be a name (`Rose`), so its
    /// usual form must also be `is_reliable`.
    pub fn apply_to_source<'a>(
        &'a self,
        words: &mut [&'a str],
        tokenizer: &Tokenizer,
        is_known: impl Fn(&str) -> bool,
        is_reliable: impl Fn(&str) -> bool,
    ) -> SourceCasing {
        let written_words = words.to_vec();
        let has_lowercase_word = words.iter().any(|word| word.starts_with(char::is_lowercase));
        let (style, mut tracker) = (self.apply_style(words, tokenizer), SentenceTracker::default());
        for (word, &written) in words.iter_mut().zip(&written_words) {
            let may_be_name = !tracker.advance(written) && style == LineStyle::Sentence;
            let is_acronym = is_upper(written) && written.chars().count() <= MAX_ACRONYM_LENGTH;
            if !(is_known(word) || is_acronym && has_lowercase_word) {
                let usual_form = self.find_usual_form(written, tokenizer);
                let usual_form = usual_form.filter(|form| !may_be_name || is_reliable(form));
                *word = usual_form
                    .into_iter()
                    .chain([written])
                    .find(|form| is_known(form))
                    .unwrap_or(word);
            }
        }
        SourceCasing::new(style, &written_words, words)
    }

    fn apply_style<'a>(&'a self, words: &mut [&'a str], tokenizer: &Tokenizer) -> LineStyle {
        let (mut style, mut tracker) = (detect_style(words), SentenceTracker::default());
        let is_usually_lowercase = |word: &&str| {
            is_capitalized(word)
                && self.find_usual_form(word, tokenizer).is_some_and(|form| !is_capitalized(form))
        };
        // A line of names or of German nouns is no heading.
        if style == LineStyle::Title
            && !words
                .iter()
                .filter(|word| word.starts_with(char::is_alphabetic))
                .skip(1)
                .any(is_usually_lowercase)
        {
            style = LineStyle::Sentence;
        }
        for word in words {
            if style == LineStyle::Upper || tracker.advance(word) && !has_inner_capital(word) {
                *word = self.find_usual_form(word, tokenizer).unwrap_or(word);
            }
        }
        style
    }

    fn find_usual_form(&self, word: &str, tokenizer: &Tokenizer) -> Option<&str> {
        if tokenizer.extract_literal(word).is_some() {
            return None;
        }
        let find_uppercase = || {
            is_upper(word).then(|| {
                self.ids_by_uppercase
                    .get_or_init(|| self.index_uppercase_forms())
                    .get(word)
                    .copied()
            })?
        };
        let id =
            self.lowercase_forms.id(&to_lowercase(word, &self.language)).or_else(find_uppercase)?;
        Some(self.usual_forms.word(id))
    }

    fn index_uppercase_forms(&self) -> HashMap<String, u32> {
        let forms = self.lowercase_forms.iter().zip(0..).filter(|(form, _)| !form.is_ascii());
        let index_form = |(form, id): (&str, u32)| {
            let uppercase = to_uppercase(form, &self.language);
            (to_lowercase(&uppercase, &self.language) != form).then(|| (uppercase.into_owned(), id))
        };
        forms.filter_map(index_form).collect()
    }
}

/// Counts each cased form where neither its position nor its line's style explains its case.
fn count_forms(text: &Text) -> HashMap<&str, u64> {
    let count_line = |mut counts: HashMap<_, u64>, line| {
        let words: Vec<_> = split_words(line).collect();
        let (style, mut tracker) = (detect_style(&words), SentenceTracker::default());
        for word in words.into_iter().filter(|_| style != LineStyle::Upper) {
            let takes_capital = tracker.advance(word) || style == LineStyle::Title;
            if word.starts_with(|first: char| first.is_lowercase() || first.is_uppercase()) {
                *counts.entry(word).or_default() +=
                    u64::from(!(takes_capital && is_capitalized(word)));
            }
        }
        counts
    };
    text.par_lines().fold(HashMap::new, count_line).reduce(
        HashMap::new,
        |mut counts, other_counts| {
            other_counts
                .into_iter()
                .for_each(|(form, count)| *counts.entry(form).or_default() += count);
            counts
        },
    )
}
