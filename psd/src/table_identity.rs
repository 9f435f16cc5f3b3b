//! Identifies the phrase table whose word ids and candidate indices a sense model uses.

use polyseme_phrase_table::PhraseTable;
use polyseme_storage::model_file::{ModelFile, ModelFileWriter};
use serde::{Deserialize, Serialize};

use crate::error::Error;

/// The first version of both sense model formats that stores the table's fingerprint.
pub const FINGERPRINT_VERSION: u32 = 2;
const FINGERPRINT_SECTION: &str = "table fingerprint";

/// Stored in the model's metadata, in every format version.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct TableSizes {
    pub source_vocabulary_size: usize,
    pub target_vocabulary_size: usize,
    pair_count: u64,
}

impl TableSizes {
    fn from_table(table: &PhraseTable) -> Self {
        Self {
            source_vocabulary_size: table.source_vocabulary_len(),
            target_vocabulary_size: table.target_vocabulary_len(),
            pair_count: table.pair_count(),
        }
    }
}

pub struct TableIdentity {
    pub sizes: TableSizes,
    /// `None` for a model that was trained in format 1.
    fingerprint: Option<u64>,
}

impl TableIdentity {
    pub fn from_table(table: &PhraseTable) -> Self {
        Self { sizes: TableSizes::from_table(table), fingerprint: Some(table.fingerprint()) }
    }

    /// Writes a section, which is empty without a fingerprint. The caller stores `sizes`.
    pub fn write_fingerprint(&self, writer: &mut ModelFileWriter) -> polyseme_storage::Result<()> {
        writer.write_section(FINGERPRINT_SECTION, self.fingerprint.as_slice())
    }

    pub fn read(model_file: &ModelFile, sizes: TableSizes) -> polyseme_storage::Result<Self> {
        if model_file.version() < FINGERPRINT_VERSION {
            return Ok(Self { sizes, fingerprint: None });
        }
        let fingerprint = model_file.read_section(FINGERPRINT_SECTION)?.first().copied();
        Ok(Self { sizes, fingerprint })
    }

    pub fn check_table(&self, table: &PhraseTable) -> Result<(), Error> {
        let is_same = TableSizes::from_table(table) == self.sizes
            && self.fingerprint.is_none_or(|expected| expected == table.fingerprint());
        if is_same { Ok(()) } else { Err(Error::TableMismatch) }
    }
}
