//! Writes a model file in one pass.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use bytemuck::Pod;
use serde::Serialize;

use super::format::{
    BLOCK_BYTES, FileFormat, MAGIC, METADATA_SECTION, SECTION_ALIGNMENT, SectionEntry,
    get_bincode_config,
};
use super::reader::ModelFile;
use crate::atomic_file::AtomicFile;
use crate::destination::Destination;
use crate::error::{Error, Result, WithPath};

/// A file written in whole, aligned huge pages is cached as huge pages by Linux, which makes
/// mapping it much faster.
const HUGE_PAGE_BYTES: usize = 2 << 20;

enum Sink {
    Named(AtomicFile),
    Temporary(File),
}

pub struct ModelFileWriter {
    path: PathBuf,
    sink: Sink,
    page: Vec<u8>,
    directory: Vec<SectionEntry>,
    length: usize,
    checksums: Vec<u32>,
    block_hasher: crc32fast::Hasher,
}

impl ModelFileWriter {
    /// Starts a file that replaces `path` on [`finish`](Self::finish).
    pub fn create(path: impl AsRef<Path>, format: &FileFormat) -> Result<Self> {
        Self::new(path.as_ref().into(), Sink::Named(create_named_file(path.as_ref())?), format)
    }

    /// Fails if [`create`](Self::create) would, so that callers can check before a long
    /// computation.
    pub fn check_destination(path: &Path) -> Result<()> {
        create_named_file(path).map(drop)
    }

    /// Starts an unnamed file that lives as long as the [`ModelFile`] that `finish` returns.
    pub fn create_temporary(format: &FileFormat) -> Result<Self> {
        let temporary_directory = std::env::temp_dir();
        let file = tempfile::tempfile().with_path(&temporary_directory)?;
        Self::new(temporary_directory, Sink::Temporary(file), format)
    }

    fn new(path: PathBuf, sink: Sink, format: &FileFormat) -> Result<Self> {
        let (page, directory, checksums, block_hasher) = Default::default();
        let mut writer = Self { path, sink, page, directory, length: 0, checksums, block_hasher };
        writer.write_checksummed(
            &[&MAGIC[..], &format.tag, &format.version.to_le_bytes()].concat(),
        )?;
        Ok(writer)
    }

    /// Writes the bincode-encoded metadata section.
    pub fn write_metadata(&mut self, value: &impl Serialize) -> Result<()> {
        let bytes = self.encode(value)?;
        self.write_section(METADATA_SECTION, &bytes)
    }

    /// Starts a section with `items`.
    pub fn write_section<T: Pod>(&mut self, name: &str, items: &[T]) -> Result<()> {
        let start = self.length.next_multiple_of(SECTION_ALIGNMENT);
        self.write_checksummed(&[0; SECTION_ALIGNMENT][..start - self.length])?;
        self.directory.push(SectionEntry { name: name.into(), start, end: start });
        self.append(items)
    }

    /// Appends to the most recently started section.
    pub fn append<T: Pod>(&mut self, items: &[T]) -> Result<()> {
        self.write_checksummed(bytemuck::cast_slice(items))?;
        self.directory.last_mut().expect("a section was started").end = self.length;
        Ok(())
    }

    /// Completes the file and opens it.
    pub fn finish(mut self) -> Result<ModelFile> {
        let mut directory = self.encode(&self.directory)?;
        directory.extend((self.length as u64).to_le_bytes());
        self.write_checksummed(&directory)?;
        if !self.length.is_multiple_of(BLOCK_BYTES) {
            self.finish_block();
        }
        let length = (self.length as u64).to_le_bytes();
        self.write_buffered(&[bytemuck::cast_slice(&self.checksums), &length[..], MAGIC].concat())?;
        self.flush_page()?;
        let file = match self.sink {
            Sink::Named(file) => {
                file.commit().and_then(|()| File::open(&self.path).with_path(&self.path))
            }
            Sink::Temporary(file) => Ok(file),
        }?;
        ModelFile::map(self.path, file)
    }

    fn encode(&self, value: &impl Serialize) -> Result<Vec<u8>> {
        bincode::serde::encode_to_vec(value, get_bincode_config())
            .map_err(|error| Error::file(&self.path, error))
    }

    fn write_checksummed(&mut self, mut bytes: &[u8]) -> Result<()> {
        self.write_buffered(bytes)?;
        while !bytes.is_empty() {
            let remaining = BLOCK_BYTES - self.length % BLOCK_BYTES;
            let (head, rest) = bytes.split_at(remaining.min(bytes.len()));
            self.block_hasher.update(head);
            self.length += head.len();
            if head.len() == remaining {
                self.finish_block();
            }
            bytes = rest;
        }
        Ok(())
    }

    fn finish_block(&mut self) {
        self.checksums.push(std::mem::take(&mut self.block_hasher).finalize());
    }

    fn write_buffered(&mut self, mut bytes: &[u8]) -> Result<()> {
        while let Some((head, rest)) = bytes.split_at_checked(HUGE_PAGE_BYTES - self.page.len()) {
            self.page.extend_from_slice(head);
            self.flush_page()?;
            bytes = rest;
        }
        self.page.extend_from_slice(bytes);
        Ok(())
    }

    fn flush_page(&mut self) -> Result<()> {
        match &mut self.sink {
            Sink::Named(file) => file.write_all(&self.page),
            Sink::Temporary(file) => file.write_all(&self.page),
        }
        .with_path(&self.path)?;
        self.page.clear();
        Ok(())
    }
}

fn create_named_file(path: &Path) -> Result<AtomicFile> {
    if Destination::resolve(path).with_path(path)? == Destination::Stream {
        return Err(Error::file(path, "a binary model must be written to a regular file"));
    }
    AtomicFile::create(path)
}
