//! Bounds-checked sequential reading of a KenLM binary file.

use std::path::Path;

use bytemuck::Pod;
use polyseme_storage::{Error, Result};
use polyseme_text::Vocab;

use crate::bucket::Weights;
use crate::markers;

pub const ARPA_HINT: &str = "use the ARPA file that it was built from";

/// A mapped file and the read position.
pub struct BinaryReader<'a> {
    pub path: &'a Path,
    pub bytes: &'a [u8],
    pub position: usize,
}

impl<'a> BinaryReader<'a> {
    pub fn read_bytes(&mut self, len: usize) -> Result<&'a [u8]> {
        let bytes =
            self.bytes[self.position..].get(..len).ok_or_else(|| self.create_truncation_error())?;
        self.position += len;
        Ok(bytes)
    }

    pub fn read_value<T: Pod>(&mut self) -> Result<T> {
        self.read_bytes(size_of::<T>()).map(bytemuck::pod_read_unaligned)
    }

    /// Reads the rest of the file as `count` NUL-terminated words.
    pub fn read_vocab(&self, count: usize) -> Result<Vocab> {
        let mut vocab = Vocab::default();
        let text = self.bytes[self.position..]
            .strip_suffix(b"\0")
            .ok_or_else(|| self.create_truncation_error())?;
        let text = str::from_utf8(text).map_err(|_| {
            Error::file(self.path, "the vocabulary is not UTF-8; build it again from UTF-8 text")
        })?;
        text.split('\0').for_each(|word| _ = vocab.intern(markers::import_word(word)));
        if vocab.len() != count || vocab.id(markers::UNKNOWN) != Some(markers::UNKNOWN_ID) {
            return Err(self.corrupted("the vocabulary is truncated or modified"));
        }
        markers::check_sentence_markers(&vocab)
            .map_err(|message| Error::file(self.path, message))?;
        Ok(vocab)
    }

    /// KenLM keeps flags in the signs of probabilities and of zero back-offs.
    #[inline]
    pub fn decode_weights(&self, prob: u32, backoff: u32) -> Result<Weights> {
        let prob = Weights::normalize_logarithm(-f32::from_bits(prob).abs());
        match (prob, Weights::normalize_logarithm(f32::from_bits(backoff))) {
            (Some(prob), Some(backoff)) => Ok(Weights { prob, backoff, follower_mask: 0 }),
            _ => Err(self.corrupted("a probability is not a number")),
        }
    }

    pub fn corrupted(&self, message: &str) -> Error {
        Error::corrupted(self.path, message)
    }

    pub fn create_truncation_error(&self) -> Error {
        self.corrupted("the file is truncated")
    }

    pub fn create_unsupported_error(&self) -> Error {
        let message = "this KenLM file has an unknown version or byte order";
        Error::file(self.path, format!("{message}; {ARPA_HINT}"))
    }
}

/// The `index`th 32-bit integer of `bytes`.
#[inline]
pub fn read_u32(bytes: &[u8], index: usize) -> u32 {
    bytemuck::pod_read_unaligned(&bytes[4 * index..][..4])
}
