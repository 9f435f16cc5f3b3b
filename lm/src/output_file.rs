//! The formats that a model can be saved in.

use std::io::{Cursor, Read};
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;
use polyseme_storage::{AtomicFile, Error, OutputKind, Result, WithPath};
use polyseme_text::{decode_stream, strip_compression_suffix};

use crate::format::FORMAT;
use crate::model::LanguageModel;

/// Higher levels would make compression the bottleneck.
const GZIP_LEVEL: u32 = 2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OutputFormat {
    Binary,
    Arpa,
    GzipArpa,
}

impl OutputFormat {
    /// ARPA for `-` and for names that end in `.arpa` or `.arpa.gz`, otherwise binary. Fails on
    /// any other compression suffix.
    pub fn from_path(path: &Path) -> Result<Self> {
        let name = path.to_string_lossy();
        if name == "-" || name.ends_with(".arpa") {
            Ok(Self::Arpa)
        } else if name.ends_with(".arpa.gz") {
            Ok(Self::GzipArpa)
        } else if strip_compression_suffix(&name) == name {
            Ok(Self::Binary)
        } else {
            Err(Error::file(path, "the only compressed output format is NAME.arpa.gz"))
        }
    }

    /// The existing files that an output of this format may replace.
    pub fn output_kind(self) -> OutputKind {
        match self {
            Self::Binary => OutputKind::from_format(&FORMAT),
            Self::Arpa | Self::GzipArpa => OutputKind::new("ARPA model", has_arpa_header),
        }
    }
}

/// Whether a possibly compressed `prefix` has a `\data\` line followed by an n-gram count.
fn has_arpa_header(prefix: &[u8]) -> bool {
    let Ok(stream) = decode_stream(Cursor::new(prefix.to_vec())) else { return false };
    let mut bytes = Vec::new();
    // A prefix of a compressed file ends in a read error, after the bytes that are needed.
    let _ = stream.take(OutputKind::PREFIX_BYTES as u64).read_to_end(&mut bytes);
    let text = String::from_utf8_lossy(&bytes);
    let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    lines.any(|line| line == "\\data\\")
        && lines.next().is_some_and(|line| line.starts_with("ngram"))
}

impl LanguageModel {
    /// Writes ARPA to `file` and commits it. Creating `file` before the model is built reports an
    /// invalid path early.
    pub fn save_arpa(&self, mut file: AtomicFile, is_compressed: bool) -> Result<()> {
        let path = file.path().to_owned();
        if is_compressed {
            let mut encoder = GzEncoder::new(&mut file, Compression::new(GZIP_LEVEL));
            self.write_arpa(&mut encoder, &path, str::to_owned)?;
            encoder.finish().with_path(&path)?;
        } else {
            self.write_arpa(&mut file, &path, str::to_owned)?;
        }
        file.commit()
    }
}
