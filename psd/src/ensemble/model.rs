//! The ensemble sense model and its file.

use std::path::Path;

use polyseme_storage::Result;
use polyseme_storage::model_file::{FileFormat, ModelFile};
use polyseme_util::hash_words;
use polyseme_wsd::EnsembleSet;

use crate::table_identity::{FINGERPRINT_VERSION, TableIdentity};

pub const FORMAT: FileFormat =
    FileFormat { name: "sense ensemble", tag: *b"ensemble", version: FINGERPRINT_VERSION };

/// The ensembles for the source phrases of one phrase table.
pub struct EnsembleModel {
    pub(super) table_identity: TableIdentity,
    /// Keys come from [`compute_phrase_key`]. Sense ids are candidate indices in the table.
    pub(super) ensembles: EnsembleSet,
}

impl EnsembleModel {
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::read(&ModelFile::open(path, &FORMAT)?)
    }

    pub(crate) fn read(model_file: &ModelFile) -> Result<Self> {
        let table_identity = TableIdentity::read(model_file, model_file.read_metadata()?)?;
        Ok(Self { table_identity, ensembles: EnsembleSet::read(model_file)? })
    }
}

pub fn compute_phrase_key(phrase: &[impl AsRef<str>]) -> u64 {
    hash_words(0, phrase)
}
