//! Runs the stages of training, and skips those that an interrupted run completed.

use std::path::{Path, PathBuf};

use polyseme_text::{Alignments, Corpus};
use polyseme_util::Progress;

use super::alignments::{load_alignments, save_alignments};
use super::options::Options;
use crate::error::Result;
use crate::model::Staging;
use crate::monitor::Monitor;

pub struct Stages<'a, M> {
    pub options: &'a Options,
    pub staging: &'a Staging,
    pub monitor: &'a M,
    /// Whether these stages build the provisional model that the held-out pairs tune.
    pub is_provisional: bool,
}

impl<M: Monitor> Stages<'_, M> {
    /// Has `work` write a file, unless an interrupted run left one of this `kind` and `key`.
    /// Returns the file's name. No `kind` may be the beginning of another.
    pub fn run_stage(
        &self,
        name: &str,
        kind: &str,
        key: u64,
        work: impl FnOnce(&Path, Progress) -> Result<()>,
    ) -> Result<PathBuf> {
        let (name, kind) = match self.is_provisional {
            true => (&*format!("{name} (for tuning)"), &*format!("provisional-{kind}")),
            false => (name, kind),
        };
        let file = Staging::format_file_name(kind, key);
        let path = self.get_path(&file);
        if path.exists() {
            self.monitor.log(&format!("{name}: resumed from the interrupted run"));
        } else {
            if self.staging.discard_files(kind)? {
                self.monitor
                    .log(&format!("{name}: starting over, as inputs or options have changed"));
            }
            self.monitor.run_stage(name, |progress| work(&path, progress))?;
        }
        self.staging.keep_on_failure();
        Ok(file)
    }

    /// The path of a file that a stage wrote.
    pub fn get_path(&self, file: &Path) -> PathBuf {
        self.staging.directory().join(file)
    }

    /// `key` is a fingerprint of `source` and `target`.
    pub fn align(
        &self,
        name: &str,
        kind: &str,
        key: u64,
        [source, target]: [&Corpus; 2],
    ) -> Result<Alignments> {
        let file = self.run_stage(name, kind, key, |path, progress| {
            save_alignments(&polyseme_align::align(source, target, progress)?, path)
        })?;
        load_alignments(&self.get_path(&file))
    }
}
