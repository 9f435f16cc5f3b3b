//! Parses the `[feature]` and `[mapping]` sections.

use std::collections::BTreeMap;
use std::path::PathBuf;

use polyseme_decoder::ReorderingKind;
use polyseme_engine::model::{LanguageModelEntry, ReorderingEntry, Sense, TableEntry};
use polyseme_text::split_words;

use crate::error::{Result, config_error, ensure_config};
use crate::features::{
    BUILT_IN_TYPES, COMPILED_REORDERING_TYPE, COMPILED_TABLE_TYPE, DeclaredFeature, FeatureKind,
};
use crate::flags::{check_surface_factor, get_refusal_reason, parse_boolean};
use crate::parameters::{Parameters, parse_value};

const MAX_SCORE_COUNT: usize = 1000;
const IGNORED_KEYS: [&str; 6] = ["filterable", "verbosity", "cache-size", "lazyken", "load", "dub"];

/// The `key=value` arguments of a feature line that have not been consumed yet.
struct Arguments(BTreeMap<String, String>);

impl Arguments {
    fn parse<'a>(words: impl Iterator<Item = &'a str>) -> Result<Self> {
        let mut arguments = BTreeMap::new();
        for word in words {
            let (key, value) = word.split_once('=').ok_or_else(|| {
                config_error!("`{word}` is not `key=value`; a path here cannot contain a space")
            })?;
            let is_new = arguments.insert(key.into(), value.into()).is_none();
            ensure_config!(is_new, "`{key}` is given twice");
        }
        Ok(Self(arguments))
    }

    fn take<T>(&mut self, key: &str, parse: impl FnOnce(&str) -> Result<T>) -> Result<Option<T>> {
        self.0.remove(key).map(|text| parse(&text).map_err(|error| error.at(key))).transpose()
    }

    fn take_required(&mut self, key: &str) -> Result<String> {
        self.0.remove(key).ok_or_else(|| config_error!("`{key}=` is missing"))
    }
}

/// Returns the features in the order of their lines, without weights.
pub fn parse_features(parameters: &Parameters) -> Result<Vec<DeclaredFeature>> {
    let mut overwrites = BTreeMap::new();
    for value in parameters.values("feature-overwrite") {
        let mut words = split_words(&value.text);
        let name = words.next().unwrap_or_default();
        overwrites.insert(name, value.parse_with(|_| Arguments::parse(words))?);
    }
    let (mut features, mut unnamed_counts) = (Vec::new(), BTreeMap::<&str, usize>::new());
    for value in parameters.values("feature").iter().chain(parameters.values("feature-add")) {
        let feature = value.parse_with(|text| {
            let type_name = split_words(text).next().unwrap_or_default();
            let mut arguments = Arguments::parse(split_words(text).skip(1))?;
            let name = arguments.0.remove("name").unwrap_or_else(|| {
                let count = unnamed_counts.entry(type_name).or_default();
                format!("{type_name}{}", std::mem::replace(count, *count + 1))
            });
            if let Some(overwrite) = overwrites.remove(name.as_str()) {
                arguments.0.extend(overwrite.0);
            }
            let feature = parse_feature(type_name, name, arguments, value.location.clone())?;
            ensure_config!(
                !features.iter().any(|other| feature.conflicts_with(other)),
                "this repeats a previous feature; remove or rename it"
            );
            Ok(feature)
        })?;
        features.push(feature);
    }
    if let Some(name) = overwrites.keys().next() {
        return Err(config_error!("-feature-overwrite: no feature is called {name}"));
    }
    let tables = features.iter().filter(|feature| matches!(feature.kind, FeatureKind::Table(_)));
    check_mapping(parameters, tables.count())?;
    Ok(features)
}

fn parse_feature(
    type_name: &str,
    name: String,
    mut arguments: Arguments,
    location: String,
) -> Result<DeclaredFeature> {
    let declared_count = arguments.take("num-features", parse_value::<usize>)?;
    let (kind, value_count) = parse_kind(type_name, name.clone(), declared_count, &mut arguments)?;
    // Moses adds the OOV feature to whatever count a language model's line states.
    ensure_config!(
        declared_count.is_none()
            || declared_count == value_count
            || matches!(kind, FeatureKind::LanguageModel { .. }),
        "{name} has {} scores; correct `num-features`",
        value_count.unwrap_or(0)
    );
    for key in ["input-factor", "output-factor", "factor"] {
        arguments.take(key, check_surface_factor)?;
    }
    let is_tunable =
        arguments.take("tuneable", parse_boolean)?.unwrap_or(type_name != "UnknownWordPenalty");
    let components: Option<Vec<_>> = arguments
        .take("tuneable-components", |list| list.split(',').map(parse_boolean).collect())?;
    ensure_config!(
        components.as_ref().zip(value_count).is_none_or(|(flags, count)| flags.len() == count),
        "`tuneable-components` needs one value per score"
    );
    if let Some(key) = arguments.0.keys().find(|key| !IGNORED_KEYS.contains(&key.as_str())) {
        return Err(config_error!("{type_name} does not take `{key}`; remove it"));
    }
    let tunable = components.filter(|_| is_tunable).unwrap_or(vec![is_tunable]);
    Ok(DeclaredFeature { name, kind, value_count, weights: None, tunable, location })
}

/// Returns the kind of feature and its number of values.
fn parse_kind(
    type_name: &str,
    name: String,
    declared_count: Option<usize>,
    arguments: &mut Arguments,
) -> Result<(FeatureKind, Option<usize>)> {
    Ok(match type_name {
        "PhraseDictionaryMemory" | COMPILED_TABLE_TYPE => {
            let limit = arguments.take("table-limit", parse_value)?.unwrap_or(20);
            let file = arguments.take_required("path")?.into();
            ensure_config!(
                declared_count.is_some_and(|count| count <= MAX_SCORE_COUNT),
                "`num-features=` is missing or above {MAX_SCORE_COUNT}"
            );
            let text_score_count = declared_count.filter(|_| type_name != COMPILED_TABLE_TYPE);
            (FeatureKind::Table(TableEntry { name, file, limit, text_score_count }), declared_count)
        }
        "LexicalReordering" | COMPILED_REORDERING_TYPE => {
            let text_file = (type_name != COMPILED_REORDERING_TYPE)
                .then(|| arguments.take_required("path").map(PathBuf::from))
                .transpose()?;
            let default_scores = arguments
                .take("default-scores", |list| list.split(',').map(parse_value).collect())?;
            let kind = arguments.take_required("type")?;
            let value_count = parse_value::<ReorderingKind>(&kind)?.feature_value_count();
            let entry = ReorderingEntry { name, kind, default_scores, text_file };
            (FeatureKind::Reordering(entry), Some(value_count))
        }
        "KENLM" | "SRILM" | "IRSTLM" => {
            let has_oov_feature = arguments.take("oov-feature", parse_boolean)?.unwrap_or(false);
            let order = arguments.take("order", parse_value)?;
            let toolkit = (type_name != "KENLM").then(|| (type_name.into(), order));
            let file = arguments.take_required("path")?.into();
            let entry =
                LanguageModelEntry { has_oov_feature, ..LanguageModelEntry::new(name, file) };
            (FeatureKind::LanguageModel { entry, toolkit }, Some(1 + usize::from(has_oov_feature)))
        }
        "PhraseSense" | "WordSense" | "JointSense" => {
            let sense = match type_name {
                "WordSense" => Sense::Wsd,
                "JointSense" => Sense::Joint,
                _ => Sense::Psd,
            };
            let directory = arguments.take_required("path")?.into();
            (FeatureKind::Sense { directory, sense }, declared_count)
        }
        _ if BUILT_IN_TYPES.contains(&type_name) => {
            (FeatureKind::BuiltIn(type_name.into()), Some(1))
        }
        _ => return Err(config_error!("{type_name}: {}", get_refusal_reason(type_name))),
    })
}

/// Each table must be its own decoding path, so that the candidates are the union of all tables'.
fn check_mapping(parameters: &Parameters, table_count: usize) -> Result<()> {
    ensure_config!(
        table_count > 0,
        "the configuration has no phrase table; add a PhraseDictionaryMemory line to [feature]"
    );
    let reason = get_refusal_reason("Generation");
    let mut table_by_path = BTreeMap::new();
    for value in parameters.values("mapping") {
        value.parse_with(|text| {
            let (path, table): (usize, usize) = match Vec::from_iter(split_words(text))[..] {
                ["T", table] => (0, parse_value(table)?),
                [path, "T", table] => (parse_value(path)?, parse_value(table)?),
                _ => return Err(config_error!("{reason}")),
            };
            let is_new = table_by_path.insert(path, table).is_none();
            ensure_config!(is_new, "a decoding path has two steps: {reason}");
            Ok(())
        })?;
    }
    let mut tables = Vec::from_iter(table_by_path.into_values());
    tables.sort_unstable();
    ensure_config!(
        tables.iter().copied().eq(0..table_count) || (tables.is_empty() && table_count == 1),
        "[mapping] must name each of the {table_count} phrase tables once, as `0 T 0`, `1 T 1` and so on"
    );
    Ok(())
}
