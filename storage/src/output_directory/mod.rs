//! A command's output directory, whose files are replaced as a set.

mod directory;
mod marker;
mod snapshot;

pub use directory::{OutputDirectory, Transaction};
pub use snapshot::write_files_atomically;
