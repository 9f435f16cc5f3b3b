//! Opens a model file and finds its sections.

use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytemuck::Pod;
use serde::de::DeserializeOwned;

use super::format::{
    FileFormat, HEADER_BYTES, MAGIC, METADATA_SECTION, SectionEntry, get_bincode_config,
};
use super::mapping::{LazySection, Mapping, Section};
use crate::atomic_file::AtomicFile;
use crate::error::{Error, Result, WithPath};

/// Whether `path` is a regular file that starts with `magic`. A pipe is left unread.
pub fn has_magic(path: &Path, magic: &[u8]) -> bool {
    let mut prefix = vec![0; magic.len()];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut prefix)).is_ok()
        && prefix == magic
}

pub struct ModelFile {
    mapping: Arc<Mapping>,
    version: u32,
    directory: Vec<SectionEntry>,
}

impl ModelFile {
    pub fn is_model_file(path: impl AsRef<Path>) -> bool {
        has_magic(path.as_ref(), MAGIC)
    }

    /// Accepts versions 1 to `format.version`; see [`version`](Self::version).
    pub fn open(path: impl AsRef<Path>, format: &FileFormat) -> Result<Self> {
        let path = path.as_ref();
        let file = File::open(path).with_path(path)?;
        let mut header = Vec::new();
        (&file).take(HEADER_BYTES as u64).read_to_end(&mut header).with_path(path)?;
        if header.len() < HEADER_BYTES {
            return Err(Error::corrupted(path, "the header is truncated"));
        }
        if &header[..8] != MAGIC || header[8..16] != format.tag {
            let message = format!("this is not a Polyseme {}, or it is corrupted", format.name);
            return Err(Error::file(path, message));
        }
        let version: u32 = bytemuck::pod_read_unaligned(&header[16..]);
        if version == 0 {
            return Err(Error::corrupted(path, "format version is 0"));
        }
        if version > format.version {
            let message = format!(
                "this {} has format version {version}, and this program reads versions up to {}; \
                 upgrade Polyseme",
                format.name, format.version
            );
            return Err(Error::file(path, message));
        }
        Self::map(path.into(), file)
    }

    pub(super) fn map(path: PathBuf, file: File) -> Result<Self> {
        let mapping = Arc::new(Mapping::new(path, file)?);
        let version = bytemuck::pod_read_unaligned(mapping.get_verified(16..HEADER_BYTES)?);
        let end = mapping.payload_len() - 8;
        let start: u64 = bytemuck::pod_read_unaligned(mapping.get_verified(end..end + 8)?);
        let directory = decode(&mapping, start as usize..end)?;
        Ok(Self { mapping, version, directory })
    }

    pub fn path(&self) -> &Path {
        &self.mapping.path
    }

    /// The format version that the file was written in.
    pub fn version(&self) -> u32 {
        self.version
    }

    /// A hash of the contents that is stable across releases. It reads only the stored block
    /// checksums, a thousandth of the file.
    pub fn compute_fingerprint(&self) -> u64 {
        polyseme_util::stable_hash(self.mapping.checksum_bytes())
    }

    /// An error for contents that pass their checksums but fail validation.
    pub fn corrupted(&self, message: impl ToString) -> Error {
        Error::corrupted(self.path(), message)
    }

    pub fn read_metadata<T: DeserializeOwned>(&self) -> Result<T> {
        decode(&self.mapping, self.find_section(METADATA_SECTION)?)
    }

    /// A section whose checksums are all verified now.
    pub fn read_section<T: Pod>(&self, name: &str) -> Result<Section<T>> {
        let lazy = self.open_lazy_section(name)?;
        lazy.section(0..lazy.len())
    }

    /// A section whose blocks are verified when first read.
    pub fn open_lazy_section<T: Pod>(&self, name: &str) -> Result<LazySection<T>> {
        LazySection::new(self.mapping.clone(), self.find_section(name)?)
    }

    /// Copies the whole file, even an unnamed temporary one, to `path`.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        AtomicFile::write(path, self.mapping.get_verified_file()?)
    }

    fn find_section(&self, name: &str) -> Result<Range<usize>> {
        let entry = self.directory.iter().find(|entry| entry.name == name);
        let entry = entry.ok_or_else(|| self.corrupted(format!("section `{name}` is missing")))?;
        Ok(entry.start..entry.end)
    }
}

fn decode<T: DeserializeOwned>(mapping: &Mapping, range: Range<usize>) -> Result<T> {
    let decoded =
        bincode::serde::decode_from_slice(mapping.get_verified(range)?, get_bincode_config());
    decoded.map(|(value, _)| value).map_err(|error| Error::corrupted(&mapping.path, error))
}
