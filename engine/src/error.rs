//! The engine's error type. Front ends match its variants to suggest their own options.

use std::io;
use std::path::{Path, PathBuf};

use polyseme_text::Language;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error(transparent)]
    Storage(#[from] polyseme_storage::Error),
    #[error(transparent)]
    Corpus(#[from] polyseme_text::CorpusError),
    #[error(transparent)]
    Decoder(#[from] polyseme_decoder::Error),
    /// `cause` occurred on the sentence that starts at `line`, counted from 1.
    #[error("{}, line {line}: {cause}", path.display())]
    AtLine { path: PathBuf, line: usize, cause: Box<Error> },
    /// Writing to a stream that the caller supplied failed.
    #[error(transparent)]
    Output(io::Error),
    #[error("{0}")]
    InvalidOptions(String),

    #[error("{} is not a model: it has no model.toml", .0.display())]
    NotAModel(PathBuf),
    #[error("{} exists and is not a model; choose another output directory", .0.display())]
    NotReplaceable(PathBuf),
    #[error("{} is corrupted or invalid: {message}", path.display())]
    InvalidConfig { path: PathBuf, message: String },
    #[error(
        "{} has format {format}, and this program reads formats 1 to {newest}; upgrade Polyseme",
        path.display()
    )]
    UnsupportedFormat { path: PathBuf, format: u32, newest: u32 },
    #[error("{} has no sense model", .0.display())]
    NoSenseModel(PathBuf),
    #[error("{} has no joint model", .0.display())]
    NoJointModel(PathBuf),
    #[error("the model has no weights called `{0}`")]
    UnknownSystem(String),
    #[error("`{0}` is a built-in system, whose weights belong to its own features")]
    ReservedSystemName(String),
    #[error(
        "{}: the weights of `{system}` were tuned for other features: {cause}",
        path.display()
    )]
    WeightMismatch { path: PathBuf, system: String, cause: Box<polyseme_decoder::Error> },
    #[error("{} was retrained while it was being tuned; tune it again", .0.display())]
    ModelChanged(PathBuf),
    #[error(
        "another run stored weights for `{system}` in {} first; tune again to improve on them",
        directory.display()
    )]
    WeightsChanged { directory: PathBuf, system: String },

    #[error("cannot learn the pair: {0}")]
    InvalidUpdate(String),
    #[error("the model has no update with id {0}")]
    UnknownUpdate(u64),
    #[error("only a model that was opened from its directory can be updated")]
    NotUpdatable,

    #[error("{0}")]
    InvalidMarkup(String),
    #[error("{0}")]
    InvalidGlossary(String),
    /// `side` is "source" or "target".
    #[error(
        "{}: the {side} language is `{declared}`, but the model's is `{expected}`; use another model, or correct the file's language",
        path.display()
    )]
    CatalogLanguage { path: PathBuf, side: &'static str, declared: Language, expected: Language },
    #[error("the translation does not keep the message's placeholders or inline elements")]
    CodesChanged,
    /// A line is not in the tagged or CoNLL-U format that was expected.
    #[error("{0}")]
    InvalidAnnotation(String),
    #[error("{}: the words have the form word|TAG, but the input format is plain text", .0.display())]
    UndeclaredTags(PathBuf),
    #[error("the line has {0} bytes and the limit is 1 MiB; put each sentence on its own line")]
    LineTooLong(usize),
    #[error(
        "{} is in the model's target language; give the source text first, then its references",
        .0.display()
    )]
    SwappedLanguages(PathBuf),
    #[error("{}: {message}", path.display())]
    InvalidCorpus { path: PathBuf, message: String },
}

impl Error {
    pub fn at_line(self, path: &Path, line: usize) -> Self {
        Self::AtLine { path: path.into(), line, cause: Box::new(self) }
    }

    /// The error without its [`AtLine`](Self::AtLine) location.
    pub fn root_cause(&self) -> &Self {
        match self {
            Self::AtLine { cause, .. } => cause.root_cause(),
            other => other,
        }
    }

    /// Whether one sentence exceeded a limit on its length or on the search's memory, so that a
    /// caller can continue with the next.
    pub fn is_sentence_limit(&self) -> bool {
        use polyseme_decoder::Error::{SearchMemoryExceeded, SentenceTooLong};
        matches!(
            self.root_cause(),
            Self::LineTooLong(_) | Self::Decoder(SentenceTooLong(_) | SearchMemoryExceeded)
        )
    }
}
