//! Shares what a small corpus says about each word between the forms of that word.
//!
//! Training splits rare words at several granularities and aligns each split corpus. From those
//! alignments come the translations of substrings (`guesser`), of whole words (`lexicon`) and of
//! letters (`transliteration`). They add options for unknown and rare words, and features to all
//! options (`overlap`). No single segmentation is ever chosen, and every option is whole words.

mod affix_model;
mod affixed_copies;
mod copy_model;
mod counting;
mod extensions;
mod guess;
mod guesser;
mod letter_alignment;
mod lexicon;
mod lexicon_options;
mod ngrams;
mod overlap;
mod spelling_index;
mod splitting;
mod stored_rows;
mod table;
mod training;
mod transliteration;
mod word_cache;
mod word_options;
mod word_translations;

pub(crate) use extensions::SubwordModels;
pub(crate) use training::{MAX_PAIR_COUNT, SubwordStatistics, needs_subword_table};
pub(crate) use transliteration::count_spellings;
