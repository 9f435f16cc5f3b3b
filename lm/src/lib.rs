//! N-gram language models for Polyseme: Kneser-Ney estimation, ARPA and KenLM files, and queries
//! that read one cache line per n-gram.
//!
//! ```
//! use polyseme_lm::{EstimationOptions, estimate};
//! use polyseme_text::Corpus;
//!
//! let corpus: Corpus = ["the cat sat", "the cat ran", "a dog sat"].into_iter().collect();
//! let model = estimate(&[&corpus], &EstimationOptions::default(), None, &|_| ())?.open()?;
//! let (_, after_the) = model.score(&model.begin_state(), model.word_id("the"));
//! let (cat, _) = model.score(&after_the, model.word_id("cat"));
//! let (dog, _) = model.score(&after_the, model.word_id("dog"));
//! assert!(cat > dog);
//! # Ok::<(), polyseme_storage::Error>(())
//! ```

mod arpa_reader;
mod arpa_writer;
mod bucket;
mod converter;
mod estimate;
mod file_writer;
mod format;
mod index;
mod kenlm;
mod key;
mod listing;
mod markers;
mod model;
mod order;
mod output_file;
mod perplexity;
mod sentences;
mod state;
mod tables;

pub use estimate::{EstimatedModel, EstimationOptions, estimate};
pub use model::LanguageModel;
pub use order::MAX_ORDER;
pub use output_file::OutputFormat;
pub use perplexity::PerplexityStatistics;
pub use sentences::ScoredWord;
pub use state::State;
