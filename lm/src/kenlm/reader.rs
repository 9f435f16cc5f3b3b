//! Parses the header and selects the reader for the data structure.

use std::fs::File;
use std::path::Path;

use memmap2::Mmap;
use polyseme_storage::model_file::{ModelFile, ModelFileWriter, has_magic};
use polyseme_storage::{Error, Result, WithPath};

use super::input::{ARPA_HINT, BinaryReader};
use super::{probing, trie};
use crate::order::MAX_ORDER;

const MAGIC: &[u8] = b"mmap lm http://kheafield.com/code ";
const VERSION: &[u8] = b"format version 5\n";
const MAGIC_BYTES: usize = 56;
/// Known values that reveal the byte order and alignment of the machine that wrote the file.
const TEST_VALUES: [u32; 8] = [0, 0x3f80_0000, 0xbf00_0000, 1, u32::MAX, 0, 1, 0];

pub fn is_kenlm_file(path: &Path) -> bool {
    has_magic(path, MAGIC)
}

pub fn read(path: &Path, writer: ModelFileWriter) -> Result<ModelFile> {
    // SAFETY: the mapping is only read, and only until this function returns. As in KenLM itself,
    // no other program may write to the file meanwhile.
    let bytes = unsafe { Mmap::map(&File::open(path).with_path(path)?) }.with_path(path)?;
    let mut input = BinaryReader { path, bytes: &bytes, position: 0 };
    let version = &input.read_bytes(MAGIC_BYTES)?[MAGIC.len()..];
    if version.starts_with(b"incomplete") {
        return Err(input.corrupted("KenLM did not finish building it"));
    }
    if !version.starts_with(VERSION) || input.read_value::<[u32; 8]>()? != TEST_VALUES {
        return Err(input.create_unsupported_error());
    }
    let [order, multiplier, model_type, has_words, search_version] =
        input.read_value::<[u32; 5]>()?;
    // The order and the flag are single bytes before padding.
    let (order, has_words) = (order as u8 as usize, has_words as u8 != 0);
    if !(2..=MAX_ORDER).contains(&order) {
        let message = format!("order is {order}, expected at least 2 and at most {MAX_ORDER}");
        return Err(Error::file(path, message));
    }
    if !has_words {
        let message = format!("KenLM built this file without its vocabulary (`-v`); {ARPA_HINT}");
        return Err(Error::file(path, message));
    }
    let counts = (0..order).map(|_| input.read_value::<u64>().map(|count| count as usize));
    let counts = counts.collect::<Result<Vec<_>>>()?;
    if counts.iter().any(|&count| count / 8 > bytes.len()) {
        return Err(input.create_truncation_error());
    }
    input.read_bytes(input.position.next_multiple_of(8) - input.position)?;
    match (model_type, search_version) {
        (0 | 1, 0) => {
            probing::read(input, &counts, f32::from_bits(multiplier), model_type == 1, writer)
        }
        (2..=5, 1) => trie::read(input, &counts, model_type % 2 == 1, model_type >= 4, writer),
        _ => Err(input.create_unsupported_error()),
    }
}
