//! The constants and types that the reader and the writer share.

use serde::{Deserialize, Serialize};

pub(super) const MAGIC: &[u8; 8] = b"POLYSEME";
pub(super) const HEADER_BYTES: usize = 20;
pub(super) const TRAILER_BYTES: usize = 16;
pub(super) const BLOCK_BYTES: usize = 4096;
pub(super) const SECTION_ALIGNMENT: usize = 64;
pub(super) const METADATA_SECTION: &str = "metadata";

const _: () = assert!(cfg!(target_endian = "little"), "sections are read in place");

/// One type of model file.
pub struct FileFormat {
    /// The name in error messages, such as "phrase table".
    pub name: &'static str,
    pub tag: [u8; 8],
    /// The version that is written. Versions from 1 to this one are read.
    pub version: u32,
}

impl FileFormat {
    /// The leading bytes of a file of this format, in any version.
    pub(crate) fn signature(&self) -> Vec<u8> {
        [*MAGIC, self.tag].concat()
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct SectionEntry {
    pub name: String,
    pub start: usize,
    pub end: usize,
}

/// Bincode encodes only small values, so the limit rejects a corrupted length before allocating it.
pub(super) fn get_bincode_config() -> impl bincode::config::Config {
    bincode::config::standard().with_limit::<{ 64 << 20 }>()
}
