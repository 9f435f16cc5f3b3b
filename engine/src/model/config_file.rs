//! Reads and writes `model.toml`.

use std::collections::BTreeMap;
use std::path::Path;

use polyseme_storage::{AtomicFile, FileLock};
use polyseme_text::Lines;
use serde::Deserialize;
use toml_edit::{Array, DocumentMut, Item, Table, TableLike, Value};

use super::config::{Config, FORMAT, NamedWeights};
use crate::error::{Error, Result};

pub const CONFIG_FILE: &str = "model.toml";
/// The Moses configuration that importing and exporting write.
pub const INI_FILE: &str = "moses.ini";
/// Exists only while a run modifies the model.
pub(super) const LOCK_FILE: &str = "model.toml.lock";

impl Config {
    pub fn read(directory: &Path) -> Result<Self> {
        parse_config(&read_config_text(directory)?, directory)
    }

    pub fn write(&self, directory: &Path) -> Result<()> {
        Ok(AtomicFile::write(directory.join(CONFIG_FILE), self.to_toml())?)
    }

    pub(super) fn to_toml(&self) -> String {
        toml::to_string(self).expect("a model's file names are UTF-8")
    }
}

/// Blocks until no other run is modifying the model in `directory`.
pub(super) fn lock_config(directory: &Path) -> Result<FileLock> {
    Ok(FileLock::acquire(directory.join(LOCK_FILE))?)
}

fn read_config_text(directory: &Path) -> Result<String> {
    let path = directory.join(CONFIG_FILE);
    if !path.exists() {
        return Err(Error::NotAModel(directory.into()));
    }
    Ok(Lines::read_all(&path)?.join("\n") + "\n")
}

fn describe_parse_error(directory: &Path, error: impl ToString) -> Error {
    let message = error.to_string().trim_end().to_owned();
    Error::InvalidConfig { path: directory.join(CONFIG_FILE), message }
}

fn parse_config(text: &str, directory: &Path) -> Result<Config> {
    // The version is read first, because a newer format may have keys that this one refuses.
    #[derive(Deserialize)]
    struct Version {
        format: u32,
    }
    let describe_error = |error| describe_parse_error(directory, error);
    let Version { format } = toml::from_str(text).map_err(describe_error)?;
    if !(1..=FORMAT).contains(&format) {
        let path = directory.join(CONFIG_FILE);
        return Err(Error::UnsupportedFormat { path, format, newest: FORMAT });
    }
    toml::from_str(text).map_err(describe_error)
}

/// Replaces the weights of `system` and preserves the rest of the file, comments included.
/// `validate` sees the stored configuration while other writers are locked out.
pub(super) fn update_weights(
    directory: &Path,
    system: &str,
    weights: &NamedWeights,
    validate: impl FnOnce(&Config) -> Result<()>,
) -> Result<()> {
    edit_config(directory, validate, |document| set_weights(document, system, weights))
}

/// Replaces the confidence coefficients of `system`, unless the model is no longer `opened`.
pub(super) fn update_confidence(
    directory: &Path,
    system: &str,
    coefficients: &BTreeMap<String, f32>,
    opened: &Config,
) -> Result<()> {
    let validate = |stored: &Config| match stored.has_same_models(opened) {
        true => Ok(()),
        false => Err(Error::ModelChanged(directory.into())),
    };
    edit_config(directory, validate, |document| {
        let table = get_or_insert_table(document, &["confidence", system]);
        table.clear();
        for (name, &coefficient) in coefficients {
            table.insert(name, convert_weight(coefficient).into());
        }
    })
}

fn edit_config(
    directory: &Path,
    validate: impl FnOnce(&Config) -> Result<()>,
    edit: impl FnOnce(&mut DocumentMut),
) -> Result<()> {
    let _lock = lock_config(directory)?;
    let text = read_config_text(directory)?;
    validate(&parse_config(&text, directory)?)?;
    let mut document: DocumentMut =
        text.parse().map_err(|error| describe_parse_error(directory, error))?;
    edit(&mut document);
    Ok(AtomicFile::write(directory.join(CONFIG_FILE), document.to_string())?)
}

fn get_or_insert_table<'a>(document: &'a mut DocumentMut, keys: &[&str]) -> &'a mut dyn TableLike {
    if let Some(search) = document.get_mut("search").and_then(Item::as_table_mut) {
        // New tables must precede it; see `Config::search`.
        search.set_position(Some(isize::MAX));
    }
    let mut table: &mut dyn TableLike = document.as_table_mut();
    for key in keys {
        if !table.contains_key(key) {
            let mut child = Table::new();
            child.set_implicit(true);
            child.set_position(Some(isize::MAX - 1));
            table.insert(key, child.into());
        }
        table = table.get_mut(key).and_then(Item::as_table_like_mut).expect("the file has parsed");
    }
    table
}

fn set_weights(document: &mut DocumentMut, system: &str, weights: &NamedWeights) {
    let table = get_or_insert_table(document, &["systems", system, "weights"]);
    let keys = table.iter().map(|(name, _)| name.to_owned());
    for stale_name in Vec::from_iter(keys.filter(|name| !weights.contains_key(name))) {
        table.remove(&stale_name);
    }
    for (name, values) in weights {
        match table.get_mut(name).and_then(Item::as_array_mut) {
            Some(array) if array.len() == values.len() => {
                for (index, &value) in values.iter().enumerate() {
                    array.replace(index, convert_weight(value));
                }
            }
            _ => {
                let array = Array::from_iter(values.iter().copied().map(convert_weight));
                table.insert(name, array.into());
            }
        }
    }
}

/// Goes through the shortest decimal form, so that 0.3 is not written as 0.30000001192092896.
fn convert_weight(weight: f32) -> Value {
    weight.to_string().parse::<f64>().expect("a printed float parses").into()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::preprocessing::Preprocessing;

    #[test]
    fn storing_weights_preserves_comments_and_edits() {
        let directory = tempfile::tempdir().unwrap();
        let mut config = Config::empty(Preprocessing::Tokenized);
        config.add_trained_table("table".into());
        config
            .language_models
            .push(crate::model::LanguageModelEntry::new("LM0".into(), "lm".into()));
        let text = config.to_toml().replace("beam = 100", "beam = 7 # fast")
            + "\n# by hand\n[systems.none.weights]\n# fluency\nLM0 = [0.5] # high\nOld = [1]\n";
        std::fs::write(directory.path().join(CONFIG_FILE), format!("# news\n{text}")).unwrap();

        let weights = NamedWeights::from([("LM0".into(), vec![0.3]), ("New".into(), vec![1e-7])]);
        for system in ["none", "psd+echo"] {
            update_weights(directory.path(), system, &weights, |_| Ok(())).unwrap();
            assert_eq!(Config::read(directory.path()).unwrap().systems[system].weights, weights);
        }
        let text = read_config_text(directory.path()).unwrap();
        for expected in
            ["# news\n", "beam = 7 # fast", "# by hand", "# fluency\nLM0 = [0.3] # high"]
        {
            assert!(text.contains(expected), "{text}");
        }
        assert!(text.ends_with("distortion_limit = 6\n"), "{text}");
    }
}
