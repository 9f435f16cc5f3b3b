//! The log of updates: one JSON object per line. A pair's id is its line number, so a removed pair
//! leaves an empty line.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use polyseme_storage::{AtomicFile, Error, FileLock, Result, WithPath};
use same_file::Handle;
use serde::{Deserialize, Serialize};

pub const LOG_FILE: &str = "updates.jsonl";
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

#[derive(Default, Serialize, Deserialize)]
struct LogEntry<Text> {
    source: Text,
    target: Text,
}

/// A reading position in the log. Any number of processes may read while one writes.
pub struct UpdateLog {
    path: PathBuf,
    /// The file that was read. Removing a pair replaces it.
    handle: Option<Handle>,
    /// The end of the last line read, with its line feed even if the file lacks that.
    offset: u64,
    /// That line without its line feed. A failed append or an editor may have changed it since.
    last_line: Option<Vec<u8>>,
}

/// Lines of the log that were not read before.
#[derive(Default)]
pub struct NewLines {
    /// Whether the lines read before are obsolete, and these start at the first.
    pub is_restart: bool,
    /// Each line ends with a line feed.
    pub bytes: Vec<u8>,
}

pub fn iter_lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut start = 0;
    memchr::memchr_iter(b'\n', bytes)
        .map(move |end| &bytes[std::mem::replace(&mut start, end + 1)..end])
}

pub fn format_line(source: &str, target: &str) -> String {
    serde_json::to_string(&LogEntry { source, target }).expect("strings serialize") + "\n"
}

/// Returns empty texts for an empty line.
fn parse_entry(line: &[u8]) -> serde_json::Result<[String; 2]> {
    let line = line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line).trim_ascii();
    let entry = if line.is_empty() { LogEntry::default() } else { serde_json::from_slice(line)? };
    Ok([entry.source, entry.target])
}

/// `path` and `line_number` are for the error.
pub fn parse_line(line: &[u8], path: &Path, line_number: usize) -> Result<[String; 2]> {
    parse_entry(line).map_err(|error| {
        let message = format!(
            "expected a JSON object with `source` and `target` (invalid at column {}); correct the line or make it empty",
            error.column()
        );
        Error::line(path, line_number, message)
    })
}

impl UpdateLog {
    pub fn new(model_directory: &Path) -> Self {
        Self { path: model_directory.join(LOG_FILE), handle: None, offset: 0, last_line: None }
    }

    /// Blocks until no other process is writing the log.
    pub fn lock(&self) -> Result<FileLock> {
        FileLock::acquire(self.path.with_added_extension("lock"))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Makes the next read start at the first line.
    pub fn rewind(&mut self) {
        self.handle = None;
    }

    pub fn read_new_lines(&mut self) -> Result<NewLines> {
        self.try_read_new_lines().with_path(&self.path)
    }

    fn try_read_new_lines(&mut self) -> io::Result<NewLines> {
        let mut handle = match Handle::from_path(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                (self.handle, self.offset) = (None, 0);
                return Ok(NewLines { is_restart: self.last_line.take().is_some(), bytes: vec![] });
            }
            result => result?,
        };
        let mut lines = NewLines::default();
        if let Some(last_line) = &self.last_line {
            let line_length = last_line.len() + 1;
            if self.handle.as_ref() == Some(&handle) {
                lines.bytes = read_from(handle.as_file_mut(), self.offset - line_length as u64)?;
            }
            lines.is_restart = iter_lines(&lines.bytes).next() != Some(last_line);
            lines.bytes.drain(..line_length.min(lines.bytes.len()));
        }
        if lines.is_restart || self.last_line.is_none() {
            lines.bytes = read_from(handle.as_file_mut(), 0)?;
            (self.offset, self.last_line) = (0, None);
        }
        self.handle = Some(handle);
        self.advance(&lines.bytes);
        Ok(lines)
    }

    fn advance(&mut self, bytes: &[u8]) {
        self.offset += bytes.len() as u64;
        if let Some((_, text)) = bytes.split_last() {
            let start = memchr::memrchr(b'\n', text).map_or(0, |end| end + 1);
            self.last_line = Some(text[start..].into());
        }
    }

    /// Writes `lines` after the last line read, and syncs them. The caller must have read the log
    /// since it took the lock. On failure the log keeps its lines.
    pub fn append(&mut self, lines: &[u8], _lock: &FileLock) -> Result<()> {
        self.try_append(lines).with_path(&self.path)
    }

    fn try_append(&mut self, lines: &[u8]) -> io::Result<()> {
        let mut file = File::options().write(true).create(true).truncate(false).open(&self.path)?;
        let length = file.metadata()?.len();
        // Drops the partial line of a killed writer.
        let start = length.min(self.offset);
        if length > start {
            file.set_len(start)?;
        }
        let missing_line_feed = if start < self.offset { &b"\n"[..] } else { &[] };
        let result = file.seek(SeekFrom::Start(start)).and_then(|_| {
            file.write_all(missing_line_feed)?;
            file.write_all(lines)?;
            file.sync_data()?;
            if start == 0 { self.sync_directory() } else { Ok(()) }
        });
        if let Err(error) = result {
            // If this fails too, the log keeps some pairs that were not acknowledged.
            let _ = file.set_len(start);
            return Err(error);
        }
        if self.handle.is_none() {
            self.handle = Some(Handle::from_path(&self.path)?);
        }
        self.advance(lines);
        Ok(())
    }

    /// Atomically replaces the log with `lines`, and moves to their end.
    pub fn replace(&mut self, lines: &[u8], _lock: &FileLock) -> Result<()> {
        AtomicFile::write(&self.path, lines)?;
        self.sync_directory().with_path(&self.path)?;
        let handle = Handle::from_path(&self.path).with_path(&self.path)?;
        (self.handle, self.offset, self.last_line) = (Some(handle), 0, None);
        self.advance(lines);
        Ok(())
    }

    /// Makes the log's directory entry durable. Only Unix can open a directory.
    fn sync_directory(&self) -> io::Result<()> {
        match self.path.parent() {
            Some(directory) if cfg!(unix) => File::open(directory)?.sync_all(),
            _ => Ok(()),
        }
    }
}

/// Returns the lines from `offset` on, each with a line feed. An editor may have left the last one
/// without. The start of an unfinished append is omitted; after a power failure it may hold zeros.
fn read_from(file: &mut File, offset: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(offset))?;
    file.read_to_end(&mut bytes)?;
    let end = memchr::memrchr(b'\n', &bytes).map_or(0, |end| end + 1);
    let tail = &bytes[end..];
    let is_unfinished = tail.contains(&0) || parse_entry(tail).is_err_and(|error| error.is_eof());
    match !tail.is_empty() && !is_unfinished {
        true => bytes.push(b'\n'),
        false => bytes.truncate(end),
    }
    Ok(bytes)
}
