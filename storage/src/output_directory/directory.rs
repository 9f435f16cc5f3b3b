//! Locks an output directory and replaces its files.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::marker::{Marker, is_valid_name};
use super::snapshot::{remove_snapshot, update_atomically};
use crate::atomic_file::AtomicFile;
use crate::error::{Error, Result, WithPath};
use crate::overwrite_policy::OverwritePolicy;

/// The subdirectory that holds the files of an uncommitted transaction.
const STAGING_DIRECTORY: &str = ".polyseme.staging";

/// Exclusive access to a directory that one command owns. Files that users add to it are preserved.
pub struct OutputDirectory {
    path: PathBuf,
    canonical_path: PathBuf,
    marker_path: PathBuf,
    marker: Marker,
    policy: OverwritePolicy,
}

impl OutputDirectory {
    /// Locks a new or empty directory, or one that `command` created, and removes the temporary
    /// files of killed runs.
    pub fn lock(path: &Path, command: &str) -> Result<Self> {
        let marker_path = path.join(format!(".polyseme-{command}"));
        let is_empty = !path.exists() || fs::read_dir(path).with_path(path)?.next().is_none();
        if !is_empty && !marker_path.exists() {
            return Err(Error::ForeignDirectory { path: path.into(), command: command.into() });
        }
        fs::create_dir_all(path).with_path(path)?;
        let marker = Marker::try_lock(&marker_path).with_path(path)?;
        let directory = Self {
            path: path.into(),
            canonical_path: path.canonicalize().with_path(path)?,
            marker: marker.ok_or_else(|| Error::DirectoryLocked { path: path.into() })?,
            marker_path,
            policy: OverwritePolicy::default(),
        };
        directory.remove_transaction_files().with_path(path)?;
        directory.remove_partial_files().with_path(path)?;
        Ok(directory)
    }

    /// Fails if an input of `policy` is among the previous run's files, which a transaction
    /// removes. Transactions also check each new file against these inputs.
    pub fn with_policy(self, policy: &OverwritePolicy) -> Result<Self> {
        for name in self.marker.read_names().with_path(&self.marker_path)? {
            policy.check_not_input(self.path.join(name))?;
        }
        Ok(Self { policy: policy.clone(), ..self })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Starts a set of files that will replace the set committed last.
    pub fn begin_transaction(&mut self) -> Transaction<'_> {
        Transaction { directory: self, names: BTreeSet::new() }
    }

    /// Commits `files`, each a relative path with its contents, as one transaction.
    pub fn replace(&mut self, files: &[(String, String)]) -> Result<()> {
        let mut transaction = self.begin_transaction();
        files.iter().try_for_each(|(name, contents)| transaction.write_file(name, contents))?;
        transaction.commit()
    }

    /// Removes the directory, which the caller has emptied.
    pub fn remove(&self) -> Result<()> {
        fs::remove_file(&self.marker_path)
            .and_then(|()| fs::remove_dir(&self.path))
            .with_path(&self.path)
    }

    fn remove_transaction_files(&self) -> io::Result<()> {
        let names = self.marker.read_names()?;
        remove_snapshot(&self.canonical_path, &|path| {
            path.starts_with(STAGING_DIRECTORY)
                || path.to_str().is_some_and(|name| names.contains(name))
        })?;
        let staging_directory = self.canonical_path.join(STAGING_DIRECTORY);
        if staging_directory.exists() {
            fs::remove_dir_all(staging_directory)?;
        }
        Ok(())
    }

    /// Removes the named temporary files of `AtomicFile`s, which have no live owner at lock time.
    fn remove_partial_files(&self) -> io::Result<()> {
        let names = self.marker.read_names()?;
        let parents = names.iter().filter_map(|name| Path::new(name).parent());
        let parents = BTreeSet::from_iter(parents.chain([Path::new("")]));
        for directory in parents.iter().map(|parent| self.path.join(parent)) {
            for entry in fs::read_dir(directory).into_iter().flatten() {
                let entry = entry?;
                if entry.file_name().to_string_lossy().starts_with(AtomicFile::TEMPORARY_PREFIX) {
                    fs::remove_file(entry.path())?;
                }
            }
        }
        Ok(())
    }
}

/// A set of files that replaces the previous set on [`commit`](Self::commit), and is discarded
/// if dropped before. File names are relative paths with `/` as the separator.
pub struct Transaction<'a> {
    directory: &'a OutputDirectory,
    names: BTreeSet<String>,
}

impl Transaction<'_> {
    /// Adds a file. The caller must commit the writer before the transaction.
    pub fn create_file(&mut self, name: &str) -> Result<AtomicFile> {
        let path = self.directory.path.join(name);
        if !is_valid_name(name) {
            return Err(Error::file(path, "expected a path inside the output directory"));
        }
        if path.is_dir() {
            return Err(io::Error::from(io::ErrorKind::IsADirectory)).with_path(path);
        }
        self.directory.policy.check_not_input(&path)?;
        let staged_path = self.get_staged_path(name);
        create_parent_directory(&staged_path).with_path(&path)?;
        self.names.insert(name.into());
        AtomicFile::create_at(&staged_path, &path)
    }

    /// Adds a file with `contents`.
    pub fn write_file(&mut self, name: &str, contents: impl AsRef<[u8]>) -> Result<()> {
        let mut file = self.create_file(name)?;
        file.write_all(contents.as_ref()).with_path(file.path())?;
        file.commit()
    }

    /// If the process is killed, the directory holds all the previous files or all the new ones.
    /// Where directories cannot be exchanged (a mount point, NFS, Windows), a kill during the final
    /// renames can leave a set incomplete, but never mixes the two.
    pub fn commit(self) -> Result<()> {
        let OutputDirectory { path, canonical_path, marker, .. } = self.directory;
        if let Some(name) = self.names.iter().find(|name| !self.get_staged_path(name).exists()) {
            return Err(Error::file(path.join(name), "the staged file is missing"));
        }
        // Until the previous files are gone, the marker lists both sets.
        let all_names = &marker.read_names().with_path(path)? | &self.names;
        marker.write_names(&all_names).with_path(path)?;
        update_atomically(canonical_path, |root| replace_files(root, &all_names, &self.names))
            .and_then(|()| self.directory.remove_transaction_files())
            .and_then(|()| marker.write_names(&self.names))
            .with_path(path)
    }

    fn get_staged_path(&self, name: &str) -> PathBuf {
        self.directory.canonical_path.join(STAGING_DIRECTORY).join(name)
    }
}

impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        // The next run removes whatever cannot be removed now.
        let _ = self.directory.remove_transaction_files();
    }
}

/// Removes `obsolete_names` from `root`, then moves `staged_names` out of the staging directory.
fn replace_files(
    root: &Path,
    obsolete_names: &BTreeSet<String>,
    staged_names: &BTreeSet<String>,
) -> io::Result<()> {
    for name in obsolete_names.iter().filter(|name| root.join(name).is_file()) {
        fs::remove_file(root.join(name))?;
    }
    for name in staged_names {
        create_parent_directory(&root.join(name))?;
        fs::rename(root.join(STAGING_DIRECTORY).join(name), root.join(name))?;
    }
    for parent in obsolete_names.iter().flat_map(|name| Path::new(name).ancestors().skip(1)) {
        // This fails, as intended, on a directory that is not empty.
        let _ = fs::remove_dir(root.join(parent));
    }
    Ok(())
}

fn create_parent_directory(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)
}
