//! An opened model, and the translators that it creates.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use polyseme_decoder::{Decoder, FeatureLayout, Models, SenseScorer};
use polyseme_eval::{MetricOptions, MetricTokenizer};
use polyseme_psd::SenseModelFile;

use super::config::{Config, NamedWeights, SystemWeights};
use super::config_file::{CONFIG_FILE, update_confidence, update_weights};
use super::loading::Loader;
use super::staging::Staging;
use super::system::{Plugin, System};
use super::weights::{find_weight_source, inherit_weights};
use crate::error::{Error, Result};
use crate::memory::remove_memory_weights;
use crate::preprocessing::Preprocessor;
use crate::sense::Sense;
use crate::subwords::SubwordModels;
use crate::translator::{Translator, TranslatorSettings};
use crate::updates::UpdateStore;

/// Holds all of a model's files open, so it stays usable if the directory is retrained. Its
/// translators share those files.
pub struct Model {
    directory: PathBuf,
    /// Changes to its search settings or weights affect the translators created afterwards.
    pub config: Config,
    models: Models,
    sense_model: Option<SenseModelFile>,
    subword_models: SubwordModels,
    pub(crate) preprocessor: Arc<Preprocessor>,
    updates: Option<Arc<UpdateStore>>,
}

impl Model {
    pub fn open(directory: impl AsRef<Path>) -> Result<Self> {
        let mut model = Self::from_config(Config::read(directory.as_ref())?, directory.as_ref())?;
        model.updates = Some(Arc::new(UpdateStore::open(&model)?));
        Ok(model)
    }

    /// Opens the files that `config` names. Relative paths start from `directory`.
    pub fn from_config(config: Config, directory: &Path) -> Result<Self> {
        let models = Loader::new(&config, directory).load_models()?;
        Self::from_models(config, directory, models)
    }

    /// Compiles the text tables and language models of `config` into `staging`, keeping
    /// `max_candidates` per phrase, or all for 0. The result's `config` names the compiled files.
    pub fn compile(mut config: Config, max_candidates: usize, staging: &Staging) -> Result<Self> {
        let table_outputs = staging.allocate_paths("phrases", config.tables.len());
        let language_model_outputs = staging.allocate_paths("lm", config.language_models.len());
        let loader = Loader {
            max_candidates,
            table_outputs: &table_outputs,
            language_model_outputs: &language_model_outputs,
            ..Loader::new(&config, Path::new(""))
        };
        let models = loader.load_models()?;
        let get_name = |path: &Path| PathBuf::from(path.file_name().unwrap_or_default());
        for (table, path) in config.tables.iter_mut().zip(&table_outputs) {
            (table.file, table.text_score_count) = (get_name(path), None);
        }
        for (model, path) in config.language_models.iter_mut().zip(&language_model_outputs) {
            model.file = get_name(path);
        }
        config.reordering.iter_mut().for_each(|model| model.text_file = None);
        Self::from_models(config, staging.directory(), models)
    }

    fn from_models(config: Config, directory: &Path, models: Models) -> Result<Self> {
        let sense_model = (config.sense_model.as_ref())
            .map(|file| SenseModelFile::open(directory.join(file), config.is_ensemble))
            .transpose()?;
        let preprocessor =
            Preprocessor::open(&config.preprocessing, config.input_format, directory)?;
        let preprocessor = Arc::new(preprocessor.with_vocabulary(&models));
        let files = [&config.subword_table, &config.lexicon, &config.transliteration_table];
        let subword_models = SubwordModels::open(directory, files)?;
        Ok(Self {
            directory: directory.into(),
            config,
            models,
            sense_model,
            subword_models,
            preprocessor,
            updates: None,
        })
    }

    pub fn directory(&self) -> &Path {
        &self.directory
    }

    /// The tables and language models, without extensions.
    pub fn models(&self) -> &Models {
        &self.models
    }

    pub fn preprocessor(&self) -> &Preprocessor {
        &self.preprocessor
    }

    /// The pairs that the model has learned since it was trained.
    pub fn updates(&self) -> Result<&UpdateStore> {
        self.updates.as_deref().ok_or(Error::NotUpdatable)
    }

    /// With a sense model, the joint system if the configuration prefers it and it is tuned, and
    /// otherwise PSD.
    pub fn default_sense(&self) -> Sense {
        let is_joint =
            self.config.prefers_joint && self.config.systems.contains_key(Sense::Joint.name());
        match (&self.sense_model, is_joint) {
            (None, _) => Sense::None,
            (Some(_), false) => Sense::Psd,
            (Some(_), true) => Sense::Joint,
        }
    }

    /// The systems that are tuned by default, each from the weights of the one before.
    pub fn list_default_senses(&self) -> Vec<Sense> {
        let mut senses = vec![Sense::None];
        if self.sense_model.is_some() {
            senses.push(Sense::Psd);
            senses.extend(self.config.prefers_joint.then_some(Sense::Joint));
        }
        senses
    }

    /// The sense scorer of a built-in system; `None` for the baseline.
    pub fn scorer(&self, sense: Sense) -> Result<Option<Arc<dyn SenseScorer>>> {
        let Some(targets) = sense.targets() else { return Ok(None) };
        let sense_model =
            self.sense_model.as_ref().ok_or_else(|| Error::NoSenseModel(self.directory.clone()))?;
        if sense == Sense::Joint {
            let scorer = sense_model.create_joint_scorer()?;
            return scorer.map(Some).ok_or_else(|| Error::NoJointModel(self.directory.clone()));
        }
        Ok(Some(sense_model.create_scorer(targets, sense == Sense::Control)?))
    }

    /// Completes a partly specified system. `sense` defaults to none if there are `plugins`, and
    /// otherwise to the built-in system called `name` or the model's default.
    pub fn resolve_system(
        &self,
        sense: Option<Sense>,
        name: Option<&str>,
        plugins: &[Plugin],
    ) -> Result<System> {
        let default_sense = match plugins {
            [] => name.and_then(Sense::from_reserved_name).unwrap_or(self.default_sense()),
            _ => Sense::None,
        };
        let mut system = System::new(sense.unwrap_or(default_sense), plugins);
        system.name = name.map_or(system.name, str::to_owned);
        match Sense::from_reserved_name(&system.name) {
            Some(owner) if owner != system.sense || !plugins.is_empty() => {
                Err(Error::ReservedSystemName(system.name))
            }
            _ => Ok(system),
        }
    }

    /// The stored system whose weights `system` runs on: itself if it has any, else the closest
    /// one. `None` means the default weights.
    pub fn find_weight_source(&self, system: &System) -> Option<&str> {
        find_weight_source(&self.config, system)
    }

    /// The translator of a built-in system.
    pub fn translator(&self, sense: Sense) -> Result<Translator> {
        self.create_translator(&sense.into())
    }

    /// A translator with `scorer` as its only sense scorer, and the weights stored as `name`.
    pub fn translator_with(
        &self,
        name: &str,
        scorer: Option<Arc<dyn SenseScorer>>,
    ) -> Result<Translator> {
        let plugins = Vec::from_iter(scorer.map(|scorer| Plugin::from_scorer(name, scorer)));
        self.create_translator(&System { name: name.into(), sense: Sense::None, plugins })
    }

    /// A translator with the weights that [`find_weight_source`](Self::find_weight_source) names.
    pub fn create_translator(&self, system: &System) -> Result<Translator> {
        self.build_translator(system, self.find_weight_source(system))
    }

    /// A translator with the default weights, whatever the model has stored.
    pub fn create_untuned_translator(&self, system: &System) -> Result<Translator> {
        self.build_translator(system, None)
    }

    /// Fits the `weights` of another model to the features of `system`.
    pub(crate) fn adapt_weights(
        &self,
        system: &System,
        weights: &NamedWeights,
    ) -> Result<NamedWeights> {
        let layout = FeatureLayout::from_models(&self.assemble_models(system)?)?;
        Ok(layout.split_by_name(&self.inherit_weights(weights, &layout)?))
    }

    fn inherit_weights(&self, stored: &NamedWeights, layout: &FeatureLayout) -> Result<Vec<f32>> {
        Ok(inherit_weights(stored, layout, &FeatureLayout::from_models(&self.models)?))
    }

    fn assemble_models(&self, system: &System) -> Result<Models> {
        let mut models = self.models.clone();
        let extensions = &mut models.extensions;
        extensions.scorers.extend(self.scorer(system.sense)?);
        let uses_context = !matches!(system.sense, Sense::None | Sense::Control);
        self.subword_models.add_extensions(extensions, uses_context);
        for plugin in system.plugins.iter().map(|plugin| plugin.extensions.clone()) {
            extensions.scorers.extend(plugin.scorers);
            extensions.context_free_scorers.extend(plugin.context_free_scorers);
            extensions.option_sources.extend(plugin.option_sources);
            extensions.rescorers.extend(plugin.rescorers);
        }
        Ok(models)
    }

    fn build_translator(&self, system: &System, weight_source: Option<&str>) -> Result<Translator> {
        let models = self.assemble_models(system)?;
        let layout = FeatureLayout::from_models(&models)?;
        let inherit = |stored| self.inherit_weights(stored, &layout);
        let weights = match weight_source.map(|name| (name, &self.config.systems[name].weights)) {
            None if self.config.default_weights.is_empty() => layout.default_weights().into(),
            None => inherit(&self.config.default_weights)?,
            Some((name, stored)) if name == system.name => layout
                .join_named_weights(&remove_memory_weights(stored))
                .map_err(|cause| Error::WeightMismatch {
                    path: self.directory.join(CONFIG_FILE),
                    system: name.into(),
                    cause: Box::new(cause),
                })?,
            Some((_, stored)) => inherit(stored)?,
        };
        let search = &self.config.search;
        let settings = TranslatorSettings {
            monotone_at_punctuation: search.monotone_at_punctuation,
            mbr: search.mbr,
        };
        let decoder = Decoder::new(models, weights, search.to_decoder_settings())?;
        let translator = Translator::new(decoder, self.preprocessor.clone(), settings);
        translator.with_model_state(self.updates.clone(), &self.config, weight_source)
    }

    /// Atomically saves the weights of `translator` under the name `system`, leaving the rest of
    /// `model.toml` as it now is on disk. Fails if the model's files or that system's weights have
    /// changed since the model was opened, so that no run undoes another's work.
    pub fn store_weights(&mut self, system: &str, translator: &Translator) -> Result<()> {
        let tuned = SystemWeights { weights: translator.named_weights() };
        update_weights(&self.directory, system, &tuned.weights, |stored| {
            if !stored.has_same_models(&self.config) {
                return Err(Error::ModelChanged(self.directory.clone()));
            }
            let current = stored.systems.get(system);
            if current != self.config.systems.get(system) && current != Some(&tuned) {
                let (directory, system) = (self.directory.clone(), system.into());
                return Err(Error::WeightsChanged { directory, system });
            }
            Ok(())
        })?;
        self.config.systems.insert(system.into(), tuned);
        Ok(())
    }

    /// Saves the coefficients of the confidence estimates of `system`.
    pub(crate) fn store_confidence(
        &mut self,
        system: &str,
        coefficients: BTreeMap<String, f32>,
    ) -> Result<()> {
        update_confidence(&self.directory, system, &coefficients, &self.config)?;
        self.config.confidence.insert(system.into(), coefficients);
        Ok(())
    }

    /// Completes `options` for this model's output: tokenized text is not tokenized again.
    pub fn resolve_metric_options(&self, mut options: MetricOptions) -> MetricOptions {
        if self.preprocessor.is_tokenized() {
            options.tokenizer.get_or_insert(MetricTokenizer::None);
        }
        options
    }
}
