//! A whole text file that is edited by byte range and written back in its encoding.

use std::io::Read;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::LazyLock;

use encoding_rs::{Encoding, UTF_8, UTF_16BE};
use polyseme_storage::{Error, Result};
use regex::bytes::Regex;

use crate::input::lines::{INVALID_UTF8_MESSAGE, Lines, convert_read_error, count_lines};

const MAX_FILE_MEBIBYTES: u64 = 1024;

/// The encoding label of an XML declaration or a PO header.
static ENCODING_LABEL: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?im-u)(?:\A<\?xml[^>]*encoding\s*=\s*["']|^[^#\n]*"Content-Type:[^"\n]*charset=)([\w.:-]+)"#;
    Regex::new(pattern).expect("the pattern is valid")
});

/// Replaces a byte range of [`SourceFile::text`].
pub(super) type Edit = (Range<usize>, String);

pub(super) struct SourceFile {
    pub path: PathBuf,
    pub text: String,
    byte_order_mark: Option<&'static Encoding>,
    /// The file's bytes, if it is in a legacy encoding that it declares.
    legacy_bytes: Option<Vec<u8>>,
    /// The offset of each line feed in `text`.
    line_ends: Vec<usize>,
}

impl SourceFile {
    pub fn read(lines: Lines) -> Result<Self> {
        let (path, byte_order_mark) = (lines.path().to_owned(), lines.get_byte_order_mark());
        let (mut bytes, max_length) = (Vec::new(), MAX_FILE_MEBIBYTES << 20);
        let result = lines.into_stream().take(max_length + 1).read_to_end(&mut bytes);
        if result.map_err(|cause| convert_read_error(&path, cause))? as u64 > max_length {
            let message = format!("the file is larger than {MAX_FILE_MEBIBYTES} MiB; split it");
            return Err(Error::file(path, message));
        }
        let (text, legacy_bytes) = match String::from_utf8(bytes) {
            Ok(text) => (text, None),
            Err(error) => {
                let bytes = error.as_bytes();
                let line_number = count_lines(&bytes[..error.utf8_error().valid_up_to()]) + 1;
                let text = find_encoding_label(bytes)
                    .and_then(|label| Encoding::for_label(&bytes[label]))
                    .filter(|encoding| encoding.is_ascii_compatible())
                    .and_then(|encoding| {
                        encoding.decode_without_bom_handling_and_without_replacement(bytes)
                    })
                    .ok_or_else(|| Error::line(&path, line_number, INVALID_UTF8_MESSAGE))?;
                (text.into_owned(), Some(error.into_bytes()))
            }
        };
        let line_ends = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
        Ok(Self { path, text, byte_order_mark, legacy_bytes, line_ends })
    }

    /// The 1-based number of the line that contains the byte `offset`.
    pub fn find_line_number(&self, offset: usize) -> usize {
        self.line_ends.partition_point(|&end| end < offset) + 1
    }

    pub fn create_error(&self, offset: usize, message: impl ToString) -> Error {
        Error::line(&self.path, self.find_line_number(offset), message)
    }

    /// The terminator of the first line.
    pub fn get_line_ending(&self) -> &'static str {
        match self.line_ends.first() {
            Some(&end) if self.text[..end].ends_with('\r') => "\r\n",
            _ => "\n",
        }
    }

    /// The file's bytes after `edits`, which must not overlap. An edited file in a legacy encoding
    /// becomes UTF-8, because that encoding may lack the new characters.
    pub fn apply_edits(&self, mut edits: Vec<Edit>) -> Vec<u8> {
        if let (Some(bytes), []) = (&self.legacy_bytes, &edits[..]) {
            return bytes.clone();
        }
        let utf16 = self.byte_order_mark.filter(|&encoding| encoding != UTF_8);
        if let Some(label) = find_encoding_label(self.text.as_bytes())
            && Encoding::for_label(self.text[label.clone()].as_bytes()) != Some(UTF_8)
            && utf16.is_none()
            && !edits.is_empty()
            && edits.iter().all(|(range, _)| !range.contains(&label.start))
        {
            edits.push((label, "UTF-8".into()));
        }
        edits.sort_by_key(|(range, _)| (range.start, range.end));
        let mut text = String::from(if self.byte_order_mark.is_some() { "\u{feff}" } else { "" });
        let mut offset = 0;
        for (range, replacement) in &edits {
            text.extend([&self.text[offset..range.start], replacement]);
            offset = range.end;
        }
        text.push_str(&self.text[offset..]);
        match utf16 {
            None => text.into_bytes(),
            Some(encoding) if encoding == UTF_16BE => {
                text.encode_utf16().flat_map(u16::to_be_bytes).collect()
            }
            Some(_) => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        }
    }
}

fn find_encoding_label(bytes: &[u8]) -> Option<Range<usize>> {
    Some(ENCODING_LABEL.captures(bytes)?.get(1)?.range())
}
