//! The ways in which a scorer process fails.

use std::time::Duration;

#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ProcessError {
    #[error("the process cannot be started: {0}")]
    Spawn(String),
    #[error("the process ended ({0}) before sending a response; see its stderr")]
    Exited(String),
    #[error("the process sent no response within {} s; it must flush each line", .0.as_secs())]
    Timeout(Duration),
    #[error("the process was stopped")]
    Stopped,
    #[error("{0}")]
    Protocol(String),
}

/// The error that scoring returns: a [`ProcessError`] with the name of its scorer.
#[derive(Debug, thiserror::Error)]
#[error("`{name}`: {cause}")]
pub struct NamedProcessError {
    pub name: String,
    pub cause: ProcessError,
}
