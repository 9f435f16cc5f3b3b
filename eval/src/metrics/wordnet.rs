//! The synsets of English words, from WordNet's index and exception files.

use std::env;
use std::path::{Path, PathBuf};

use polyseme_storage::{Error, Result};
use polyseme_text::{Lines, Vocab, split_words};
use polyseme_util::Ragged;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// The message for a missing WordNet database.
pub const WORDNET_INSTALL_HINT: &str = "METEOR with synonyms needs WordNet: run `apt install \
    wordnet-base`, or `python -m nltk.downloader wordnet` and unzip it, or set WNSEARCHDIR to its \
    directory";

/// Synset ids: the offset in the data file, shifted left by 2, plus the part-of-speech index.
pub(crate) type Synsets = SmallVec<[u32; 16]>;

/// The parts of speech, each with the suffix replacement rules of morphy(7).
#[rustfmt::skip]
const PARTS_OF_SPEECH: [(&str, &[(&str, &str)]); 4] = [
    ("noun", &[("s", ""), ("ses", "s"), ("xes", "x"), ("zes", "z"), ("ches", "ch"),
               ("shes", "sh"), ("men", "man"), ("ies", "y")]),
    ("verb", &[("s", ""), ("ies", "y"), ("es", "e"), ("es", ""), ("ed", "e"), ("ed", ""),
               ("ing", "e"), ("ing", "")]),
    ("adj", &[("er", ""), ("est", ""), ("er", "e"), ("est", "e")]),
    ("adv", &[]),
];

pub(crate) struct WordNet {
    indexes: Vec<LemmaIndex>,
}

struct LemmaIndex {
    lemmas: Vocab,
    synsets: Ragged<u32>,
    /// The lemmas of each irregular form.
    exceptions: FxHashMap<String, Vec<String>>,
}

/// Finds the database in `directory`, or in the subdirectory that WordNet or NLTK installs.
fn find_database_in(directory: &Path) -> Option<PathBuf> {
    let candidates =
        ["", "dict", "wordnet", "corpora/wordnet"].map(|subdirectory| directory.join(subdirectory));
    candidates.into_iter().find(|candidate| candidate.join("index.noun").is_file())
}

/// Searches the default directories of WordNet's tools, Debian and NLTK.
pub fn find_wordnet() -> Option<PathBuf> {
    let variables = ["WNSEARCHDIR", "NLTK_DATA"].into_iter().filter_map(env::var_os);
    let mut candidates: Vec<_> =
        variables.flat_map(|paths| Vec::from_iter(env::split_paths(&paths))).collect();
    candidates.push("/usr/share/wordnet".into());
    candidates.extend(env::home_dir().map(|home| home.join("nltk_data")));
    candidates.extend(["/usr/share/nltk_data", "/usr/local/share/nltk_data"].map(PathBuf::from));
    candidates.iter().find_map(|candidate| find_database_in(candidate))
}

impl LemmaIndex {
    fn read(directory: &Path, part_of_speech: usize) -> Result<Self> {
        let name = PARTS_OF_SPEECH[part_of_speech].0;
        let (mut lemmas, mut synsets) = (Vocab::default(), Ragged::default());
        let mut lines = Lines::open(directory.join(format!("index.{name}")))?;
        while lines.advance()? {
            let line = lines.line();
            let lemma = line.split(' ').next().unwrap_or_default();
            // Skips the licence header, which is indented, and multiword lemmas, which METEOR never
            // matches.
            if lemma.is_empty() || lemma.contains('_') {
                continue;
            }
            let offsets = split_words(line).rev().take_while(|field| field.len() == 8);
            let offsets = offsets.map_while(|field| field.parse::<u32>().ok());
            let row: Synsets = offsets.map(|offset| offset << 2 | part_of_speech as u32).collect();
            if row.is_empty() || lemmas.intern(lemma) as usize != synsets.len() {
                return Err(lines.error("invalid WordNet index entry: expected a unique lemma with 8-digit synset offsets"));
            }
            synsets.push(row);
        }
        let mut exceptions = FxHashMap::<_, Vec<_>>::default();
        for line in Lines::read_all(directory.join(format!("{name}.exc")))? {
            let mut forms = split_words(&line);
            let form = forms.next().unwrap_or_default();
            exceptions.entry(form.to_owned()).or_default().extend(forms.map(String::from));
        }
        Ok(Self { lemmas, synsets, exceptions })
    }
}

impl WordNet {
    pub fn read(directory: &Path) -> Result<Self> {
        let message = "no WordNet database (index.noun) in this directory";
        let directory =
            find_database_in(directory).ok_or_else(|| Error::file(directory, message))?;
        let indexes: Vec<_> = (0..PARTS_OF_SPEECH.len())
            .into_par_iter()
            .map(|part_of_speech| LemmaIndex::read(&directory, part_of_speech))
            .collect();
        Ok(Self { indexes: indexes.into_iter().collect::<Result<_>>()? })
    }

    /// The synsets of every lemma that a lower-case word may be a form of.
    pub fn find_synsets(&self, word: &str) -> Synsets {
        let mut synsets = Synsets::new();
        for (index, (name, rules)) in self.indexes.iter().zip(PARTS_OF_SPEECH) {
            let mut add_synsets = |lemma: &str| {
                if let Some(id) = index.lemmas.id(lemma) {
                    synsets.extend_from_slice(&index.synsets[id as usize]);
                }
            };
            add_synsets(word);
            if let Some(lemmas) = index.exceptions.get(word) {
                lemmas.iter().for_each(|lemma| add_synsets(lemma));
            } else if name != "noun" || word.len() > 2 && !word.ends_with("ss") {
                // Like WordNet's morphy, treats neither `as` nor `pass` as a plural.
                for (suffix, replacement) in rules {
                    word.strip_suffix(suffix)
                        .inspect(|stem| add_synsets(&[stem, *replacement].concat()));
                }
            }
        }
        synsets.sort_unstable();
        synsets.dedup();
        synsets
    }
}
