//! Word alignment for Polyseme.
//!
//! Two hidden Markov models, one for each direction, are trained to agree (Liang, Taskar and Klein
//! 2006). They share one sparse table of link counts, back off to word prefixes, and learn a jump
//! distribution for each frequent word. The links are the same for any thread count.
//!
//! ```
//! use polyseme_align::{Aligner, Heuristic};
//! use polyseme_text::{Corpus, format_links};
//!
//! let source: Corpus = ["la maison", "la fleur", "une maison"].into_iter().collect();
//! let target: Corpus = ["the house", "the flower", "a house"].into_iter().collect();
//! let aligner = Aligner::train(&source, &target, &|_| {})?;
//! let alignments = aligner.align(&source, &target, Heuristic::default(), &|_| {})?;
//!
//! let mut text = String::new();
//! format_links(alignments[1].iter().copied(), &mut text);
//! assert_eq!(text, "0-0 1-1");
//! # Ok::<(), polyseme_storage::Error>(())
//! ```

mod aligner;
mod counts;
mod decoding;
mod hmm;
mod jumps;
mod lexicon;
mod matrix;
mod pair_table;
mod posteriors;
mod side_vocabulary;
mod symmetrize;
mod training;
mod window;

pub use aligner::{Aligner, MAX_SENTENCE_WORDS, align};
pub use symmetrize::Heuristic;
