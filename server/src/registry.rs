//! The open models, each replaced when its `model.toml` changes.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use polyseme_engine::model::{Config, Sense};
use polyseme_engine::preprocessing::Preprocessing;
use polyseme_engine::{Model, Translator};
use polyseme_text::Language;

use crate::error::Error;
use crate::settings::Settings;

pub struct ServedModel {
    directory: PathBuf,
    config: Config,
    /// The source and the target language.
    pub languages: [Language; 2],
    /// The built-in systems, ending with the model's default one.
    pub systems: Vec<ServedSystem>,
}

pub struct ServedSystem {
    pub sense: Sense,
    pub translator: Translator,
    /// Whether the model stores weights for this system.
    pub is_tuned: bool,
}

impl ServedModel {
    fn open(directory: &Path, settings: &Settings) -> polyseme_engine::Result<Self> {
        let model = Model::open(directory)?;
        let senses = Sense::STORED.into_iter().filter(|&sense| sense <= model.default_sense());
        let systems = senses.map(|sense| {
            let is_tuned = model.config.systems.contains_key(sense.name());
            // All systems skip the same glossary entries, so only one reports them.
            let warn = |message: &str| {
                if sense == Sense::None {
                    (settings.log)(&format!("warning: {message}"));
                }
            };
            let translator =
                model.translator(sense)?.with_glossary_file(settings.glossary.as_deref(), warn)?;
            Ok(ServedSystem { sense, translator, is_tuned })
        });
        let systems = systems.collect::<polyseme_engine::Result<_>>()?;
        let mut languages = settings.default_languages.clone();
        if let Preprocessing::Raw { source, target } = &model.config.preprocessing {
            for (language, side) in languages.iter_mut().zip([source, target]) {
                if side.language != Language::undetermined() {
                    *language = side.language.clone();
                }
            }
        }
        Ok(Self { directory: directory.into(), config: model.config, languages, systems })
    }

    /// The translator of the default system.
    pub fn translator(&self) -> &Translator {
        &self.systems.last().expect("every model has a baseline").translator
    }

    fn format_language_pair(&self) -> String {
        format!("{} to {}", self.languages[0], self.languages[1])
    }
}

/// A request keeps the snapshot that it started with, so a reload does not affect it.
pub struct Registry(Mutex<Vec<Arc<ServedModel>>>);

impl Registry {
    pub fn open(settings: &Settings) -> Result<Self, Error> {
        let mut models = Vec::new();
        for directory in &settings.model_directories {
            models.push(Arc::new(ServedModel::open(directory, settings)?));
        }
        check_distinct_pairs(&models)?;
        for model in &models {
            let (directory, pair) = (model.directory.display(), model.format_language_pair());
            (settings.log)(&format!("Opened {directory}: {pair}"));
        }
        Ok(Self(Mutex::new(models)))
    }

    pub fn get_snapshot(&self) -> Vec<Arc<ServedModel>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Reopens the model at `index` if its configuration has changed, and otherwise reads the
    /// updates of other processes. After an error the previous model stays in service.
    pub fn refresh_model(&self, index: usize, settings: &Settings) -> Result<(), Error> {
        let mut models = self.get_snapshot();
        let previous = models[index].clone();
        if Config::read(&previous.directory)? == previous.config {
            return Ok(previous.translator().reload_updates()?);
        }
        models[index] = Arc::new(ServedModel::open(&previous.directory, settings)?);
        check_distinct_pairs(&models)?;
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = models;
        (settings.log)(&format!("Reopened {}", previous.directory.display()));
        Ok(())
    }
}

fn check_distinct_pairs(models: &[Arc<ServedModel>]) -> Result<(), Error> {
    for (index, model) in models.iter().enumerate() {
        if let Some(other) = models[..index].iter().find(|other| other.languages == model.languages)
        {
            let (first, second) = (other.directory.clone(), model.directory.clone());
            let pair = model.format_language_pair();
            return Err(Error::DuplicateLanguagePair { first, second, pair });
        }
    }
    Ok(())
}
