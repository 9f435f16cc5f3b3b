//! One repository's directory in the cache of `huggingface_hub`.
//!
//! ```text
//! models--OWNER--NAME/
//!     refs/REVISION            the commit of a branch or tag
//!     blobs/ETAG               a file's contents
//!     snapshots/COMMIT/FILE    a symbolic link to the blob
//!     .no_exist/COMMIT/FILE    records that the commit has no such file
//! ```
//!
//! Every file appears atomically, so concurrent downloads need no lock.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use polyseme_storage::{AtomicFile, Result, WithPath};

pub struct RepositoryCache {
    directory: PathBuf,
}

impl RepositoryCache {
    pub fn new(cache_directory: &Path, repository: &str) -> Self {
        let name = format!("models--{}", repository.replace('/', "--"));
        Self { directory: cache_directory.join(name) }
    }

    pub fn read_commit(&self, revision: &str) -> Option<String> {
        let commit = fs::read_to_string(self.directory.join("refs").join(revision)).ok();
        commit.filter(|commit| is_commit_hash(commit))
    }

    pub fn write_commit(&self, revision: &str, commit: &str) -> Result<()> {
        if self.read_commit(revision).is_some_and(|cached_commit| cached_commit == commit) {
            return Ok(());
        }
        AtomicFile::write(create_parent(self.directory.join("refs").join(revision))?, commit)
    }

    pub fn get_snapshot_path(&self, commit: &str, file_name: &str) -> PathBuf {
        self.directory.join("snapshots").join(commit).join(file_name)
    }

    pub fn is_marked_missing(&self, commit: &str, file_name: &str) -> bool {
        self.get_marker_path(commit, file_name).exists()
    }

    pub fn mark_missing(&self, commit: &str, file_name: &str) -> Result<()> {
        AtomicFile::write(create_parent(self.get_marker_path(commit, file_name))?, "")
    }

    fn get_marker_path(&self, commit: &str, file_name: &str) -> PathBuf {
        self.directory.join(".no_exist").join(commit).join(file_name)
    }

    /// Returns `None` if the blob is already cached.
    pub fn create_blob(&self, etag: &str) -> Result<Option<AtomicFile>> {
        let path = create_parent(self.directory.join("blobs").join(etag))?;
        (!path.is_file()).then(|| AtomicFile::create(path)).transpose()
    }

    /// Adds a cached blob to a snapshot, and returns its path there.
    pub fn link_blob(&self, etag: &str, commit: &str, file_name: &str) -> Result<PathBuf> {
        let path = create_parent(self.get_snapshot_path(commit, file_name))?;
        #[cfg(unix)]
        let result = std::os::unix::fs::symlink(Path::new("../../blobs").join(etag), &path);
        // Symbolic links need a privilege on Windows.
        #[cfg(not(unix))]
        let result = fs::hard_link(self.directory.join("blobs").join(etag), &path);
        match result {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(error).with_path(path),
            _ => Ok(path),
        }
    }
}

fn create_parent(path: PathBuf) -> Result<PathBuf> {
    path.parent().map_or(Ok(()), fs::create_dir_all).with_path(&path)?;
    Ok(path)
}

pub fn is_commit_hash(text: &str) -> bool {
    text.len() == 40 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Whether `name` is one path component, which needs no escaping in a URL either.
pub fn is_plain_file_name(name: &str) -> bool {
    name.starts_with(|character: char| character.is_ascii_alphanumeric() || character == '_')
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
}
