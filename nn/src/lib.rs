//! A bidirectional LSTM classifier over spans of a token sequence, and its deterministic trainer.
//!
//! A head turns the LSTM states at a [`QuerySpan`] into a query vector. The logit of a class is a
//! log prior, which the caller supplies, plus the dot product of the query with the class's
//! embedding. Class embeddings start at zero, so an untrained [`Network`] predicts the priors.
//!
//! ```
//! use polyseme_nn::{Batch, HeadConfig, NetworkConfig, QuerySpan, TrainingDataset, TrainingSchedule};
//!
//! /// Sentences of two tokens, each with one input feature. The first decides the second's class.
//! struct Dataset;
//!
//! impl TrainingDataset for Dataset {
//!     fn compute_sentence_lengths(&self) -> Vec<usize> {
//!         vec![2; 400]
//!     }
//!
//!     fn add_to_batch(&self, index: usize, batch: &mut Batch) -> polyseme_storage::Result<()> {
//!         let label = index as u32 % 2;
//!         batch.add_sentence([[label], [2]]);
//!         batch.add_query(Some(QuerySpan { head: 0, first: 1, last: 1, type_embedding_index: 0 }));
//!         for class in 0..2 {
//!             batch.add_class([1 + class], 0.0, f32::from(class == label));
//!         }
//!         batch.add_softmax_group(0);
//!         Ok(())
//!     }
//! }
//!
//! let heads = vec![HeadConfig { width: 16, embedding_count: 3, uses_last_token: false }];
//! let config =
//!     NetworkConfig { feature_count: 3, embedding_size: 16, hidden_size: 16, heads, task_count: 1 };
//! let schedule =
//!     TrainingSchedule { epoch_count: 5, tokens_per_batch: 32, batches_per_step: 1, dropout: 0.1 };
//! let network = polyseme_nn::train(config, schedule, &Dataset, &|_| ())?;
//!
//! let mut batch = Batch::default();
//! Dataset.add_to_batch(1, &mut batch)?;
//! assert!(network.predict_log_probabilities(&batch)[1].exp() > 0.9);
//! # Ok::<(), polyseme_storage::Error>(())
//! ```

mod layers;
/// Public for the `matmul` benchmark.
#[doc(hidden)]
pub mod math;
mod model;
mod training;

pub use model::{
    Batch, DeferredHead, DeferredQuery, HeadConfig, Network, NetworkConfig, QuerySpan,
};
pub use training::{MIN_SENTENCE_COUNT, TrainingDataset, TrainingSchedule, train};
