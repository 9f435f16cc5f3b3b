//! A sense scorer in any language: a child process that exchanges JSON lines.

mod callback;
mod connection;
mod error;
mod protocol;
mod scorer;

pub use callback::CallbackScorer;
pub use error::{NamedProcessError, ProcessError};
pub use scorer::ProcessScorer;
