//! Resolves an output path to the file that writing it would change.

use std::fs;
use std::path::{Path, PathBuf};

/// Linux' limit on the symbolic links in one path.
const MAX_SYMLINK_COUNT: usize = 40;

#[derive(PartialEq)]
pub(crate) enum Destination {
    /// A device, a pipe or an open descriptor such as `/dev/stdout`, which is written in place.
    /// A descriptor counts even if the shell redirected it to a file, which `>>` must preserve.
    Stream,
    /// A regular or nonexistent file, with all symbolic links resolved.
    File(PathBuf),
}

impl Destination {
    pub fn resolve(path: &Path) -> std::io::Result<Self> {
        if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
            return Ok(Self::Stream);
        }
        // `canonicalize` alone would fail on a new file and follow a descriptor to its file.
        let mut path = std::path::absolute(path)?;
        for _ in 0..MAX_SYMLINK_COUNT {
            let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else { break };
            let directory = parent.canonicalize()?;
            if is_descriptor_directory(&directory) {
                return Ok(Self::Stream);
            }
            match fs::read_link(&path) {
                Ok(target) => path = directory.join(target),
                Err(_) => return Ok(Self::File(directory.join(name))),
            }
        }
        path.canonicalize().map(Self::File)
    }
}

fn is_descriptor_directory(directory: &Path) -> bool {
    directory == Path::new("/dev/fd") || directory.starts_with("/proc") && directory.ends_with("fd")
}
