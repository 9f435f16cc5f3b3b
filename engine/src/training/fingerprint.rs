//! The key that names a stage's output file.

use std::hash::{Hash, Hasher};

use polyseme_util::StableHasher;

/// Hashes everything that a stage's result depends on. Equal keys let a run resume, and let a
/// retrained model keep its tuned weights.
pub fn compute_fingerprint(inputs: impl Hash) -> u64 {
    let mut hasher = StableHasher::default();
    (env!("CARGO_PKG_VERSION"), inputs).hash(&mut hasher);
    hasher.finish()
}
