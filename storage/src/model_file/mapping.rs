//! The memory mapping of a model file. Bytes are returned only after their checksums are verified.

use std::fs::File;
use std::marker::PhantomData;
use std::ops::{Deref, Range};
use std::path::PathBuf;
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bytemuck::Pod;
use memmap2::Mmap;
use rayon::prelude::*;

use super::format::{BLOCK_BYTES, HEADER_BYTES, MAGIC, TRAILER_BYTES};
use crate::error::{Error, Result, WithPath};

/// Ranges of more blocks than this are verified on all threads.
const PARALLEL_BLOCKS: usize = 4096;

pub(super) struct Mapping {
    pub path: PathBuf,
    file: File,
    bytes: Mmap,
    payload_len: usize,
    /// One bit per block.
    verified_bits: Vec<AtomicU64>,
}

impl Mapping {
    pub fn new(path: PathBuf, file: File) -> Result<Self> {
        // SAFETY: Polyseme never changes a model file in place. It writes a new one and renames
        // it, which leaves the mapped one as it is.
        let bytes = unsafe { Mmap::map(&file) }.with_path(&path)?;
        let payload_len = bytes
            .last_chunk::<TRAILER_BYTES>()
            .filter(|trailer| trailer.ends_with(MAGIC))
            .map(|trailer| bytemuck::pod_read_unaligned::<u64>(&trailer[..8]) as usize)
            .filter(|&length| (HEADER_BYTES..bytes.len()).contains(&length))
            .filter(|length| {
                length + 4 * length.div_ceil(BLOCK_BYTES) + TRAILER_BYTES == bytes.len()
            })
            .ok_or_else(|| {
                Error::corrupted(&path, "the file is truncated or its trailer is invalid")
            })?;
        let verified_bits =
            (0..payload_len.div_ceil(64 * BLOCK_BYTES)).map(|_| AtomicU64::new(0)).collect();
        Ok(Self { path, file, bytes, payload_len, verified_bits })
    }

    pub fn payload_len(&self) -> usize {
        self.payload_len
    }

    /// The block checksums and the trailer.
    pub fn checksum_bytes(&self) -> &[u8] {
        &self.bytes[self.payload_len..]
    }

    pub fn get_verified_file(&self) -> Result<&[u8]> {
        self.get_verified(0..self.payload_len).map(|_| &self.bytes[..])
    }

    #[inline]
    pub fn get_verified(&self, range: Range<usize>) -> Result<&[u8]> {
        let blocks = range.start / BLOCK_BYTES..range.end.div_ceil(BLOCK_BYTES);
        let bytes =
            self.bytes[..self.payload_len].get(range).ok_or_else(|| self.create_bounds_error())?;
        let is_valid = if blocks.len() > PARALLEL_BLOCKS {
            blocks.into_par_iter().with_min_len(512).all(|block| self.ensure_verified(block))
        } else {
            blocks.into_iter().all(|block| self.ensure_verified(block))
        };
        if is_valid { Ok(bytes) } else { Err(self.create_checksum_error()) }
    }

    /// Like `get_verified`, but reads into `buffer` and leaves the mapped pages untouched.
    fn read_verified<'a>(&self, range: Range<usize>, buffer: &'a mut Vec<u8>) -> Result<&'a [u8]> {
        let blocks = range.start / BLOCK_BYTES..range.end.div_ceil(BLOCK_BYTES);
        let is_verified = blocks.clone().all(|block| self.is_verified(block));
        let block_aligned_range =
            blocks.start * BLOCK_BYTES..self.payload_len.min(blocks.end * BLOCK_BYTES);
        let read_range = if is_verified { range.clone() } else { block_aligned_range };
        buffer.resize(buffer.len().max(read_range.len()), 0);
        let bytes = &mut buffer[..read_range.len()];
        #[cfg(unix)]
        std::os::unix::fs::FileExt::read_exact_at(&self.file, bytes, read_range.start as u64)
            .with_path(&self.path)?;
        #[cfg(not(unix))]
        bytes.copy_from_slice(&self.bytes[read_range.clone()]);
        let verify = |(block, contents)| self.verify_block(block, contents);
        if !is_verified && !blocks.zip(bytes.chunks(BLOCK_BYTES)).all(verify) {
            return Err(self.create_checksum_error());
        }
        Ok(&bytes[range.start - read_range.start..][..range.len()])
    }

    #[inline]
    fn is_verified(&self, block: usize) -> bool {
        self.verified_bits[block / 64].load(Relaxed) >> (block % 64) & 1 == 1
    }

    #[inline]
    fn ensure_verified(&self, block: usize) -> bool {
        let start = block * BLOCK_BYTES;
        self.is_verified(block)
            || self
                .verify_block(block, &self.bytes[start..self.payload_len.min(start + BLOCK_BYTES)])
    }

    #[cold]
    fn verify_block(&self, block: usize, contents: &[u8]) -> bool {
        let checksum = &self.bytes[self.payload_len + 4 * block..][..4];
        let is_valid = crc32fast::hash(contents).to_le_bytes() == checksum;
        self.verified_bits[block / 64].fetch_or(u64::from(is_valid) << (block % 64), Relaxed);
        is_valid
    }

    #[cold]
    fn create_checksum_error(&self) -> Error {
        Error::corrupted(&self.path, "a block checksum does not match")
    }

    #[cold]
    fn create_bounds_error(&self) -> Error {
        Error::corrupted(&self.path, "an offset is out of bounds")
    }
}

/// A slice of a model file whose blocks are verified when first read.
pub struct LazySection<T> {
    mapping: Arc<Mapping>,
    start: usize,
    len: usize,
    item: PhantomData<T>,
}

impl<T: Pod> LazySection<T> {
    pub(super) fn new(mapping: Arc<Mapping>, bytes: Range<usize>) -> Result<Self> {
        let items = mapping
            .bytes
            .get(bytes.clone())
            .and_then(|bytes| bytemuck::try_cast_slice::<u8, T>(bytes).ok());
        let len = items.ok_or_else(|| mapping.create_bounds_error())?.len();
        Ok(Self { mapping, start: bytes.start, len, item: PhantomData })
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Requests huge pages for reading the section from disk, which suits a section that is
    /// accessed throughout.
    pub fn prefer_huge_pages(&self) {
        // The call fails where huge pages are unavailable, which is harmless.
        #[cfg(target_os = "linux")]
        let _ = self.mapping.bytes.advise_range(
            memmap2::Advice::HugePage,
            self.start,
            self.len * size_of::<T>(),
        );
    }

    /// The items in `range`. A range outside the section is reported as corruption.
    #[inline]
    pub fn get(&self, range: Range<usize>) -> Result<&[T]> {
        self.mapping.get_verified(self.to_byte_range(range)?).map(bytemuck::cast_slice)
    }

    #[inline]
    fn to_byte_range(&self, range: Range<usize>) -> Result<Range<usize>> {
        if range.start > range.end || range.end > self.len {
            return Err(self.mapping.create_bounds_error());
        }
        let offset = |index: usize| self.start + index * size_of::<T>();
        Ok(offset(range.start)..offset(range.end))
    }

    /// Like [`get`](Self::get), but the result shares ownership of the mapping.
    pub fn section(&self, range: Range<usize>) -> Result<Section<T>> {
        Ok(Section { items: self.get(range)?.into(), _mapping: self.mapping.clone() })
    }
}

impl LazySection<u8> {
    /// Like [`get`](Self::get), but copies the bytes into `buffer`. Scattered reads of a huge
    /// section then add nothing to resident memory.
    pub fn read<'a>(&self, range: Range<usize>, buffer: &'a mut Vec<u8>) -> Result<&'a [u8]> {
        self.mapping.read_verified(self.to_byte_range(range)?, buffer)
    }
}

/// A verified slice of a model file.
#[derive(Clone)]
pub struct Section<T> {
    items: NonNull<[T]>,
    _mapping: Arc<Mapping>,
}

// SAFETY: a section is a shared reference to immutable plain data, kept alive by an `Arc`.
unsafe impl<T: Sync> Send for Section<T> {}
// SAFETY: as for `Send`.
unsafe impl<T: Sync> Sync for Section<T> {}

impl<T> Deref for Section<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        // SAFETY: `items` came from a slice of `_mapping`, whose pages never move or change.
        unsafe { self.items.as_ref() }
    }
}

impl<T> AsRef<[T]> for Section<T> {
    #[inline]
    fn as_ref(&self) -> &[T] {
        self
    }
}
