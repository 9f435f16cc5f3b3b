//! The records of the log's pairs, so that opening a model aligns nothing.
//!
//! Each record's checksum also covers its log line and the previous checksum. So processes write
//! the file without a lock, and a stale or torn record is detected and computed again. For the same
//! reason a failure to write is no error.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;

use polyseme_util::mix;
use xxhash_rust::xxh3::xxh3_64;

/// A record's checksum and length.
const HEADER_BYTES: usize = 16;
const BUFFER_BYTES: usize = 1 << 18;

pub struct RecordCache {
    path: PathBuf,
    /// The end of the records read or written so far.
    offset: u64,
    /// That of the last record, which may be in `pending`.
    checksum: u64,
    /// Open while records are valid.
    reader: Option<BufReader<File>>,
    pending: Vec<u8>,
}

impl RecordCache {
    pub fn new(path: PathBuf) -> Self {
        Self { path, offset: 0, checksum: 0, reader: None, pending: Vec::new() }
    }

    /// The same cache, positioned before its first record.
    pub fn create_rewound(&self) -> Self {
        Self::new(self.path.clone())
    }

    /// Lets [`read_record`](Self::read_record) return records until the first that is invalid.
    pub fn start_reading(&mut self) {
        let file = File::open(&self.path)
            .and_then(|mut file| file.seek(SeekFrom::Start(self.offset)).map(|_| file));
        self.reader = file.ok().map(|file| BufReader::with_capacity(BUFFER_BYTES, file));
    }

    /// Reads the record of the next log `line`. Returns false if there is none, and the caller
    /// must then [`add_record`](Self::add_record).
    pub fn read_record(&mut self, line: &[u8], record: &mut Vec<u8>) -> bool {
        let Some(reader) = &mut self.reader else { return false };
        let mut header = [[0; 8]; 2];
        record.clear();
        let result = reader
            .read_exact(header.as_flattened_mut())
            .and_then(|()| reader.take(u64::from_le_bytes(header[1])).read_to_end(record));
        let checksum = self.compute_checksum(line, record);
        if result.is_err() || u64::from_le_bytes(header[0]) != checksum {
            self.reader = None;
            return false;
        }
        self.offset += (HEADER_BYTES + record.len()) as u64;
        self.checksum = checksum;
        true
    }

    fn compute_checksum(&self, line: &[u8], record: &[u8]) -> u64 {
        mix(mix(self.checksum, xxh3_64(line)), xxh3_64(record))
    }

    pub fn add_record(&mut self, line: &[u8], record: &[u8]) {
        self.checksum = self.compute_checksum(line, record);
        self.pending.extend(self.checksum.to_le_bytes());
        self.pending.extend((record.len() as u64).to_le_bytes());
        self.pending.extend(record);
        if self.pending.len() >= BUFFER_BYTES {
            self.flush();
        }
    }

    /// Writes the added records, in place of whatever followed the valid ones.
    pub fn flush(&mut self) {
        self.reader = None;
        let pending = std::mem::take(&mut self.pending);
        if !pending.is_empty() {
            let _ = self.write_records(&pending);
            self.offset += pending.len() as u64;
        }
    }

    fn write_records(&self, records: &[u8]) -> io::Result<()> {
        let mut file = File::options().write(true).create(true).truncate(false).open(&self.path)?;
        let length = file.metadata()?.len();
        if length > self.offset {
            file.set_len(self.offset)?;
        }
        if length >= self.offset {
            file.seek(SeekFrom::Start(self.offset))?;
            file.write_all(records)?;
        }
        Ok(())
    }
}
