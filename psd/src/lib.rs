//! Phrase sense disambiguation: scores a phrase table's candidates by their source context.
//!
//! A [`Labeler`] extracts training instances from an aligned corpus. A [`NetworkModel`] or an
//! [`EnsembleModel`] is trained on them, and its scorer disambiguates the selected [`Targets`] for
//! the decoder.
//!
//! ```
//! use std::sync::Arc;
//!
//! use polyseme_decoder::SenseScorer;
//! use polyseme_phrase_table::{TrainOptions, train};
//! use polyseme_psd::{Labeler, NetworkModel, NetworkScorer, Targets};
//! use polyseme_text::{Bitext, Link};
//!
//! let mut bitext = Bitext::default();
//! for pair in [["river bank", "fleuve rive"], ["savings bank", "épargne banque"]].repeat(50) {
//!     bitext.source.push(pair[0].split(' '));
//!     bitext.target.push(pair[1].split(' '));
//!     bitext.alignments.push([0, 1].map(|position| Link { source: position, target: position }));
//! }
//! let options = TrainOptions::default();
//! let table = train(&bitext, &options, None, &|_| ())?;
//! let labeler = Labeler::new(&table, &bitext, options.max_phrase_len);
//! let model = NetworkModel::train(&labeler, &[], &|_| ())?;
//!
//! let scorer = NetworkScorer::new(Arc::new(model), Targets::AllPhrases);
//! assert_eq!(scorer.features()[0].name, "SensePhrase");
//! # Ok::<(), polyseme_storage::Error>(())
//! ```

mod ensemble;
mod error;
mod evidence;
mod instances;
mod network;
mod sense_model_file;
mod table_identity;
mod targets;

pub use ensemble::{EnsembleCorpus, EnsembleModel, EnsembleScorer};
pub use error::Error;
pub use instances::{EncodedPair, Instance, Labeler};
pub use network::{NetworkModel, NetworkScorer};
pub use sense_model_file::SenseModelFile;
pub use targets::Targets;
