//! Files on disk: the binary model container, atomic outputs, the overwrite policy, locks and
//! external sorting.

mod atomic_file;
mod destination;
mod error;
pub mod external_sort;
mod file_lock;
mod file_name;
pub mod model_file;
mod output_directory;
mod overwrite_policy;
mod temporary_file;

pub use atomic_file::{AtomicFile, FinishedFile, create_backup};
pub use error::{Error, Result, WithPath};
pub use file_lock::FileLock;
pub use file_name::sanitize_file_name;
pub use output_directory::{OutputDirectory, Transaction, write_files_atomically};
pub use overwrite_policy::{OutputKind, OverwritePolicy};
