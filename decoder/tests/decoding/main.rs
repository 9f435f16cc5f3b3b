//! The decoder's integration tests, in one binary so that they link once.

mod adaptation;
mod exhaustive;
mod extensions;
mod hash_extensions;
mod moses_reference;
mod oracle;
mod random_model;
