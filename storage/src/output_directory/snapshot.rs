//! Makes a multi-step update of a directory atomic.
//!
//! A snapshot of hard links is built next to the directory, and the two are exchanged with one
//! system call. The directory is updated under the snapshot's name and exchanged back. Its path
//! therefore always shows a complete state, and it keeps its inode, so a shell whose working
//! directory it is sees the new files.

use std::ffi::OsString;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::atomic_file::AtomicFile;
use crate::error::{Result, WithPath};

/// Writes `files`, each a name with its contents, into the canonical `directory` as one change. The
/// caller must exclude other writers.
pub fn write_files_atomically(directory: &Path, files: &[(&str, &str)]) -> Result<()> {
    let remove_stale_snapshot = || remove_snapshot(directory, &|_| false).with_path(directory);
    remove_stale_snapshot()?;
    update_atomically(directory, |root| {
        // No file is replaced until all are written, so that a full disk changes nothing.
        let finished = files.iter().map(|(name, contents)| {
            let mut file = AtomicFile::create(root.join(name))?;
            file.write_all(contents.as_bytes()).with_path(directory.join(name))?;
            file.finish()
        });
        (finished.collect::<Result<Vec<_>>>())
            .and_then(|files| files.into_iter().try_for_each(|file| file.commit()))
            .map_err(io::Error::other)
    })
    .with_path(directory)
    .and(remove_stale_snapshot())
}

/// Calls `update` with the current path of `directory`, which must be canonical. The caller must
/// call [`remove_snapshot`] afterwards. The update is not atomic on a mount point, under a
/// read-only parent, or on a file system that lacks hard links or the exchange.
pub(super) fn update_atomically(
    directory: &Path,
    update: impl FnOnce(&Path) -> io::Result<()>,
) -> io::Result<()> {
    let snapshot = get_snapshot_path(directory);
    if link_tree(directory, &snapshot).and_then(|()| exchange(directory, &snapshot)).is_err() {
        return update(directory);
    }
    update(&snapshot)?;
    exchange(directory, &snapshot)
}

/// Removes whichever tree has the snapshot's name. A file that exists only there is moved to
/// `directory`, unless `is_output` accepts its relative path.
pub(super) fn remove_snapshot(
    directory: &Path,
    is_output: &dyn Fn(&Path) -> bool,
) -> io::Result<()> {
    let snapshot = get_snapshot_path(directory);
    if snapshot.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
        merge_tree(&snapshot, directory, Path::new(""), is_output)?;
    }
    Ok(())
}

fn get_snapshot_path(directory: &Path) -> PathBuf {
    let name = directory.file_name().unwrap_or_default();
    let parts = [".".as_ref(), name, ".polyseme-snapshot".as_ref()];
    directory.with_file_name(OsString::from_iter(parts))
}

fn link_tree(source: &Path, target: &Path) -> io::Result<()> {
    let builder = &mut fs::DirBuilder::new();
    #[cfg(unix)]
    {
        use std::os::unix::fs::{DirBuilderExt, MetadataExt};
        // A private directory stays private, and a read-only one can still be filled.
        builder.mode(source.metadata()?.mode() | 0o700);
    }
    builder.create(target)?;
    for entry in fs::read_dir(source)? {
        let entry = entry?;
        let link = if entry.file_type()?.is_dir() { link_tree } else { link_file };
        link(&entry.path(), &target.join(entry.file_name()))?;
    }
    Ok(())
}

fn link_file(source: &Path, target: &Path) -> io::Result<()> {
    fs::hard_link(source, target)
}

fn merge_tree(
    source: &Path,
    target_root: &Path,
    relative_directory: &Path,
    is_output: &dyn Fn(&Path) -> bool,
) -> io::Result<()> {
    for entry in fs::read_dir(source)? {
        let entry = entry?;
        let relative_path = relative_directory.join(entry.file_name());
        let target = target_root.join(&relative_path);
        if entry.file_type()?.is_dir() {
            merge_tree(&entry.path(), target_root, &relative_path, is_output)?;
        } else if is_output(&relative_path) || target.symlink_metadata().is_ok() {
            fs::remove_file(entry.path())?;
        } else {
            fs::create_dir_all(target_root.join(relative_directory))?;
            fs::rename(entry.path(), target)?;
        }
    }
    fs::remove_dir(source)
}

#[cfg(any(target_os = "linux", target_os = "macos"))]
fn exchange(first: &Path, second: &Path) -> io::Result<()> {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    Ok(renameat_with(CWD, first, CWD, second, RenameFlags::EXCHANGE)?)
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn exchange(_first: &Path, _second: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
