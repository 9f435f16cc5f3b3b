//! Compiles a Moses or Pharaoh configuration into a model directory.

use std::path::{Path, PathBuf};

use polyseme_engine::Model;
use polyseme_engine::model::{INI_FILE, SearchConfig, Staging};

use crate::error::{Result, ensure_config};
use crate::features::{DeclaredFeature, FeatureKind};
use crate::ini_writer::{format_ini, resolve_ini_directory};
use crate::parameters::Parameters;
use crate::setup::Setup;

/// Keeps the best `max_candidates` translations of each phrase, or all for 0. Returns messages for
/// the user.
pub fn import(ini_path: &Path, directory: &Path, max_candidates: usize) -> Result<Vec<String>> {
    let mut parameters = Parameters::from_ini(ini_path)?;
    let setup = Setup::new(&mut parameters)?;
    setup.features.iter().try_for_each(check_importable)?;
    let mut config = setup.build_config()?;
    if !["stack", "cube-pruning-pop-limit"].iter().any(|name| parameters.contains(name)) {
        config.search.beam = SearchConfig::default().beam;
    }
    let staging =
        Staging::begin(directory, config.files().map(PathBuf::as_path).chain([ini_path]))?;
    let model = Model::compile(config, max_candidates, &staging)?;
    let translator = setup.create_translator(&model)?;

    let mut messages = setup.warnings;
    let mut ini = resolve_ini_directory(directory)
        .inspect_err(|error| messages.push(format!("No {INI_FILE} is written: {error}")))
        .map(|directory| format_ini(&model.config, translator.decoder(), &directory))
        .ok();
    if let (Some(ini), Some(mode)) = (&mut ini, parameters.get::<String>("xml-input")?) {
        *ini += &format!("\n[xml-input]\n{mode}\n");
        messages.push(format!("[xml-input] is kept in the new {INI_FILE} only, not in the model"));
    }
    for backup in staging.publish(&model.config, ini.as_deref())? {
        messages
            .push(format!("The previous weights and settings are kept in {}", backup.display()));
    }
    Ok(messages)
}

fn check_importable(DeclaredFeature { kind, location, .. }: &DeclaredFeature) -> Result<()> {
    ensure_config!(
        !matches!(kind, FeatureKind::Sense { .. }),
        "{location}: import the ini without this line, then add the line to the imported ini"
    );
    ensure_config!(
        !matches!(kind, FeatureKind::Table(entry) if entry.text_score_count.is_none()),
        "{location}: this table is compiled already; import the text tables' ini"
    );
    Ok(())
}
