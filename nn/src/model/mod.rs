//! The network: its inputs, parameters, and forward and backward passes.

mod batch;
mod config;
mod deferred;
mod encoder;
mod gradients;
pub mod heads;
mod network;
mod parameters;

pub use batch::{Batch, QuerySpan};
pub use config::{HeadConfig, INPUT_EMBEDDINGS, NetworkConfig};
pub use deferred::{DeferredHead, DeferredQuery};
pub use encoder::Encoder;
pub use gradients::{Gradients, ROWS_PER_CHUNK, SparseGradients};
pub use network::{Network, compute_context_logits, compute_log_probabilities};
pub use parameters::Parameters;
