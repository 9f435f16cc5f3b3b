//! Word alignment.

use std::path::PathBuf;

use polyseme_align::Heuristic;
use polyseme_engine::training::Monitor;
use polyseme_storage::OverwritePolicy;
use polyseme_text::{Corpus, Link};
use pyo3::prelude::*;

use crate::arguments::select_choice;
use crate::job::JobSettings;

#[pyclass(frozen, module = "polyseme._native")]
pub struct Aligner(polyseme_align::Aligner);

fn encode_sides(source: &[String], target: &[String]) -> [Corpus; 2] {
    [source, target]
        .map(|lines| lines.iter().map(|line| line.trim_end_matches(['\r', '\n'])).collect())
}

#[pymethods]
impl Aligner {
    #[staticmethod]
    fn train(
        py: Python,
        source: Vec<String>,
        target: Vec<String>,
        job: JobSettings,
    ) -> PyResult<Self> {
        job.run(py, |job| {
            let [source, target] = encode_sides(&source, &target);
            job.run_stage("Training the aligner", |progress| {
                Ok(Self(polyseme_align::Aligner::train(&source, &target, progress)?))
            })
        })
    }

    #[staticmethod]
    fn load(py: Python, path: PathBuf) -> PyResult<Self> {
        JobSettings::default().run(py, |_| Ok(Self(polyseme_align::Aligner::open(path)?)))
    }

    fn save(&self, py: Python, path: PathBuf, force: bool) -> PyResult<()> {
        JobSettings::default().run(py, |_| {
            OverwritePolicy::new(force).check(&path, &polyseme_align::Aligner::output_kind())?;
            Ok(self.0.save(path)?)
        })
    }

    fn align(
        &self,
        py: Python,
        source: Vec<String>,
        target: Vec<String>,
        heuristic: Option<&str>,
        job: JobSettings,
    ) -> PyResult<Vec<Vec<(u16, u16)>>> {
        let heuristics = Heuristic::ALL.map(|heuristic| (heuristic.name(), heuristic));
        let name = heuristic.unwrap_or(Heuristic::default().name());
        let heuristic = select_choice("heuristic", name, &heuristics)?;
        job.run(py, |job| {
            let [source, target] = encode_sides(&source, &target);
            let alignments = job.run_stage("Aligning words", |progress| {
                Ok(self.0.align(&source, &target, heuristic, progress)?)
            })?;
            let convert_link = |link: &Link| (link.source, link.target);
            Ok(alignments.iter().map(|links| links.iter().map(convert_link).collect()).collect())
        })
    }
}
