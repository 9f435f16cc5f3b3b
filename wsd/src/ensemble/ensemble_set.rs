//! The ensembles of many targets in one model file.

use std::path::PathBuf;

use polyseme_storage::model_file::{LazySection, ModelFile, ModelFileWriter, Section};
use polyseme_storage::{Error, Result};
use polyseme_util::Progress;
use rayon::prelude::*;

use super::classifier::{
    EnsembleHyperparameters, SenseDistribution, predict_senses, train_ensemble,
};
use super::packed::PackedEnsemble;
use super::training_set::TrainingInstance;
use crate::features::FeatureHash;

const INDEX_SECTION: &str = "targets";
const DATA_SECTION: &str = "ensembles";
/// Targets are trained and written in batches of this size, which bounds memory use.
const TARGETS_PER_BATCH: usize = 512;

/// Maps a target's key, which the caller defines, to its ensemble.
pub struct EnsembleSet {
    path: PathBuf,
    /// `[key, end offset in data]` per target, sorted by key.
    index: Section<[u64; 2]>,
    data: LazySection<u32>,
}

/// Writes the sections that [`EnsembleSet::read`] reads.
pub struct EnsembleSetWriter<'a> {
    writer: &'a mut ModelFileWriter,
    hyperparameters: EnsembleHyperparameters,
    index: Vec<[u64; 2]>,
}

impl<'a> EnsembleSetWriter<'a> {
    pub fn new(
        writer: &'a mut ModelFileWriter,
        hyperparameters: EnsembleHyperparameters,
    ) -> Result<Self> {
        writer.write_section::<u32>(DATA_SECTION, &[])?;
        Ok(Self { writer, hyperparameters, index: Vec::new() })
    }

    /// Trains in parallel. The keys of `targets` must be strictly increasing, across calls too,
    /// and `build_instances` must return at least one.
    pub fn train_targets<Target: Sync>(
        &mut self,
        targets: &[(u64, Target)],
        build_instances: impl Fn(&Target) -> Vec<TrainingInstance> + Sync,
        progress: Progress,
    ) -> Result<()> {
        let hyperparameters = self.hyperparameters;
        let train_target = |(key, target): &(u64, Target)| {
            (*key, train_ensemble(build_instances(target), hyperparameters))
        };
        let previous_count = self.index.len();
        for batch in targets.chunks(TARGETS_PER_BATCH) {
            let ensembles: Vec<_> = batch.par_iter().with_max_len(1).map(train_target).collect();
            for (key, data) in ensembles {
                let previous = self.index.last();
                assert!(
                    previous.is_none_or(|previous| previous[0] < key),
                    "keys must be strictly increasing"
                );
                let end_offset = previous.map_or(0, |previous| previous[1]) + data.len() as u64;
                self.writer.append(&data)?;
                self.index.push([key, end_offset]);
            }
            progress((self.index.len() - previous_count) as f64 / targets.len() as f64);
        }
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        self.writer.write_section(INDEX_SECTION, &self.index)
    }
}

impl EnsembleSet {
    pub fn read(model_file: &ModelFile) -> Result<Self> {
        Ok(Self {
            path: model_file.path().into(),
            index: model_file.read_section(INDEX_SECTION)?,
            data: model_file.open_lazy_section(DATA_SECTION)?,
        })
    }

    pub fn contains_key(&self, key: u64) -> bool {
        self.find_target(key).is_some()
    }

    /// Returns `None` if there is no ensemble for `key`.
    pub fn predict(&self, key: u64, features: &[FeatureHash]) -> Result<Option<SenseDistribution>> {
        let Some(target) = self.find_target(key) else { return Ok(None) };
        let start = target.checked_sub(1).map_or(0, |previous| self.index[previous][1]);
        let data = self.data.get(start as usize..self.index[target][1] as usize)?;
        let distribution =
            PackedEnsemble::read(data).and_then(|ensemble| predict_senses(&ensemble, features));
        distribution.map(Some).map_err(|message| {
            Error::corrupted(
                &self.path,
                format!("section `{DATA_SECTION}`, target {target}: {message}"),
            )
        })
    }

    fn find_target(&self, key: u64) -> Option<usize> {
        self.index.binary_search_by_key(&key, |[key, _]| *key).ok()
    }
}
