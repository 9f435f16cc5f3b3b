//! Output files that are replaced atomically.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use crate::destination::Destination;
use crate::error::{Result, WithPath};
use crate::temporary_file::TemporaryFile;

const BUFFER_BYTES: usize = 1 << 20;

/// A buffered file that replaces `path` on [`commit`](Self::commit), and is discarded if dropped
/// before. A pipe or device, such as `/dev/stdout`, is written directly. If `path` is a symbolic
/// link, its target is replaced.
pub struct AtomicFile {
    path: PathBuf,
    writer: BufWriter<File>,
    /// `None` for a stream.
    temporary: Option<TemporaryFile>,
}

impl AtomicFile {
    /// The name prefix of temporary files, on file systems where they need a name.
    pub const TEMPORARY_PREFIX: &str = ".partial-";

    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        Self::create_at(path.as_ref(), path.as_ref())
    }

    /// Writes to `actual_path`, but reports errors under `path`.
    pub(crate) fn create_at(actual_path: &Path, path: &Path) -> Result<Self> {
        let (file, temporary) = match Destination::resolve(actual_path).with_path(path)? {
            Destination::Stream => (File::options().append(true).open(actual_path), None),
            Destination::File(destination) => {
                let temporary = TemporaryFile::create(destination).with_path(path)?;
                if let Ok(previous) = path.metadata() {
                    // Some file systems do not support permissions.
                    let _ = temporary.file().set_permissions(previous.permissions());
                }
                (temporary.file().try_clone(), Some(temporary))
            }
        };
        let writer = BufWriter::with_capacity(BUFFER_BYTES, file.with_path(path)?);
        Ok(Self { path: path.into(), writer, temporary })
    }

    /// Atomically replaces `path` with `contents`.
    pub fn write(path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> Result<()> {
        let mut file = Self::create(&path)?;
        file.write_all(contents.as_ref()).with_path(path)?;
        file.commit()
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn commit(self) -> Result<()> {
        self.finish()?.commit()
    }

    /// Flushes and syncs: the part of [`commit`](Self::commit) that fails on a full disk.
    pub fn finish(mut self) -> Result<FinishedFile> {
        self.writer.flush().with_path(&self.path)?;
        if self.temporary.is_some() {
            self.writer.get_ref().sync_data().with_path(&self.path)?;
        }
        Ok(FinishedFile { path: self.path, temporary: self.temporary })
    }
}

impl Write for AtomicFile {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

/// A complete file that has not yet replaced its destination.
pub struct FinishedFile {
    path: PathBuf,
    temporary: Option<TemporaryFile>,
}

impl FinishedFile {
    pub fn commit(self) -> Result<()> {
        self.temporary.map_or(Ok(()), TemporaryFile::persist).with_path(self.path)
    }
}

/// Copies a file to `earlier-NAME`, or to `earlier-2-NAME` and so on if that has other contents.
pub fn create_backup(path: &Path) -> Result<PathBuf> {
    let (contents, name) = (fs::read(path).with_path(path)?, path.file_name().unwrap_or_default());
    let mut candidates = (1..).map(|number| match number {
        1 => path.with_file_name(format!("earlier-{}", name.display())),
        _ => path.with_file_name(format!("earlier-{number}-{}", name.display())),
    });
    let is_available = |candidate: &PathBuf| match fs::read(candidate) {
        Ok(existing) => existing == contents,
        Err(_) => !candidate.exists(),
    };
    let backup_path = candidates.find(is_available).expect("the sequence of names is infinite");
    AtomicFile::write(&backup_path, contents).map(|()| backup_path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dropped_file_leaves_only_the_previous_file() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("weights");
        AtomicFile::write(&path, "old").unwrap();
        AtomicFile::create(&path).unwrap().write_all(b"new").unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), "old");
        assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 1);
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_link_to_a_descriptor_is_appended_to() {
        use std::os::fd::AsRawFd;
        let directory = tempfile::tempdir().unwrap();
        let [log_path, link] = ["log", "link"].map(|name| directory.path().join(name));
        fs::write(&log_path, "old ").unwrap();
        let log = File::options().append(true).open(&log_path).unwrap();
        std::os::unix::fs::symlink(format!("/proc/self/fd/{}", log.as_raw_fd()), &link).unwrap();
        AtomicFile::write(&link, "new").unwrap();
        assert_eq!(fs::read_to_string(&log_path).unwrap(), "old new");
    }

    #[test]
    fn a_backup_never_replaces_different_contents() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("weights");
        let backups = ["one", "two", "one"].map(|contents| {
            fs::write(&path, contents).unwrap();
            create_backup(&path).unwrap().file_name().unwrap().to_owned()
        });
        assert_eq!(backups, ["earlier-weights", "earlier-2-weights", "earlier-weights"]);
    }
}
