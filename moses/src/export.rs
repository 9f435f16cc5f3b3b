//! Writes a model's baseline as text files and an ini that Moses runs.

use std::path::{Path, PathBuf};

use polyseme_engine::Model;
use polyseme_engine::model::{Config, INI_FILE, Sense, back_up_if_edited};
use polyseme_phrase_table::Escaping;
use polyseme_storage::{OutputDirectory, OverwritePolicy, Transaction};

use crate::error::{Result, ensure_config};
use crate::escaping::select_escaping;
use crate::ini_writer::{format_ini, resolve_ini_directory};

/// If there are `filter_texts`, the tables hold only their phrases. All files change in one
/// transaction. Returns messages for the user.
pub fn export(model: &Model, filter_texts: &[PathBuf], directory: &Path) -> Result<Vec<String>> {
    if model.config.subword_table.is_some() {
        let mut config = model.config.clone();
        config.remove_subword_models();
        let model = Model::from_config(config, model.directory())?;
        let mut messages = export(&model, filter_texts, directory)?;
        messages.push("Moses cannot use the subword files or the class language model, so it will copy unknown words, and has the default weights".into());
        return Ok(messages);
    }
    let (translator, mut messages) = (model.translator(Sense::None)?, Vec::new());
    let filter_sentences = model.preprocessor().read_source_words(filter_texts, None)?;
    ensure_config!(
        model.config.tables.len() == 1 || model.config.reordering.is_empty(),
        "a model with several phrase tables and reordering scores cannot be exported; use the text files that it was imported from"
    );
    let model_files = model.config.files().map(|file| model.directory().join(file));
    let policy = OverwritePolicy::new(false).with_inputs(filter_texts).with_inputs(model_files);
    let mut output_directory = OutputDirectory::lock(directory, "export")?.with_policy(&policy)?;
    let escaping = select_escaping(model);
    if escaping == Escaping::Full {
        let casing = if model.preprocessor().is_tokenized() { "" } else { ", truecased" };
        messages.push(format!(
            "The files hold tokenised{casing} words, escaped as by Moses' tokenizer"
        ));
    }

    let config = build_text_config(model);
    let mut transaction = output_directory.begin_transaction();
    write_models(model, &config, filter_sentences.as_deref(), escaping, &mut transaction)?;
    let ini_directory = resolve_ini_directory(directory).inspect_err(|error| {
        messages.push(format!("Run Moses from inside the directory: {error}"))
    });
    let ini = format_ini(&config, translator.decoder(), &ini_directory.unwrap_or_default());
    transaction.write_file(INI_FILE, &ini)?;
    if let Some(backup) = back_up_if_edited(&directory.join(INI_FILE), &ini)? {
        messages.push(format!("The previous {INI_FILE} is kept in {}", backup.display()));
    }
    transaction.commit()?;
    Ok(messages)
}

/// The model's configuration with the names of the exported text files.
fn build_text_config(model: &Model) -> Config {
    let generate_names = |stem: &'static str, extension: &'static str, count: usize| {
        (0..count).map(move |index| match count {
            1 => PathBuf::from(format!("{stem}{extension}")),
            _ => PathBuf::from(format!("{stem}{index}{extension}")),
        })
    };
    let (mut config, models) = (model.config.clone(), model.models());
    let names = generate_names("phrase-table", "", models.tables.len());
    for ((entry, feature), name) in config.tables.iter_mut().zip(&models.tables).zip(names) {
        (entry.file, entry.text_score_count) = (name, Some(feature.table.score_count()));
    }
    let names = generate_names("reordering-table", "", models.reordering.len());
    config.reordering.iter_mut().zip(names).for_each(|(entry, name)| entry.text_file = Some(name));
    let names = generate_names("lm", ".arpa", models.language_models.len());
    config.language_models.iter_mut().zip(names).for_each(|(entry, name)| entry.file = name);
    config
}

fn write_models(
    model: &Model,
    config: &Config,
    filter_sentences: Option<&[Vec<String>]>,
    escaping: Escaping,
    transaction: &mut Transaction,
) -> polyseme_storage::Result<()> {
    let mut create_file = |name: &PathBuf| transaction.create_file(&name.to_string_lossy());
    for (feature, entry) in model.models().language_models.iter().zip(&config.language_models) {
        let mut file = create_file(&entry.file)?;
        let path = file.path().to_owned();
        feature.model.write_arpa(&mut file, path, |word| escaping.apply(word).into())?;
        file.commit()?;
    }
    for (feature, entry) in model.models().tables.iter().zip(&config.tables) {
        let mut phrase_file = create_file(&entry.file)?;
        let reordering_names = config.reordering.iter().flat_map(|entry| &entry.text_file);
        let mut reordering_files =
            reordering_names.map(&mut create_file).collect::<Result<Vec<_>, _>>()?;
        polyseme_phrase_table::export(
            &feature.table,
            filter_sentences,
            escaping,
            &mut phrase_file,
            &mut reordering_files,
        )?;
        reordering_files.into_iter().chain([phrase_file]).try_for_each(|file| file.commit())?;
    }
    Ok(())
}
