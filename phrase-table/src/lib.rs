//! Phrase extraction and phrase tables for Polyseme.
//!
//! ```
//! use polyseme_phrase_table::{Candidates, import};
//! use polyseme_text::Lines;
//!
//! let text = "la ||| the ||| 0.5\nla maison ||| home ||| 0.2\nla maison ||| the house ||| 0.8";
//! let table = import(Lines::new("table", text.as_bytes())?, Vec::new(), 40, None)?;
//!
//! let mut phrases = Vec::new();
//! let sentence = ["la", "maison", "bleue"].map(|word| table.source_id(word));
//! table.for_each_prefix(&sentence, |len, phrase| phrases.push((len, phrase)))?;
//! let (len, longest) = phrases[1];
//!
//! let mut candidates = Candidates::default();
//! table.read_candidates(longest, &mut candidates)?;
//! let best: Vec<_> = candidates.get(0).words().iter().map(|&id| table.target_word(id)).collect();
//! assert_eq!((len, best), (2, vec!["the", "house"]));
//! # Ok::<(), polyseme_storage::Error>(())
//! ```

mod candidates;
mod compiled;
mod extraction;
mod logarithm;
mod moses;
mod pruning;
mod training;

pub use candidates::{
    Candidate, Candidates, DEFAULT_MAX_CANDIDATES, LOG_FLOOR, MAX_PHRASE_LEN, log_score,
};
pub use compiled::{PhraseId, PhraseTable};
pub use extraction::{AlignedRange, Extractor, for_each_consistent_span};
pub use moses::{Escaping, SixDigits, TextTable, export, import, import_declared};
pub use training::{
    DEFAULT_MAX_PHRASE_LEN, MAX_TRAINED_PHRASE_LEN, PairFilter, TrainOptions, train,
};
