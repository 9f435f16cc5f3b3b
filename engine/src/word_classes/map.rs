//! Maps any word to its class: a frequent word by itself, and any other by its spelling.

use std::path::Path;

use hashbrown::HashMap;
use polyseme_decoder::WordClasses;
use polyseme_storage::Result;
use polyseme_storage::model_file::{FileFormat, ModelFile, ModelFileWriter, Section};
use polyseme_text::{Corpus, StoredVocab, Vocab, WordShape, fold_spelling};

use super::clustering::cluster_words;

const FORMAT: FileFormat = FileFormat { name: "word class map", tag: *b"classes ", version: 1 };
const CLASS_COUNT: usize = 100;
/// For each of a word's keys, the number of running words that must share it.
const MIN_KEY_COUNTS: [usize; 4] = [4, 20, 20, 0];

pub struct WordClassMap {
    keys: StoredVocab,
    /// By key id.
    classes: Section<u32>,
}

/// The keys under which `word` may be clustered, from specific to general. All but the first
/// contain a space, so they equal no word.
fn list_keys(word: &str) -> [String; MIN_KEY_COUNTS.len()] {
    let (shape, affix_lengths) = match WordShape::classify(word) {
        _ if word.starts_with(char::is_uppercase) => ("capitalized", [(0, 0); 3]),
        WordShape::Plain => ("plain", [(2, 2), (0, 2), (0, 0)]),
        WordShape::Prefixed { .. } => ("prefixed", [(2, 0), (1, 0), (0, 0)]),
        WordShape::Opaque => ("opaque", [(0, 0); 3]),
    };
    let folded = fold_spelling(word);
    let [specific, general, fallback] = affix_lengths.map(|(prefix_length, suffix_length)| {
        let prefix = String::from_iter(folded.chars().take(prefix_length));
        let suffix = String::from_iter(folded.chars().rev().take(suffix_length));
        format!("{shape} {prefix} {suffix}")
    });
    [word.into(), specific, general, fallback]
}

/// Returns `corpus` with each word replaced by its first key that is frequent enough.
fn replace_rare_words(corpus: &Corpus) -> Corpus {
    let counts = corpus.count_words();
    let word_keys = Vec::from_iter(corpus.vocab.iter().map(list_keys));
    let (mut levels, mut remaining) = (vec![0; counts.len()], Vec::from_iter(0..counts.len()));
    for (level, min_count) in MIN_KEY_COUNTS.into_iter().enumerate() {
        let mut totals = HashMap::<&str, usize>::new();
        for &word in &remaining {
            levels[word] = level;
            *totals.entry(&word_keys[word][level]).or_default() += counts[word];
        }
        remaining.retain(|&word| totals[&*word_keys[word][level]] < min_count);
    }
    replace_words(corpus, word_keys.iter().zip(levels).map(|(keys, level)| &keys[level]))
}

/// `replacements` has one word for each word id of `corpus`.
fn replace_words(corpus: &Corpus, replacements: impl Iterator<Item: AsRef<str>>) -> Corpus {
    let mut vocab = Vocab::default();
    let ids = Vec::from_iter(replacements.map(|word| vocab.intern(word.as_ref())));
    let sentences = corpus.sentences.iter().map(|words| words.iter().map(|&id| ids[id as usize]));
    Corpus { sentences: sentences.collect(), vocab }
}

impl WordClassMap {
    /// Clusters the words of `corpus`, and writes the map to `path`.
    pub fn train(corpus: &Corpus, path: &Path) -> Result<()> {
        let keyed = replace_rare_words(corpus);
        let mut writer = ModelFileWriter::create(path, &FORMAT)?;
        keyed.vocab.write_to(&mut writer, "keys")?;
        writer.write_section("classes", &cluster_words(&keyed, CLASS_COUNT))?;
        writer.finish().map(drop)
    }

    pub fn open(path: &Path) -> Result<Self> {
        let file = ModelFile::open(path, &FORMAT)?;
        let (keys, classes) = (StoredVocab::open(&file, "keys")?, file.read_section("classes")?);
        if keys.len() != classes.len() {
            return Err(file.corrupted("sections `keys` and `classes` differ in length"));
        }
        Ok(Self { keys, classes })
    }

    /// Returns `corpus` with each word replaced by the name of its class.
    pub fn apply(&self, corpus: &Corpus) -> Corpus {
        replace_words(corpus, corpus.vocab.iter().map(|word| self.get_class(word)))
    }
}

impl WordClasses for WordClassMap {
    fn get_class(&self, word: &str) -> String {
        let find_by_spelling = || list_keys(word).iter().find_map(|key| self.keys.id(key));
        let id = self.keys.id(word).or_else(find_by_spelling);
        id.map_or_else(|| "none".into(), |id| self.classes[id as usize].to_string())
    }
}
