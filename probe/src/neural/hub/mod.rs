//! Downloads from the Hugging Face Hub into the cache that Python's `huggingface_hub` uses.
//!
//! The `hf-hub` crate would add tokio, reqwest and hf-xet to the build for two kinds of request.

mod cache;
mod client;
mod environment;
mod snapshot;

pub use cache::is_plain_file_name;
pub use snapshot::Snapshot;
