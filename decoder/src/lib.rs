//! The beam search decoder of Polyseme.
//!
//! Feature values follow Moses' conventions, so Moses' weights apply. The search algorithm differs.
//! [`SenseScorer`], [`OptionSource`] and [`Rescorer`] add tunable features.
//!
//! ```
//! use polyseme_decoder::{Decoder, FeatureLayout, Models, SearchRequest, SearchSettings};
//! use polyseme_decoder::{Sentence, TableFeature};
//! use polyseme_text::Lines;
//!
//! let text = "la ||| the ||| 1\nmaison ||| house ||| 0.8\nmaison ||| home ||| 0.2";
//! let table = polyseme_phrase_table::import(Lines::new("table", text.as_bytes())?, vec![], 0, None)?;
//! let tables = vec![TableFeature { name: "Table".into(), table: table.into(), limit: 20 }];
//! let models = Models { tables, ..Models::default() };
//!
//! let weights = FeatureLayout::from_models(&models)?.default_weights().to_vec();
//! let decoder = Decoder::new(models, weights, SearchSettings::default())?;
//! let sentence = decoder.prepare(Sentence::from_tokenized("la maison").into())?;
//! let result = decoder.search(&sentence, &SearchRequest::default())?;
//! assert!(result.best.words().eq(["the", "house"]));
//! # Ok::<(), polyseme_decoder::Error>(())
//! ```

mod branchless;
mod constraints;
mod coverage;
mod decoder;
mod error;
mod features;
mod input;
mod limits;
mod options;
mod output;
mod pool;
mod request;
mod search;
mod top_k;
mod translation;

pub use constraints::Constraints;
pub use decoder::Decoder;
pub use error::{Error, ScorerError};
pub use features::adaptation::{Adaptation, AdaptationFeatures, AdaptedOption, BigramScores};
pub use features::extension::ExtensionFeature;
pub use features::history::{
    HISTORY_LENGTH, History, HistoryScorer, TargetWord, assign_source_positions,
};
pub use features::layout::{Feature, FeatureLayout};
pub use features::models::{
    Extensions, LanguageModelFeature, Models, ReorderingFeature, TableFeature, WordClasses,
};
pub use features::option_source::{OptionSource, ProposedOption};
pub use features::reordering::ReorderingKind;
pub use features::rescorer::Rescorer;
pub use features::sense_scorer::{Evidence, SenseScorer};
pub use features::sense_scores::{
    MAX_SCORED_JUMP, SenseFeature, SenseFeatureKind, SenseScores, Span,
};
pub use input::{ForcedMode, ForcedTranslation, Input};
pub use limits::{MAX_BEAM, MAX_DISTORTION, MAX_N_BEST, MAX_SEARCH_BYTES, MAX_SENTENCE_WORDS};
pub use options::lookup::Lookup;
pub use options::prepared::PreparedSentence;
pub use polyseme_text::Sentence;
pub use request::{NBest, SearchRequest, SearchResult, SearchSettings};
pub use translation::{GraphArc, Origin, Phrase, Translation};
