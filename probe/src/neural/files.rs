//! Locates a model's files, in a local directory or on the Hugging Face Hub.

use std::path::{Path, PathBuf};

use polyseme_util::Progress;

use super::hub::Snapshot;
use crate::{Error, Result};

pub struct ModelFiles<'a> {
    name: &'a str,
    /// `None` if `name` is a local directory.
    snapshot: Option<Snapshot>,
    progress: Progress<'a>,
}

impl<'a> ModelFiles<'a> {
    pub fn locate(name: &'a str, progress: Progress<'a>) -> Result<Self> {
        let snapshot = (!Path::new(name).is_dir()).then(|| Snapshot::open(name)).transpose()?;
        Ok(Self { name, snapshot, progress })
    }

    /// Returns the path of one of `file_names`, which are in order of preference.
    pub fn find_optional_file(&self, file_names: &[&str]) -> Result<Option<PathBuf>> {
        let mut local_paths = file_names.iter().map(|name| Path::new(self.name).join(name));
        match &self.snapshot {
            Some(snapshot) => snapshot.find_file(file_names, self.progress),
            None => Ok(local_paths.find(|path| path.is_file())),
        }
    }

    pub fn find_file(&self, file_names: &[&str]) -> Result<PathBuf> {
        self.find_optional_file(file_names)?.ok_or_else(|| {
            let location = match &self.snapshot {
                None => "the directory",
                Some(snapshot) if snapshot.is_online() => "this revision on the hub",
                Some(_) => "the hub is unavailable or HF_HUB_OFFLINE is set, and the cache",
            };
            Error::invalid_model(
                self.name,
                format!("{location} has no {}", file_names.join(" or ")),
            )
        })
    }
}
