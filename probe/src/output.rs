//! The output directory of a probe run.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use polyseme_storage::{
    AtomicFile, OutputDirectory, OverwritePolicy, WithPath, sanitize_file_name,
};

use crate::{Result, States};

/// Limit per name component, so that several components fit in one file name.
const MAX_PART_BYTES: usize = 50;

/// A locked directory for one run's report and exports.
pub struct ProbeOutput {
    directory: OutputDirectory,
    policy: OverwritePolicy,
    /// Relative path and contents of each report file, buffered until all are rendered.
    report_files: Vec<(String, Vec<u8>)>,
    /// Lower-cased, since some file systems are case-insensitive.
    used_names: HashSet<String>,
}

impl ProbeOutput {
    /// Locks a new or empty directory, or that of a previous run. No input of `policy` is ever
    /// replaced or removed.
    pub fn lock(path: &Path, policy: OverwritePolicy) -> Result<Self> {
        let directory = OutputDirectory::lock(path, "probe")?.with_policy(&policy)?;
        Ok(Self { directory, policy, report_files: Vec::new(), used_names: HashSet::new() })
    }

    /// Writes `states/NAME.npy`, in a format that [`States::read`] accepts.
    pub fn save_states(&mut self, name: &str, states: &States) -> Result<()> {
        states.write(&self.create_export_path("states", name, "npy")?)
    }

    /// Writes `translations/NAME.txt`.
    pub fn save_translations(&mut self, name: &str, translations: &[String]) -> Result<()> {
        let text: String = translations.iter().flat_map(|line| [line, "\n"]).collect();
        Ok(AtomicFile::write(self.create_export_path("translations", name, "txt")?, text)?)
    }

    pub(crate) fn add_file(&mut self, name: &str, contents: impl Into<Vec<u8>>) {
        self.report_files.push((name.into(), contents.into()));
    }

    pub(crate) fn add_plot(&mut self, name: &[&str], svg: String) {
        let name = self.reserve_file_name("plots", name, "svg");
        self.add_file(&name, svg);
    }

    /// Replaces the previous report with the added files, in one transaction.
    pub(crate) fn replace_report(&mut self) -> Result<()> {
        let mut transaction = self.directory.begin_transaction();
        for (name, contents) in self.report_files.drain(..) {
            transaction.write_file(&name, contents)?;
        }
        Ok(transaction.commit()?)
    }

    /// Exports are not removed with the report, since they may be inputs of a later run.
    fn create_export_path(
        &mut self,
        subdirectory: &str,
        name: &str,
        extension: &str,
    ) -> Result<PathBuf> {
        let parent = self.directory.path().join(subdirectory);
        std::fs::create_dir_all(&parent).with_path(&parent)?;
        let name = self.reserve_file_name(subdirectory, &[name], extension);
        let path = self.directory.path().join(name);
        self.policy.check_not_input(&path)?;
        Ok(path)
    }

    /// Builds a unique relative path inside `subdirectory` from user-supplied `parts`.
    fn reserve_file_name(&mut self, subdirectory: &str, parts: &[&str], extension: &str) -> String {
        let sanitize = |part: &&str| {
            // The end of a model's path or name is what distinguishes it.
            let suffix =
                &part[part.ceil_char_boundary(part.len().saturating_sub(MAX_PART_BYTES))..];
            sanitize_file_name(suffix).replace('.', "-").trim_matches('-').to_owned()
        };
        let stem = Vec::from_iter(parts.iter().map(sanitize)).join("_");
        let (mut name, mut copy_number) = (format!("{stem}.{extension}"), 1);
        while name.starts_with('.') || !self.used_names.insert(name.to_lowercase()) {
            copy_number += 1;
            name = format!("{stem}_{copy_number}.{extension}");
        }
        format!("{subdirectory}/{name}")
    }
}
