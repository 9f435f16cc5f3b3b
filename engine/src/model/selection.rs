//! A user's choice of system and search settings, as every front end accepts it.

use std::path::Path;

use super::opened::Model;
use super::system::{Plugin, System};
use crate::error::{Error, Result};
use crate::sense::Sense;
use crate::translator::Translator;

/// The default selects the model's default system with its stored settings.
#[derive(Clone, Default)]
pub struct SystemSelection {
    pub sense: Option<Sense>,
    /// The name of the weights in the model.
    pub name: Option<String>,
    pub plugins: Vec<Plugin>,
    pub beam: Option<usize>,
    pub distortion_limit: Option<i32>,
}

pub struct SelectedSystem {
    pub model: Model,
    pub system: System,
    has_explicit_name: bool,
    is_default: bool,
}

impl SystemSelection {
    pub fn open(&self, directory: &Path) -> Result<SelectedSystem> {
        let mut model = Model::open(directory)?;
        let search = &mut model.config.search;
        search.beam = self.beam.unwrap_or(search.beam);
        search.distortion_limit = self.distortion_limit.unwrap_or(search.distortion_limit);
        let system = model.resolve_system(self.sense, self.name.as_deref(), &self.plugins)?;
        Ok(SelectedSystem {
            has_explicit_name: self.name.is_some()
                && Sense::from_reserved_name(&system.name).is_none(),
            is_default: self.sense.is_none() && self.name.is_none() && self.plugins.is_empty(),
            model,
            system,
        })
    }
}

impl SelectedSystem {
    /// Fails if an explicit name has no weights. `warn` is told of inherited weights.
    pub fn create_translator(&self, warn: impl FnOnce(&str)) -> Result<Translator> {
        let (name, source) = (&self.system.name, self.model.find_weight_source(&self.system));
        if self.has_explicit_name && source != Some(name) {
            return Err(Error::UnknownSystem(name.clone()));
        }
        let translator = self.model.create_translator(&self.system)?;
        if let Some(source) = source.filter(|source| source != name) {
            warn(&format!(
                "`{name}` is not tuned and uses the weights of `{source}`; tune it before comparing systems"
            ));
        }
        Ok(translator)
    }

    /// The selected system or, if none was chosen explicitly, all that the default one builds on.
    /// Otherwise a later comparison would set a tuned system against an untuned baseline.
    pub fn list_systems_to_tune(&self) -> Vec<System> {
        match self.is_default {
            true => self.model.list_default_senses().into_iter().map(System::from).collect(),
            false => vec![self.system.clone()],
        }
    }
}
