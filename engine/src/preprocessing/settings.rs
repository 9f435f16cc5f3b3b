//! The `[preprocessing]` section of `model.toml`.

use std::path::PathBuf;

use polyseme_text::{Language, Orthography, PairOptions};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "text", rename_all = "kebab-case", deny_unknown_fields)]
#[expect(clippy::large_enum_variant, reason = "a model has only one")]
pub enum Preprocessing {
    /// Split on spaces and otherwise unchanged.
    Tokenized,
    /// Normalized, tokenized and truecased on input, and restored on output.
    Raw { source: RawTextSettings, target: RawTextSettings },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RawTextSettings {
    pub language: Language,
    /// The truecaser's file.
    pub casing: PathBuf,
    /// Whether headings are in title case. By default only English ones are.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub title_case: Option<bool>,
    /// Absent in format 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub orthography: Option<Orthography>,
}

impl Preprocessing {
    /// Fills the languages that `options` leaves open with the model's, so that a one-file corpus
    /// is read in the model's direction.
    pub(crate) fn complete_pair_options(&self, options: &PairOptions) -> PairOptions {
        let mut options = options.clone();
        for (language, default) in options.languages.iter_mut().zip(self.get_languages()) {
            *language = language.take().or(default);
        }
        options
    }

    /// The source and target language, if they are known.
    pub(crate) fn get_languages(&self) -> [Option<Language>; 2] {
        let Self::Raw { source, target } = self else { return [None, None] };
        [source, target]
            .map(|side| (side.language != Language::undetermined()).then(|| side.language.clone()))
    }

    /// The oldest format of `model.toml` whose readers interpret this section correctly.
    pub(crate) fn get_min_format(&self) -> u32 {
        match self {
            Self::Raw { source, .. } if source.orthography.is_some() => 2,
            _ => 1,
        }
    }

    /// The model files that this section refers to.
    pub(crate) fn files(&self) -> Vec<&PathBuf> {
        match self {
            Self::Tokenized => Vec::new(),
            Self::Raw { source, target } => vec![&source.casing, &target.casing],
        }
    }
}
