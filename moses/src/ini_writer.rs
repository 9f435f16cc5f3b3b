//! Writes a model's configuration as a Moses ini file.

use std::fmt::{self, Write};
use std::path::{Path, PathBuf};

use polyseme_decoder::Decoder;
use polyseme_engine::model::{Config, SearchConfig};
use polyseme_storage::WithPath;

use crate::error::{Result, ensure_config};
use crate::features::{COMPILED_REORDERING_TYPE, COMPILED_TABLE_TYPE};
use crate::search_config::POPS_PER_BEAM_ENTRY;

const FACTORS: &str = "input-factor=0 output-factor=0";

/// Returns `directory` as an absolute path, since Moses' scripts change the working directory.
pub fn resolve_ini_directory(directory: &Path) -> Result<PathBuf> {
    let directory = std::path::absolute(directory).with_path(directory)?;
    ensure_config!(
        !directory.to_string_lossy().contains([' ', '\t', '#']),
        "an ini file cannot name {}, as the path contains a space or #",
        directory.display()
    );
    Ok(directory)
}

/// `decoder` is the baseline of `config`, whose paths are joined to `directory`.
pub fn format_ini(config: &Config, decoder: &Decoder, directory: &Path) -> String {
    let mut ini = String::from("[input-factors]\n0\n\n[mapping]\n");
    (0..config.tables.len())
        .try_for_each(|index| writeln!(ini, "{index} T {index}"))
        .and_then(|()| write_search(&mut ini, &config.search))
        .and_then(|()| write_features(&mut ini, config, decoder, directory))
        .and_then(|()| write_weights(&mut ini, decoder))
        .expect("a String accepts all writes");
    ini
}

fn write_search(ini: &mut String, search: &SearchConfig) -> fmt::Result {
    let mut write_section =
        |name: &str, value: &dyn fmt::Display| writeln!(ini, "\n[{name}]\n{value}");
    write_section("distortion-limit", &search.distortion_limit)?;
    write_section("search-algorithm", &1)?;
    write_section("cube-pruning-pop-limit", &(search.beam * POPS_PER_BEAM_ENTRY))?;
    if let Some(length) = search.max_phrase_length {
        write_section("max-phrase-length", &length)?;
    }
    if search.drop_unknown {
        write_section("drop-unknown", &1)?;
    }
    if search.monotone_at_punctuation {
        write_section("monotone-at-punctuation", &1)?;
    }
    if let Some(mbr) = search.mbr {
        write_section("minimum-bayes-risk", &1)?;
        write_section("mbr-size", &mbr.size)?;
        write_section("mbr-scale", &mbr.scale)?;
    }
    Ok(())
}

fn write_features(
    ini: &mut String,
    config: &Config,
    decoder: &Decoder,
    directory: &Path,
) -> fmt::Result {
    let format_path = |file: &Path| directory.join(file).display().to_string();
    let models = decoder.models();
    ini.push_str("\n[feature]\nUnknownWordPenalty\nWordPenalty\nPhrasePenalty\n");
    for (entry, feature) in config.tables.iter().zip(&models.tables) {
        let type_name =
            entry.text_score_count.map_or(COMPILED_TABLE_TYPE, |_| "PhraseDictionaryMemory");
        let (name, count, path) =
            (&entry.name, feature.table.score_count(), format_path(&entry.file));
        writeln!(
            ini,
            "{type_name} name={name} num-features={count} path={path} {FACTORS} table-limit={}",
            entry.limit
        )?;
    }
    for (entry, feature) in config.reordering.iter().zip(&models.reordering) {
        // Compiled scores belong to phrase pairs, even if they were conditioned on the source alone.
        let parts = entry.kind.split('-').map(|part| if part == "f" { "fe" } else { part });
        let (kind, count) = (Vec::from_iter(parts).join("-"), feature.kind.feature_value_count());
        let arguments = format!("name={} num-features={count} type={kind}", entry.name);
        match &entry.text_file {
            Some(file) => {
                write!(ini, "LexicalReordering {arguments} {FACTORS} path={}", format_path(file))?
            }
            None => write!(ini, "{COMPILED_REORDERING_TYPE} {arguments}")?,
        }
        if let Some(scores) = &entry.default_scores {
            write!(ini, " default-scores={}", join_numbers(scores, ","))?;
        }
        ini.push('\n');
    }
    ini.push_str("Distortion\n");
    for (entry, feature) in config.language_models.iter().zip(&models.language_models) {
        let oov_argument = if entry.has_oov_feature { " oov-feature=1" } else { "" };
        let (name, path, order) = (&entry.name, format_path(&entry.file), feature.model.order());
        writeln!(ini, "KENLM name={name} factor=0 path={path} order={order}{oov_argument}")?;
    }
    Ok(())
}

fn write_weights(ini: &mut String, decoder: &Decoder) -> fmt::Result {
    ini.push_str("\n[weight]\n");
    // Moses has no counterpart of the extensions.
    let layout = decoder.features();
    let mut features =
        layout.iter().take_while(|feature| feature.range.start < layout.extension_range().start);
    features.try_for_each(|feature| {
        writeln!(
            ini,
            "{}= {}",
            feature.name,
            join_numbers(&decoder.weights()[feature.range.clone()], " ")
        )
    })
}

fn join_numbers(numbers: &[f32], separator: &str) -> String {
    Vec::from_iter(numbers.iter().map(f32::to_string)).join(separator)
}
