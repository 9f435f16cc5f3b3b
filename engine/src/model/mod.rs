//! The model directory: `model.toml` and the binary files that it names.

mod config;
mod config_file;
mod loading;
mod opened;
mod selection;
mod staging;
mod system;
mod weights;

pub use config::{
    Config, LanguageModelEntry, NamedWeights, ReorderingEntry, SearchConfig, SystemWeights,
    TableEntry,
};
pub use config_file::{CONFIG_FILE, INI_FILE};
pub use opened::Model;
pub use selection::{SelectedSystem, SystemSelection};
pub use staging::{Staging, back_up_if_edited};
pub use system::{Plugin, System};
pub use weights::compute_weight_scale;

pub use crate::sense::Sense;
