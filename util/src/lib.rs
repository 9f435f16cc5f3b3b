//! Data structures and numeric routines that every Polyseme crate may use. Nothing here does I/O.

mod hash;
mod parallel;
mod prefetch;
mod ragged;
pub mod simd;
mod softmax;
pub mod vector;

pub use hash::{StableHasher, hash_words, mix, stable_hash};
pub use parallel::{map_in_order, stream_in_order};
pub use prefetch::prefetch;
pub use ragged::Ragged;
pub use softmax::{log_softmax, softmax, unnormalized_softmax};

/// Receives the completed fraction of a long job, from 0 to 1, from any thread.
pub type Progress<'a> = &'a (dyn Fn(f64) + Sync);
