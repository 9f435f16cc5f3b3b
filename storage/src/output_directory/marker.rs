//! The hidden file that assigns a directory to one command. It is locked while that command runs,
//! and lists the files that the command wrote, one relative path per line.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::{Component, Path};

use crate::file_lock::open_locked;

/// All access goes through the locked handle, because Windows' locks are mandatory.
pub(super) struct Marker(File);

impl Marker {
    /// Returns `None` if another process holds the lock.
    pub fn try_lock(path: &Path) -> io::Result<Option<Self>> {
        Ok(open_locked(path, File::try_lock)?.map(Self))
    }

    pub fn read_names(&self) -> io::Result<BTreeSet<String>> {
        let (mut file, mut text) = (&self.0, String::new());
        file.rewind()?;
        file.read_to_string(&mut text)?;
        Ok(text.lines().filter(|name| is_valid_name(name)).map(String::from).collect())
    }

    pub fn write_names(&self, names: &BTreeSet<String>) -> io::Result<()> {
        let mut file = &self.0;
        let mut bytes = Vec::from_iter(names.iter().flat_map(|name| name.bytes().chain([b'\n'])));
        let length = bytes.len();
        // The padding overwrites the previous list, in case the process dies before `set_len`.
        bytes.resize(length.max(file.metadata()?.len() as usize), b'\n');
        file.rewind()?;
        file.write_all(&bytes)?;
        file.set_len(length as u64)
    }
}

/// Whether `name` fits on one line and denotes a path inside the directory.
pub(super) fn is_valid_name(name: &str) -> bool {
    let is_normal = |component| matches!(component, Component::Normal(_));
    !name.is_empty() && !name.contains(['\n', '\r']) && Path::new(name).components().all(is_normal)
}
