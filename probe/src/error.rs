//! The crate's error type.

use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Input(#[from] polyseme_storage::Error),
    #[error("cannot download {url} ({cause}); check the network, or pass a local model directory")]
    Network { url: String, cause: String },
    #[error("{model}: {message}")]
    Model { model: String, message: String },
    #[error("{}: model_type is {model_type}; expected t5, marian or m2m_100", path.display())]
    UnsupportedArchitecture { path: PathBuf, model_type: String },
    /// The model needs a prefix that selects the target language.
    #[error("{model}: {message}")]
    MissingPrefix { model: String, message: String },
    /// A multilingual model has no token for a language, or several.
    #[error("{model}: {message}")]
    UnknownLanguage { model: String, message: String },
    #[error("the name {0} is given twice")]
    DuplicateName(String),
    #[error("accepted translations are given, but no model or system to judge")]
    NoTranslations,
    #[error("tensor operation failed: {0}")]
    Tensor(#[from] candle_core::Error),
    #[error("cannot render the report: {0}")]
    Template(#[from] askama::Error),
}

impl Error {
    pub(crate) fn invalid_model(model: &str, message: impl ToString) -> Self {
        Self::Model { model: model.into(), message: message.to_string() }
    }

    pub(crate) fn network(url: &str, cause: impl ToString) -> Self {
        Self::Network { url: url.into(), cause: cause.to_string() }
    }

    pub(crate) fn file(path: &Path, message: impl ToString) -> Self {
        polyseme_storage::Error::file(path, message).into()
    }
}
