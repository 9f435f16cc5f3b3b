//! BCP 47 language tags, and their detection in file names and column headers.

mod detection;
mod tag;

pub(crate) use detection::{DetectedLanguage, detect_language, detect_language_pair};
pub use tag::{Language, ParseLanguageError};
