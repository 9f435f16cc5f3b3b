//! The section names and metadata of a compiled table's file.

use polyseme_storage::Result;
use polyseme_storage::model_file::{FileFormat, ModelFile, ModelFileWriter};
use serde::{Deserialize, Serialize};

use super::record::RecordLayout;

pub const FORMAT: FileFormat = FileFormat { name: "phrase table", tag: *b"phrases ", version: 2 };

/// The first version whose metadata is followed by the score encoding and the pruning flag.
const COMPACT_VERSION: u32 = 2;

pub const PAGES: &str = "pages";
pub const PAGE_BOUNDS: &str = "page bounds";
pub const INDEX: &str = "index";
pub const SOURCE_WORDS: &str = "source words";
pub const TARGET_WORDS: &str = "target words";

#[derive(Serialize, Deserialize)]
pub struct Metadata {
    pub layout: RecordLayout,
    pub max_source_len: u8,
    pub phrase_count: u64,
    pub pair_count: u64,
}

impl Metadata {
    pub fn write(&self, writer: &mut ModelFileWriter) -> Result<()> {
        writer.write_metadata(&(self, &self.layout.encoding, self.layout.is_pruned))
    }

    pub fn read(model_file: &ModelFile) -> Result<Self> {
        if model_file.version() < COMPACT_VERSION {
            return model_file.read_metadata();
        }
        let (metadata, encoding, is_pruned): (Self, _, _) = model_file.read_metadata()?;
        Ok(Self { layout: RecordLayout { encoding, is_pruned, ..metadata.layout }, ..metadata })
    }
}
