//! Line-by-line reading of plain or compressed UTF-8 or UTF-16, from a file or a pipe.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};

use encoding_rs::Encoding;
use polyseme_storage::{Error, OverwritePolicy, Result, WithPath};

use super::binary::describe_binary_data;
use super::compression::decode_stream;

const MAX_LINE_MEBIBYTES: usize = 16;
const READ_BYTES: usize = 256 << 10;
/// The length of the prefix from which a file's format is detected.
pub(crate) const DETECTION_BYTES: u64 = 64 << 10;
const STANDARD_INPUT: &str = "standard input";
pub(crate) const INVALID_UTF8_MESSAGE: &str =
    "the text is not UTF-8; convert it, e.g. with `iconv -f WINDOWS-1252 -t UTF-8`";

/// Splits tokenized text into words, on ASCII white space only.
pub fn split_words(line: &str) -> std::str::SplitAsciiWhitespace<'_> {
    line.split_ascii_whitespace()
}

/// Whether all `lines` are empty or white space.
pub fn are_blank<'a>(mut lines: impl Iterator<Item = &'a str>) -> bool {
    lines.all(|line| line.trim().is_empty())
}

/// Drops the lines after the first `count` if they [`are_blank`].
pub fn trim_blank_lines<T>(lines: &mut Vec<T>, count: usize, text: impl Fn(&T) -> &str) {
    if are_blank(lines.iter().skip(count).map(text)) {
        lines.truncate(count);
    }
}

/// Reads lines. Only a line feed ends a line; a carriage return before it is dropped.
pub struct Lines {
    path: PathBuf,
    stream: Box<dyn Read + Send>,
    byte_order_mark: Option<&'static Encoding>,
    buffer: Vec<u8>,
    /// The bytes read after the last line feed.
    partial_line: Vec<u8>,
    /// Complete lines, validated as UTF-8.
    text: String,
    /// The offset in `text` of the next line.
    position: usize,
    current_line: Range<usize>,
    line_number: usize,
    max_mebibytes: usize,
}

/// Consecutive complete lines, to be parsed on any thread.
pub struct Block {
    first_line: usize,
    text: String,
}

impl Block {
    /// Each line with its number in the file.
    pub fn lines(&self) -> impl Iterator<Item = (usize, &str)> {
        (self.first_line..).zip(self.text.split_terminator('\n').map(trim_line))
    }
}

/// Strips carriage returns, and the byte-order marks that concatenated files leave on later lines.
fn trim_line(line: &str) -> &str {
    line.trim_end_matches('\r').trim_start_matches('\u{feff}')
}

/// An error without an OS error code comes from a decompressor.
pub(crate) fn convert_read_error(path: &Path, cause: io::Error) -> Error {
    match cause.raw_os_error() {
        Some(_) => Error::Io { path: path.into(), cause },
        None => Error::corrupted(path, format!("it cannot be decompressed: {cause}")),
    }
}

pub(crate) fn count_lines(bytes: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', bytes).count()
}

impl Lines {
    /// Opens a file, or standard input for `-`. It must not be the file that standard output goes
    /// to: with `>> INPUT`, a filter would read its own output without end.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        OverwritePolicy::new(false).with_inputs([path]).check_not_input("-")?;
        if path == Path::new("-") {
            return Self::new(STANDARD_INPUT, io::stdin());
        }
        Self::new(path, File::open(path).with_path(path)?)
    }

    /// Reads any stream; errors report `name` as its path.
    pub fn new(name: impl AsRef<Path>, stream: impl Read + Send + 'static) -> Result<Self> {
        let mut stream = BufReader::new(stream);
        Ok(Self {
            byte_order_mark: Encoding::for_bom(stream.fill_buf().with_path(&name)?)
                .map(|mark| mark.0),
            stream: decode_stream(stream).with_path(&name)?,
            path: name.as_ref().into(),
            buffer: vec![0; READ_BYTES],
            partial_line: Vec::new(),
            text: String::new(),
            position: 0,
            current_line: 0..0,
            line_number: 0,
            max_mebibytes: MAX_LINE_MEBIBYTES,
        })
    }

    /// Limits lines to 1 MiB, for text to translate: decoding takes about 100 bytes per input byte.
    pub fn with_sentence_limit(self) -> Self {
        Self { max_mebibytes: 1, ..self }
    }

    /// All lines of a file.
    pub fn read_all(path: impl AsRef<Path>) -> Result<Vec<String>> {
        Self::open(path)?.collect()
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn is_standard_input(&self) -> bool {
        self.path == Path::new(STANDARD_INPUT)
    }

    /// The 1-based number of the last line returned.
    pub fn line_number(&self) -> usize {
        self.line_number
    }

    /// An error located at the last line returned.
    pub fn error(&self, message: impl ToString) -> Error {
        Error::line(&self.path, self.line_number, message)
    }

    pub fn next_line(&mut self) -> Result<Option<&str>> {
        Ok(self.advance()?.then(|| self.line()))
    }

    /// Moves to the next line. Unlike `next_line`, this lets `line` and `error` be used together.
    pub fn advance(&mut self) -> Result<bool> {
        if self.position == self.text.len() && !self.refill()? {
            return Ok(false);
        }
        let rest = &self.text.as_bytes()[self.position..];
        let length = memchr::memchr(b'\n', rest).expect("refill ends the text with a line feed");
        self.current_line = self.position..self.position + length;
        self.position += length + 1;
        self.line_number += 1;
        Ok(true)
    }

    /// The line that `advance` moved to.
    pub fn line(&self) -> &str {
        trim_line(&self.text[self.current_line.clone()])
    }

    /// The buffered lines, about 256 KiB at most. Blocks only until one line is complete.
    pub fn next_block(&mut self) -> Result<Option<Block>> {
        if self.position == self.text.len() && !self.refill()? {
            return Ok(None);
        }
        let mut text = std::mem::take(&mut self.text);
        text.drain(..self.position);
        (self.position, self.current_line) = (0, 0..0);
        let first_line = self.line_number + 1;
        self.line_number += count_lines(text.as_bytes());
        Ok(Some(Block { first_line, text }))
    }

    /// Up to `count` bytes from the start of the input, without consuming them. No line may have
    /// been read yet.
    pub(crate) fn peek_bytes(&mut self, count: u64) -> Result<Vec<u8>> {
        let mut prefix = Vec::new();
        let result = self.stream.by_ref().take(count).read_to_end(&mut prefix);
        result.map_err(|cause| convert_read_error(&self.path, cause))?;
        Ok(self.unread_bytes(prefix))
    }

    /// Like [`peek_bytes`](Self::peek_bytes), but on a pipe it blocks only until a line is
    /// complete, since the writer may wait for that line's result.
    pub(crate) fn peek_available_bytes(&mut self) -> Result<Vec<u8>> {
        if self.path.is_file() {
            return self.peek_bytes(DETECTION_BYTES);
        }
        let mut prefix = Vec::new();
        while !prefix.contains(&b'\n') && prefix.len() < DETECTION_BYTES as usize {
            let result = self.stream.read(&mut self.buffer);
            match result.map_err(|cause| convert_read_error(&self.path, cause))? {
                0 => {
                    // Another read from a terminal would wait for a second end of input.
                    self.stream = Box::new(io::empty());
                    break;
                }
                count => prefix.extend_from_slice(&self.buffer[..count]),
            }
        }
        Ok(self.unread_bytes(prefix))
    }

    /// Makes `prefix` the next bytes of the input, and returns it.
    fn unread_bytes(&mut self, prefix: Vec<u8>) -> Vec<u8> {
        let remainder = std::mem::replace(&mut self.stream, Box::new(io::empty()));
        self.stream = Box::new(io::Cursor::new(prefix.clone()).chain(remainder));
        prefix
    }

    /// The encoding whose byte-order mark starts an uncompressed input.
    pub(crate) fn get_byte_order_mark(&self) -> Option<&'static Encoding> {
        self.byte_order_mark
    }

    /// The decoded input, for formats that are not line-based. No line may have been read yet.
    pub(crate) fn into_stream(self) -> Box<dyn Read + Send> {
        self.stream
    }

    /// Rejects binary data, given the first `bytes` of the input.
    fn check_is_text(&self, bytes: &[u8]) -> Result<()> {
        match (self.line_number == 0).then(|| describe_binary_data(bytes)).flatten() {
            Some(message) => Err(Error::file(&self.path, message)),
            None => Ok(()),
        }
    }

    fn refill(&mut self) -> Result<bool> {
        let mut bytes = std::mem::take(&mut self.text).into_bytes();
        (self.position, self.current_line) = (0, 0..0);
        bytes.clear();
        bytes.append(&mut self.partial_line);
        loop {
            let count = self
                .stream
                .read(&mut self.buffer)
                .map_err(|cause| convert_read_error(&self.path, cause))?;
            let chunk = &self.buffer[..count];
            if let Some(last_line_feed) = memchr::memrchr(b'\n', chunk) {
                let text_length = bytes.len() + last_line_feed + 1;
                bytes.extend_from_slice(chunk);
                self.check_is_text(&bytes)?;
                self.partial_line.extend(bytes.drain(text_length..));
                break;
            }
            if count == 0 {
                if bytes.is_empty() {
                    return Ok(false);
                }
                if self.line_number == 0 && memchr::memchr_iter(b'\r', &bytes).count() > 1 {
                    let message =
                        "its lines end in carriage returns alone; save it with line feeds";
                    return Err(Error::file(&self.path, message));
                }
                bytes.push(b'\n');
                break;
            }
            bytes.extend_from_slice(chunk);
            self.check_is_text(&bytes)?;
            if bytes.len() > self.max_mebibytes << 20 {
                let message = format!(
                    "the line is longer than {} MiB; put each sentence on its own line",
                    self.max_mebibytes
                );
                return Err(Error::line(&self.path, self.line_number + 1, message));
            }
        }
        self.text = String::from_utf8(bytes).map_err(|error| {
            let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            Error::line(&self.path, self.line_number + count_lines(valid) + 1, INVALID_UTF8_MESSAGE)
        })?;
        Ok(true)
    }
}

impl Iterator for Lines {
    type Item = Result<String>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_line().map(|line| line.map(str::to_owned)).transpose()
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    fn read_lines(bytes: &[u8]) -> Result<Vec<String>> {
        Lines::new("sample", io::Cursor::new(bytes.to_vec()))?.collect()
    }

    #[test]
    fn encodings_and_line_endings_give_the_same_lines() {
        let plain = "80 thés\n\nun\rdeux\u{2028}trois\n";
        let utf16: Vec<u8> =
            format!("\u{feff}{plain}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        gzip.write_all(&utf16).unwrap();
        let forms = [
            plain.into(),
            plain.replace('\n', "\r\n").into_bytes(),
            plain.trim_end().into(),
            format!("\u{feff}{plain}").into_bytes(),
            utf16,
            gzip.finish().unwrap(),
        ];
        for form in forms {
            assert_eq!(read_lines(&form).unwrap(), ["80 thés", "", "un\rdeux\u{2028}trois"]);
        }
    }

    #[test]
    fn concatenated_streams_are_read_and_truncated_streams_are_rejected() {
        let text = &b"one\ntwo\n"[..];
        let encoders: [Box<dyn Read>; 4] = [
            Box::new(flate2::read::GzEncoder::new(text, Default::default())),
            Box::new(bzip2::read::BzEncoder::new(text, Default::default())),
            Box::new(liblzma::read::XzEncoder::new(text, 1)),
            Box::new(zstd::stream::read::Encoder::new(text, 1).unwrap()),
        ];
        for mut encoder in encoders {
            let mut stream = Vec::new();
            encoder.read_to_end(&mut stream).unwrap();
            let twice = stream.repeat(2);
            assert_eq!(read_lines(&twice).unwrap(), ["one", "two", "one", "two"]);
            assert!(
                read_lines(&twice[..twice.len() - 3])
                    .unwrap_err()
                    .to_string()
                    .contains("corrupted")
            );
        }
        let skippable_frame = [0x50, 0x2a, 0x4d, 0x18, 1, 0, 0, 0, 0];
        let stream = [&skippable_frame[..], &zstd::encode_all(text, 1).unwrap()].concat();
        assert_eq!(read_lines(&stream).unwrap(), ["one", "two"]);
    }

    #[test]
    fn encoding_errors_report_the_line() {
        let message = read_lines(b"fine\nth\xe9\n").unwrap_err().to_string();
        assert!(message.starts_with("sample, line 2: the text is not UTF-8"), "{message}");
        assert!(read_lines(b"a\0b\0\n\0").unwrap_err().to_string().contains("UTF-16"));
        assert!(read_lines(b"a\rb\rc").unwrap_err().to_string().contains("carriage returns"));
    }

    #[test]
    fn an_unbounded_line_is_rejected() {
        let mut lines = Lines::new("endless", io::repeat(b'a')).unwrap();
        assert!(lines.next_line().unwrap_err().to_string().contains("16 MiB"));
    }

    #[test]
    fn blocks_carry_line_numbers_across_reads() {
        let text: String = (1..=100_000).map(|number| format!("{number}\n")).collect();
        let mut lines = Lines::new("numbers", io::Cursor::new(text)).unwrap();
        assert_eq!(lines.next_line().unwrap(), Some("1"));
        let mut line_count = 1;
        while let Some(block) = lines.next_block().unwrap() {
            for (number, line) in block.lines() {
                line_count += 1;
                assert_eq!((number, line), (line_count, line_count.to_string().as_str()));
            }
        }
        assert_eq!(line_count, 100_000);
    }
}
