//! Tunes the weights of a log-linear model on n-best lists: MERT, batch MIRA and minimum risk.
//!
//! The crate is independent of the decoder. [`tune`] requests lists from an [`NBestGenerator`],
//! merges them into a pool, lets an [`Optimizer`] propose weights, and repeats.
//!
//! ```
//! use polyseme_eval::{Metric, MetricOptions, MetricScorer, References};
//! use polyseme_tune::{Hypothesis, NBestGenerator, TuningSettings, tune};
//!
//! /// Has two translations of one sentence, each with an indicator feature.
//! struct ToyDecoder;
//!
//! impl NBestGenerator for ToyDecoder {
//!     type Weighted = bool;
//!     type Error = std::convert::Infallible;
//!
//!     fn with_weights(&self, weights: &[f32]) -> Result<bool, Self::Error> {
//!         Ok(weights[1] > weights[0])
//!     }
//!
//!     fn n_best(&self, _: usize, &prefers_shore: &bool) -> Result<Vec<Hypothesis>, Self::Error> {
//!         let mut list = vec![
//!             Hypothesis { text: "the boat is near the bank".into(), features: vec![1.0, 0.0] },
//!             Hypothesis { text: "the boat is near the shore".into(), features: vec![0.0, 1.0] },
//!         ];
//!         if prefers_shore {
//!             list.reverse();
//!         }
//!         Ok(list)
//!     }
//! }
//!
//! let references = References::new(vec![vec!["the boat is near the shore".into()]])?;
//! let scorer = MetricScorer::new(Metric::Bleu, &references, &MetricOptions::default())?;
//! let best = tune(&ToyDecoder, &scorer, &[0.9, 0.1], &TuningSettings::default(), |_| ())?;
//! assert!(best.weights[1] > best.weights[0]);
//! assert_eq!(best.score, 100.0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bfgs;
mod envelope;
mod generator;
mod mert;
mod min_risk;
mod mira;
mod objective;
mod optimizer;
mod pool;
mod trust_region;
mod tuning_loop;
mod vectors;

pub use generator::{Hypothesis, NBestGenerator};
pub use optimizer::Optimizer;
pub use tuning_loop::{Iteration, TuningSettings, tune};
