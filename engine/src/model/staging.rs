//! Builds a model next to its directory, and publishes it atomically.
//!
//! `MODEL.partial/` holds a lock and the files completed so far. A file's name contains a
//! fingerprint of its inputs, so a new model's files can be added next to an old model's. Replacing
//! `model.toml` then switches from one model to the other.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use polyseme_storage::{
    AtomicFile, OutputDirectory, OverwritePolicy, WithPath, create_backup, write_files_atomically,
};
use polyseme_text::split_words;

use super::config::Config;
use super::config_file::{CONFIG_FILE, INI_FILE, LOCK_FILE, lock_config};
use crate::error::{Error, Result};

/// Exclusive access to one model's working directory. Dropping it removes that directory, unless
/// it holds something to resume from.
pub struct Staging {
    destination: PathBuf,
    /// The directory of the new model's files.
    directory: PathBuf,
    working_directory: OutputDirectory,
    is_resumable: AtomicBool,
}

impl Staging {
    /// Fails if `destination` holds anything but a model, if one of `inputs` is a file of that
    /// model, or if another run is writing it.
    pub fn begin<'a>(
        destination: &Path,
        inputs: impl IntoIterator<Item = &'a Path>,
    ) -> Result<Self> {
        check_replaceable(destination)?;
        let policy = OverwritePolicy::new(false).with_inputs(inputs);
        for name in list_names(destination).unwrap_or_default() {
            if is_fingerprinted(&name) || [CONFIG_FILE, INI_FILE].contains(&name.as_str()) {
                policy.check_not_input(destination.join(name))?;
            }
        }
        let absolute = destination.canonicalize().or_else(|_| std::path::absolute(destination));
        let destination: PathBuf = absolute.with_path(destination)?.components().collect();
        let working_directory =
            OutputDirectory::lock(&destination.with_added_extension("partial"), "train")?;
        let directory = working_directory.path().join("model");
        fs::create_dir_all(&directory).with_path(&directory)?;
        remove_files(&directory, |name| !is_fingerprinted(name))?;
        let is_resumable = AtomicBool::new(!list_names(&directory)?.is_empty());
        Ok(Self { destination, directory, working_directory, is_resumable })
    }

    /// The name of a file of some `kind`, such as `lm`, whose inputs have the fingerprint `key`.
    pub(crate) fn format_file_name(kind: &str, key: u64) -> PathBuf {
        format!("{kind}-{key:016x}.bin").into()
    }

    /// Returns `count` paths whose names differ from those of any previous model.
    pub(super) fn allocate_paths(&self, kind: &str, count: usize) -> Vec<PathBuf> {
        let key = RandomState::new().hash_one(kind);
        let names = (0..count).map(|index| Self::format_file_name(&format!("{kind}{index}"), key));
        names.map(|name| self.directory.join(name)).collect()
    }

    /// Where the new model's files are written.
    pub(crate) fn directory(&self) -> &Path {
        &self.directory
    }

    /// A directory for temporary files, on the same file system as the model.
    pub(crate) fn temporary_directory(&self) -> &Path {
        self.working_directory.path()
    }

    /// Removes the files of `kind` that a previous run left. Returns whether there were any.
    pub(crate) fn discard_files(&self, kind: &str) -> Result<bool> {
        remove_files(&self.directory, |name| name.starts_with(kind))
    }

    pub(crate) fn keep_on_failure(&self) {
        self.is_resumable.store(true, Ordering::Relaxed);
    }

    /// The total size in bytes of the files that `config` names.
    pub(crate) fn compute_size(&self, config: &Config) -> Result<u64> {
        let paths = config.files().map(|name| self.directory.join(name));
        paths.map(|path| Ok(path.metadata().with_path(&path)?.len())).sum()
    }

    /// Makes `config`, its files and the Moses `ini` the model. A previous model of the same files
    /// keeps its `model.toml`, unless `config` has weights. Returns the backups of replaced files that had other settings.
    pub fn publish(self, config: &Config, ini: Option<&str>) -> Result<Vec<PathBuf>> {
        remove_files(&self.directory, |name| !config.files().any(|file| file == name))?;
        let backups = if self.destination.exists() {
            self.replace_model(config, ini)?
        } else {
            config.write(&self.directory)?;
            ini.map(|ini| AtomicFile::write(self.directory.join(INI_FILE), ini)).transpose()?;
            fs::rename(&self.directory, &self.destination).with_path(&self.destination)?;
            Vec::new()
        };
        self.is_resumable.store(false, Ordering::Relaxed);
        Ok(backups)
    }

    fn replace_model(&self, config: &Config, ini: Option<&str>) -> Result<Vec<PathBuf>> {
        let destination = &self.destination;
        let _lock = lock_config(destination)?;
        check_replaceable(destination)?;
        for name in list_names(&self.directory)? {
            move_file(&self.directory.join(&name), &destination.join(&name))?;
        }
        let is_unchanged = config.systems.is_empty()
            && Config::read(destination).is_ok_and(|old| old.has_same_models(config));
        let toml = (!is_unchanged).then(|| config.to_toml());
        let texts = [(CONFIG_FILE, toml.as_deref()), (INI_FILE, ini)];
        let texts =
            Vec::from_iter(texts.into_iter().filter_map(|(name, text)| Some((name, text?))));
        let backups =
            texts.iter().map(|(name, text)| back_up_if_edited(&destination.join(name), text));
        let backups = backups.filter_map(Result::transpose).collect::<Result<_>>()?;
        write_files_atomically(destination, &texts)?;
        // A running translator keeps the files that it has mapped.
        remove_files(destination, |name| {
            is_fingerprinted(name) && !config.files().any(|file| file == name)
        })?;
        Ok(backups)
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        if !*self.is_resumable.get_mut() {
            // The next run removes whatever cannot be removed now.
            let _ = fs::remove_dir_all(&self.directory);
            let _ = self.working_directory.remove();
        }
    }
}

/// Copies the configuration file `path` if it differs from `new_text` in more than the names of
/// model files, since it may have been edited or tuned. Returns the copy's path.
pub fn back_up_if_edited(path: &Path, new_text: &str) -> Result<Option<PathBuf>> {
    let is_setting = |word: &&str| !is_fingerprinted(word.trim_end_matches('"'));
    let is_edited = fs::read(path).is_ok_and(|old_bytes| {
        let old_text = String::from_utf8_lossy(&old_bytes);
        split_words(&old_text).filter(is_setting).ne(split_words(new_text).filter(is_setting))
    });
    Ok(is_edited.then(|| create_backup(path)).transpose()?)
}

fn check_replaceable(directory: &Path) -> Result<()> {
    if !directory.exists() || Config::read(directory).is_ok() {
        return Ok(());
    }
    let is_replaceable = list_names(directory).is_ok_and(|names| {
        let is_corrupted_model =
            directory.join(CONFIG_FILE).exists() && names.iter().any(|name| is_fingerprinted(name));
        let is_leftover = |name: &String| {
            is_fingerprinted(name)
                || name == LOCK_FILE
                || name.starts_with(AtomicFile::TEMPORARY_PREFIX)
        };
        is_corrupted_model || names.iter().all(is_leftover)
    });
    if is_replaceable { Ok(()) } else { Err(Error::NotReplaceable(directory.into())) }
}

/// Whether `name` has the form of [`Staging::format_file_name`].
fn is_fingerprinted(name: &str) -> bool {
    let parts = name.strip_suffix(".bin").and_then(|stem| stem.rsplit_once('-'));
    parts
        .is_some_and(|(_, key)| key.len() == 16 && key.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

fn list_names(directory: &Path) -> Result<Vec<String>> {
    let entries = fs::read_dir(directory).with_path(directory)?;
    entries
        .map(|entry| Ok(entry.with_path(directory)?.file_name().to_string_lossy().into()))
        .collect()
}

/// Removes the files whose names satisfy `predicate`. Returns whether there were any.
fn remove_files(directory: &Path, predicate: impl Fn(&str) -> bool) -> Result<bool> {
    let mut names = list_names(directory)?;
    names.retain(|name| predicate(name));
    for path in names.iter().map(|name| directory.join(name)) {
        fs::remove_file(&path).with_path(&path)?;
    }
    Ok(!names.is_empty())
}

/// Copies if the model's directory is a mount point, as a container's volume is.
fn move_file(source: &Path, destination: &Path) -> Result<()> {
    match fs::rename(source, destination) {
        Err(error) if error.kind() == ErrorKind::CrossesDevices => {
            let mut copy = AtomicFile::create(destination)?;
            io::copy(&mut File::open(source).with_path(source)?, &mut copy)
                .with_path(destination)?;
            Ok(copy.commit()?)
        }
        result => Ok(result.with_path(destination)?),
    }
}
