//! Turns a Moses configuration into the engine's [`Config`].

use std::path::{Path, PathBuf};
use std::sync::Arc;

use polyseme_decoder::SenseScorer;
use polyseme_engine::model::{
    CONFIG_FILE, Config, NamedWeights, SearchConfig, Sense, SystemWeights, compute_weight_scale,
};
use polyseme_engine::preprocessing::Preprocessing;
use polyseme_engine::{CrossTableScorer, Model, Translator};

use crate::error::{Error, Result, config_error, ensure_config};
use crate::feature_parser::parse_features;
use crate::features::{BUILT_IN_TYPES, DeclaredFeature, FeatureKind};
use crate::old_format::convert_old_format;
use crate::parameters::Parameters;
use crate::search_config::parse_search_config;
use crate::weights::assign_weights;

/// A parsed configuration whose tables and language models are not loaded yet.
pub struct Setup {
    /// In the order of Moses' output. All have weights.
    pub(crate) features: Vec<DeclaredFeature>,
    search: SearchConfig,
    scorer: Option<Arc<dyn SenseScorer>>,
    /// The files of the model that supplies `scorer`.
    pub(crate) sense_files: Vec<PathBuf>,
    pub warnings: Vec<String>,
}

impl Setup {
    pub fn new(parameters: &mut Parameters) -> Result<Self> {
        convert_old_format(parameters)?;
        let mut features = parse_features(parameters)?;
        assign_weights(&mut features, parameters)?;
        features.sort_by_key(|feature| !feature.is_stateful());
        let mut warnings = Vec::new();
        for feature in &mut features {
            let name = &feature.name;
            if let FeatureKind::LanguageModel { toolkit: Some((toolkit, _)), .. } = &feature.kind {
                warnings.push(format!("{name}: OOV words score as in KenLM, not as in {toolkit}"));
            }
            if feature.weights.is_none() && !matches!(feature.kind, FeatureKind::Sense { .. }) {
                if feature.is_tunable(0) {
                    warnings.push(format!("{name} has no weights, so they are 1"));
                }
                feature.weights = feature.value_count.map(|count| vec![1.0; count]);
            }
        }
        let search = parse_search_config(parameters)?;
        let mut setup = Self { features, search, scorer: None, sense_files: Vec::new(), warnings };
        setup.open_scorer()?;
        Ok(setup)
    }

    fn open_scorer(&mut self) -> Result<()> {
        let tunable = self.features.iter().filter(|feature| feature.is_tunable(0));
        let weights = tunable.flat_map(|feature| feature.weights.iter().flatten());
        let scale = compute_weight_scale(weights.map(|weight| weight.abs()).sum());
        for feature in &mut self.features {
            let FeatureKind::Sense { directory, sense } = &feature.kind else { continue };
            let locate_error = |error| Error::Engine(error).at(&feature.location);
            let model = Model::open(directory).map_err(locate_error)?;
            let scorer = model
                .scorer(*sense)
                .map_err(locate_error)?
                .expect("only the baseline has no scorer");
            let defaults =
                scorer.features().into_iter().map(|feature| feature.default_weight * scale);
            let count = defaults.len();
            let weights = feature.weights.get_or_insert_with(|| defaults.collect());
            ensure_config!(
                weights.len() == count,
                "{} needs {count} weights and has {}",
                feature.name,
                weights.len()
            );
            self.scorer = Some(Arc::new(CrossTableScorer::new(scorer, model.models())));
            self.sense_files.extend(model.config.files().map(|file| directory.join(file)));
            self.sense_files.push(directory.join(CONFIG_FILE));
        }
        Ok(())
    }

    /// The output of `-show-weights`.
    pub fn format_weights(&self) -> String {
        let format_line = |feature: &DeclaredFeature| {
            if !feature.tunable.contains(&true) {
                return format!("{} UNTUNEABLE\n", feature.name);
            }
            let weights = feature.weights.iter().flatten().enumerate().map(|(index, weight)| {
                match feature.is_tunable(index) {
                    true => format!(" {weight:.6}"),
                    false => " UNTUNEABLECOMPONENT".into(),
                }
            });
            format!("{}={}\n", feature.name, String::from_iter(weights))
        };
        self.features.iter().map(format_line).collect()
    }

    /// The equivalent `model.toml`, with paths relative to the working directory.
    pub(crate) fn build_config(&self) -> Result<Config> {
        let mut config = Config::empty(Preprocessing::Tokenized);
        config.search = self.search.clone();
        for feature in &self.features {
            match &feature.kind {
                FeatureKind::Table(entry) => {
                    self.check_table_formats(entry.text_score_count.is_some(), &feature.location)?;
                    config.tables.push(entry.clone());
                }
                FeatureKind::Reordering(entry) => config.reordering.push(entry.clone()),
                FeatureKind::LanguageModel { entry, .. } => {
                    config.language_models.push(entry.clone())
                }
                FeatureKind::Sense { .. } | FeatureKind::BuiltIn(_) => {}
            }
        }
        let tables = config.tables.iter_mut().map(|table| &mut table.file);
        for path in
            tables.chain(config.reordering.iter_mut().flat_map(|model| &mut model.text_file))
        {
            *path = resolve_table_path(path)?;
        }
        config.files().try_for_each(|path| check_relative_path(path))?;
        config
            .systems
            .insert(Sense::None.name().into(), SystemWeights { weights: self.collect_weights() });
        Ok(config)
    }

    fn check_table_formats(&self, is_text: bool, location: &str) -> Result<()> {
        for feature in &self.features {
            if let FeatureKind::Reordering(entry) = &feature.kind {
                ensure_config!(
                    entry.text_file.is_some() == is_text,
                    "{location}: compiled and text tables cannot be mixed; import the text tables' ini"
                );
            }
        }
        Ok(())
    }

    /// A built-in feature that is not declared gets the weight 0.
    fn collect_weights(&self) -> NamedWeights {
        let mut weights =
            NamedWeights::from(BUILT_IN_TYPES.map(|name| (format!("{name}0"), vec![0.0])));
        for feature in &self.features {
            let values = feature.weights.clone().unwrap_or_default();
            match (&feature.kind, &self.scorer) {
                (FeatureKind::Sense { .. }, Some(scorer)) => {
                    let pairs = scorer.features().into_iter().zip(values);
                    weights.extend(pairs.map(|(feature, weight)| (feature.name, vec![weight])));
                }
                _ => drop(weights.insert(feature.format_decoder_name(), values)),
            }
        }
        weights
    }

    /// Checks the declarations against the loaded `model`, and creates its translator.
    pub(crate) fn create_translator(&self, model: &Model) -> Result<Translator> {
        let (mut tables, mut language_models) =
            (model.models().tables.iter(), model.models().language_models.iter());
        for DeclaredFeature { name, kind, value_count, location, .. } in &self.features {
            match kind {
                FeatureKind::Table(_) => {
                    let actual = tables.next().map_or(0, |entry| entry.table.score_count());
                    let declared = value_count.unwrap_or(0);
                    ensure_config!(
                        actual == declared,
                        "{location}: {name} is declared with {declared} scores, but its file has {actual}"
                    );
                }
                FeatureKind::LanguageModel { toolkit, .. } => {
                    let actual = language_models.next().map_or(0, |entry| entry.model.order());
                    if let Some((toolkit, Some(order))) = toolkit {
                        ensure_config!(
                            *order >= actual,
                            "{location}: {toolkit} would truncate this {actual}-gram model to order {order}; write order={actual}, or build a lower-order model"
                        );
                    }
                }
                _ => {}
            }
        }
        Ok(model.translator_with(Sense::None.name(), self.scorer.clone())?)
    }
}

/// Moses' files often name a table without its `.gz`.
fn resolve_table_path(path: &Path) -> Result<PathBuf> {
    if path.exists() {
        return Ok(path.into());
    }
    let find_sibling =
        |extension| Some(path.with_added_extension(extension)).filter(|sibling| sibling.exists());
    let binary =
        ["minlexr", "binlexr.idx", "minphr", "binphr.idx"].into_iter().find_map(find_sibling);
    match (find_sibling("gz"), binary) {
        (Some(compressed), _) => Ok(compressed),
        (None, Some(binary)) => Err(config_error!(
            "{}: Moses' binary tables are not supported; name the text table it was made from",
            binary.display()
        )),
        (None, None) => Ok(path.into()),
    }
}

fn check_relative_path(path: &Path) -> Result<()> {
    ensure_config!(
        path.is_absolute() || path.exists(),
        "{} is missing; as in Moses, an ini's relative paths start from the working directory",
        path.display()
    );
    Ok(())
}
