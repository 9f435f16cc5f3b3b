//! The format of a source file.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum InputFormat {
    /// A sentence per line.
    #[default]
    Text,
    /// A sentence per line, each word as `word|TAG` or `word|TAG|lemma`.
    Tagged,
    /// CoNLL-U, with tags, lemmas and dependencies.
    Conllu,
}

#[derive(Clone, Debug, Default)]
pub struct SourceOptions {
    /// If `None`, a `.conllu` file is CoNLL-U and any other has the model's training format.
    pub format: Option<InputFormat>,
    /// A file with one document id per sentence.
    pub documents: Option<PathBuf>,
}

impl SourceOptions {
    pub(crate) fn resolve_format(&self, path: &Path, default_format: InputFormat) -> InputFormat {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let is_conllu = polyseme_text::strip_compression_suffix(&name).ends_with(".conllu");
        self.format.unwrap_or(if is_conllu { InputFormat::Conllu } else { default_format })
    }
}
