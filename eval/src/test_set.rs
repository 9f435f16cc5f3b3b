//! A test set and the outputs of the systems that translated it.

use std::path::{Path, PathBuf};

use polyseme_storage::Result;
use polyseme_text::{Lines, trim_blank_lines};

use crate::output::Output;
use crate::references::References;

pub struct TestSet {
    pub name: String,
    /// One line per sentence, or empty if the source is not available.
    pub source: Vec<String>,
    pub references: References,
    /// The first system is the baseline.
    pub systems: Vec<SystemOutputs>,
}

pub struct SystemOutputs {
    pub name: String,
    /// For each tuning run, its translation of the whole test set. Spans are optional in all runs
    /// but the first.
    pub runs: Vec<Vec<Output>>,
}

impl TestSet {
    /// `output_paths` pairs each file with its system's name; files with the same name are tuning
    /// runs of one system. The test set is named after the source file or the first reference file.
    pub fn read(
        source_path: Option<&Path>,
        reference_paths: &[PathBuf],
        output_paths: &[(String, PathBuf)],
    ) -> Result<Self> {
        let references = References::read(reference_paths)?;
        let mut source = Vec::new();
        if let Some(path) = source_path {
            source = Lines::read_all(path)?;
            trim_blank_lines(&mut source, references.sentence_count(), String::as_str);
            references.check_length(path, source.len())?;
        }
        let mut systems: Vec<SystemOutputs> = Vec::new();
        for (name, path) in output_paths {
            let run = Output::read_all(path, &references)?;
            match systems.iter_mut().find(|system| system.name == *name) {
                Some(system) => system.runs.push(run),
                None => systems.push(SystemOutputs { name: name.clone(), runs: vec![run] }),
            }
        }
        let file_name = source_path.unwrap_or(&reference_paths[0]).file_name();
        let name = file_name.unwrap_or_default().to_string_lossy().into();
        Ok(Self { name, source, references, systems })
    }
}

fn have_different_words(left: &Output, right: &Output) -> bool {
    let split_words = |output| Output::as_ref(output).split_whitespace();
    left.translation != right.translation && split_words(left).ne(split_words(right))
}

impl SystemOutputs {
    /// The percentage of sentences whose words differ from `other`'s. Runs are paired by index.
    pub(crate) fn compute_percent_differing(&self, other: &Self) -> f64 {
        let run_count = self.runs.len().max(other.runs.len());
        let pairs = self.runs.iter().cycle().zip(other.runs.iter().cycle()).take(run_count);
        let differing = pairs
            .flat_map(|(run, other_run)| run.iter().zip(other_run))
            .filter(|(left, right)| have_different_words(left, right));
        100.0 * differing.count() as f64 / (run_count * self.runs[0].len()) as f64
    }
}
