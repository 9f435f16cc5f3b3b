//! An open sense model file of either kind, parsed when its first scorer is created.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use polyseme_decoder::SenseScorer;
use polyseme_storage::Result;
use polyseme_storage::model_file::ModelFile;

use crate::ensemble::{self, EnsembleModel, EnsembleScorer};
use crate::network::{self, NetworkModel, NetworkScorer};
use crate::targets::Targets;

/// Keeps the file mapped, so scorers can still be created after it is replaced or deleted.
pub struct SenseModelFile {
    model_file: ModelFile,
    model: LazyModel,
}

enum LazyModel {
    Network(OnceLock<Arc<NetworkModel>>),
    Ensemble(OnceLock<Arc<EnsembleModel>>),
}

impl SenseModelFile {
    /// Maps the file and checks its header. No section is read.
    pub fn open(path: impl AsRef<Path>, is_ensemble: bool) -> Result<Self> {
        let (format, model) = if is_ensemble {
            (&ensemble::FORMAT, LazyModel::Ensemble(OnceLock::new()))
        } else {
            (&network::FORMAT, LazyModel::Network(OnceLock::new()))
        };
        Ok(Self { model_file: ModelFile::open(path, format)?, model })
    }

    /// Creates a scorer for `targets`. With `is_masked` it is the experimental control, which sees
    /// no word outside the span. All scorers share one parsed model.
    pub fn create_scorer(&self, targets: Targets, is_masked: bool) -> Result<Arc<dyn SenseScorer>> {
        Ok(match &self.model {
            LazyModel::Network(cache) => {
                let scorer =
                    NetworkScorer::new(self.get_or_read(cache, NetworkModel::read)?, targets);
                Arc::new(if is_masked { scorer.masked() } else { scorer })
            }
            LazyModel::Ensemble(cache) => {
                let model = self.get_or_read(cache, EnsembleModel::read)?;
                Arc::new(EnsembleScorer::new(model, (!is_masked).then_some(targets)))
            }
        })
    }

    /// Creates a PSD scorer that also reads the translation so far. `None` if the file has no joint
    /// model: it is an ensemble, or of format 1.
    pub fn create_joint_scorer(&self) -> Result<Option<Arc<dyn SenseScorer>>> {
        let LazyModel::Network(cache) = &self.model else { return Ok(None) };
        let scorer = NetworkScorer::with_joint_model(self.get_or_read(cache, NetworkModel::read)?);
        Ok(scorer.map(|scorer| Arc::new(scorer) as _))
    }

    fn get_or_read<Model>(
        &self,
        cache: &OnceLock<Arc<Model>>,
        read: fn(&ModelFile) -> Result<Model>,
    ) -> Result<Arc<Model>> {
        if let Some(model) = cache.get() {
            return Ok(model.clone());
        }
        let model = read(&self.model_file)?;
        Ok(cache.get_or_init(|| Arc::new(model)).clone())
    }
}
