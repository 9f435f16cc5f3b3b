//! A page: consecutive source phrases, each with the record of its candidates.
//!
//! An entry is the number of words shared with the previous entry, the number of new words, the
//! length of the record, then the words and the record.

use super::bytes::{Cursor, push_varint};

/// The maximum size of a page with more than one entry.
pub const PAGE_BYTES: usize = 2048;

/// A record of at least this size starts a page.
pub const LARGE_RECORD_BYTES: usize = 256;

/// An upper bound on an entry's size in bytes, excluding its record.
pub fn compute_entry_overhead(phrase: &[u32]) -> usize {
    4 + 4 * phrase.len()
}

/// Appends `phrase`, which sorts after `previous`. `previous` is empty at the start of a page.
pub fn push_entry(
    page: &mut Vec<u8>,
    id_width: usize,
    previous: &[u32],
    phrase: &[u32],
    record: &[u8],
) {
    let shared_len = previous.iter().zip(phrase).take_while(|(a, b)| a == b).count();
    page.extend([shared_len as u8, (phrase.len() - shared_len) as u8]);
    push_varint(page, record.len());
    for word in &phrase[shared_len..] {
        page.extend_from_slice(&word.to_le_bytes()[..id_width]);
    }
    page.extend_from_slice(record);
}

pub struct Entry<'a> {
    pub shared_len: usize,
    /// The number of words in the phrase, shared ones included.
    pub len: usize,
    new_words: &'a [u8],
    id_width: usize,
    pub record: &'a [u8],
}

impl<'a> Entry<'a> {
    #[inline]
    pub fn read(page: &mut Cursor<'a>, id_width: usize) -> Option<Self> {
        let (shared_len, new_len) =
            (usize::from(page.read_byte()?), usize::from(page.read_byte()?));
        let record_len = page.read_varint()?;
        let new_words = page.take(new_len * id_width)?;
        Some(Self {
            shared_len,
            len: shared_len + new_len,
            new_words,
            id_width,
            record: page.take(record_len)?,
        })
    }

    /// The words after the shared ones.
    #[inline]
    pub fn new_words(&self) -> impl Iterator<Item = u32> + use<'a> {
        let id = |bytes: &[u8]| bytes.iter().rev().fold(0, |id, &byte| id << 8 | u32::from(byte));
        self.new_words.chunks_exact(self.id_width).map(id)
    }
}

/// Visits the length and byte range of each entry but the first that is a prefix of `words`.
/// Returns `None` if the page is malformed.
pub fn find_prefixes(
    page: &[u8],
    id_width: usize,
    words: &[Option<u32>],
    mut visit: impl FnMut(usize, std::ops::Range<usize>),
) -> Option<()> {
    let mut cursor = Cursor(page);
    // The length of the common prefix of `words` and the previous entry.
    let mut matched_len = 0;
    while !cursor.0.is_empty() {
        let start = page.len() - cursor.0.len();
        let entry = Entry::read(&mut cursor, id_width)?;
        if entry.shared_len > matched_len {
            continue;
        } else if entry.shared_len < matched_len {
            break;
        }
        for word in entry.new_words() {
            match words.get(matched_len).copied().flatten() {
                Some(query_word) if word == query_word => matched_len += 1,
                Some(query_word) if word < query_word => break,
                _ => return Some(()),
            }
        }
        if matched_len == entry.len && start > 0 {
            visit(matched_len, start..page.len() - cursor.0.len());
        }
    }
    Some(())
}
