//! The file behind an `AtomicFile`, which must not outlive a killed process.
//!
//! On Linux it has no name until it is complete, so the kernel removes it. Where the file system
//! cannot do that, it has a hidden name and is locked, and later runs remove unlocked ones.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use polyseme_util::stable_hash;
use tempfile::{Builder, TempPath};

use crate::file_lock::is_unsupported;

pub(crate) const PREFIX: &str = ".partial-polyseme-";
/// Locks may be missing or local to one cluster node, so age is evidence too.
const MAX_IDLE_TIME: Duration = Duration::from_secs(7 * 24 * 3600);

pub(crate) struct TemporaryFile {
    /// `None` while the file is unnamed. Declared first, so that it is removed while locked.
    path: Option<TempPath>,
    file: File,
    destination: PathBuf,
}

impl TemporaryFile {
    /// `destination` is an absolute path without symbolic links.
    pub fn create(destination: PathBuf) -> io::Result<Self> {
        remove_stale_files(&destination);
        match unnamed::create(get_directory(&destination)) {
            Some(file) => lock(&file).map(|()| Self { path: None, file, destination }),
            None => Self::create_named(destination),
        }
    }

    fn create_named(destination: PathBuf) -> io::Result<Self> {
        let (file, path) = create_with_unique_name(&destination, |path| {
            let file = File::create_new(path)?;
            lock(&file)?;
            // If another run removed the file before it was locked, retry under another name.
            if path.exists() { Ok(file) } else { Err(io::ErrorKind::AlreadyExists.into()) }
        })?;
        Ok(Self { path: Some(path), file, destination })
    }

    pub fn file(&self) -> &File {
        &self.file
    }

    /// Atomically replaces the destination.
    pub fn persist(self) -> io::Result<()> {
        let path = match self.path {
            Some(path) => path,
            None => {
                create_with_unique_name(&self.destination, |path| unnamed::link(&self.file, path))?
                    .1
            }
        };
        Ok(path.persist(&self.destination)?)
    }
}

fn get_directory(destination: &Path) -> &Path {
    destination.parent().expect("an absolute file path has a parent")
}

fn format_prefix(destination: &Path) -> String {
    let name = destination.file_name().unwrap_or_default();
    format!("{PREFIX}{:08x}-", stable_hash(name.as_encoded_bytes()) as u32)
}

fn create_with_unique_name<T>(
    destination: &Path,
    create: impl FnMut(&Path) -> io::Result<T>,
) -> io::Result<(T, TempPath)> {
    let prefix = format_prefix(destination);
    Ok(Builder::new().prefix(&prefix).make_in(get_directory(destination), create)?.into_parts())
}

fn lock(file: &File) -> io::Result<()> {
    file.lock().or_else(|error| if is_unsupported(&error) { Ok(()) } else { Err(error) })
}

/// Removes unlocked temporary files: those of `destination` at once, and those of other files in
/// its directory after `MAX_IDLE_TIME`. Failures are ignored, as the output does not depend on it.
fn remove_stale_files(destination: &Path) {
    let destination_prefix = format_prefix(destination);
    for entry in fs::read_dir(get_directory(destination)).into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        if !name.starts_with(PREFIX) || !entry.file_type().is_ok_and(|kind| kind.is_file()) {
            continue;
        }
        let Ok(file) = File::options().write(true).open(entry.path()) else { continue };
        let modified = file.metadata().and_then(|metadata| metadata.modified());
        let is_idle =
            modified.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > MAX_IDLE_TIME));
        let is_stale = match file.try_lock() {
            Ok(()) => is_idle || name.starts_with(&destination_prefix),
            Err(TryLockError::Error(_)) => is_idle,
            Err(TryLockError::WouldBlock) => false,
        };
        if is_stale {
            let _ = fs::remove_file(entry.path());
        }
    }
}

/// `O_TMPFILE`, as described in open(2).
#[cfg(target_os = "linux")]
mod unnamed {
    use std::fs::File;
    use std::os::fd::AsRawFd;
    use std::path::{Path, PathBuf};

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    /// `None` if the file system lacks `O_TMPFILE`, or if `/proc` is not mounted.
    pub fn create(directory: &Path) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = rustix::fs::open(directory, flags, Mode::from_raw_mode(0o666)).ok()?.into();
        get_descriptor_path(&file).exists().then_some(file)
    }

    pub fn link(file: &File, path: &Path) -> std::io::Result<()> {
        Ok(rustix::fs::linkat(CWD, get_descriptor_path(file), CWD, path, AtFlags::SYMLINK_FOLLOW)?)
    }

    fn get_descriptor_path(file: &File) -> PathBuf {
        format!("/proc/self/fd/{}", file.as_raw_fd()).into()
    }
}

#[cfg(not(target_os = "linux"))]
mod unnamed {
    use std::fs::File;
    use std::path::Path;

    pub fn create(_directory: &Path) -> Option<File> {
        None
    }

    pub fn link(_file: &File, _path: &Path) -> std::io::Result<()> {
        Err(std::io::ErrorKind::Unsupported.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_temporary_files_of_dead_processes_are_removed() {
        let directory = tempfile::tempdir().unwrap();
        let create = |name| TemporaryFile::create_named(directory.path().join(name)).unwrap();
        let abandon = |name, age| {
            let temporary = create(name);
            temporary.file.set_modified(std::time::SystemTime::now() - age).unwrap();
            temporary.path.unwrap().keep().unwrap()
        };
        let live = create("table");
        let abandoned = [
            abandon("table", Duration::ZERO),
            abandon("other", Duration::ZERO),
            abandon("other", 2 * MAX_IDLE_TIME),
        ];
        drop(TemporaryFile::create(directory.path().join("table")).unwrap());
        assert_eq!(abandoned.map(|path| path.exists()), [false, true, false]);
        live.persist().unwrap();
        assert!(directory.path().join("table").exists());
    }
}
