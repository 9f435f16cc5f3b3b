//! The errors of reading and running a Moses configuration.

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error(transparent)]
    Engine(#[from] polyseme_engine::Error),
    /// The configuration or command line is malformed, inconsistent or unsupported.
    #[error("{0}")]
    InvalidConfig(String),
    /// `cause` concerns the ini line, flag or key that `location` names.
    #[error("{location}: {cause}")]
    At { location: String, cause: Box<Error> },
}

impl Error {
    pub(crate) fn at(self, location: &str) -> Self {
        Self::At { location: location.into(), cause: Box::new(self) }
    }

    /// The engine's error, if that is the root cause.
    pub fn engine_cause(&self) -> Option<&polyseme_engine::Error> {
        match self {
            Self::Engine(error) => Some(error),
            Self::InvalidConfig(_) => None,
            Self::At { cause, .. } => cause.engine_cause(),
        }
    }
}

impl From<polyseme_storage::Error> for Error {
    fn from(error: polyseme_storage::Error) -> Self {
        Self::Engine(error.into())
    }
}

/// Builds an [`Error::InvalidConfig`] from format arguments.
macro_rules! config_error {
    ($($argument:tt)*) => { $crate::error::Error::InvalidConfig(format!($($argument)*)) };
}

/// Returns an [`Error::InvalidConfig`] unless the condition holds.
macro_rules! ensure_config {
    ($condition:expr, $($argument:tt)*) => {
        if !$condition {
            return Err($crate::error::config_error!($($argument)*));
        }
    };
}

pub(crate) use {config_error, ensure_config};
