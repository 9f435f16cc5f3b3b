//! What a model consists of, and the weights of each system. `model.toml` and Moses' ini files
//! both parse into this.

use std::collections::BTreeMap;
use std::ops::Not;
use std::path::PathBuf;

use polyseme_decoder::SearchSettings;
use serde::{Deserialize, Serialize};

use crate::input::InputFormat;
use crate::preprocessing::Preprocessing;
use crate::translator::MbrSettings;

/// The newest format of `model.toml`. All older ones can be read.
pub(super) const FORMAT: u32 = 2;

/// Weights by feature name.
pub type NamedWeights = BTreeMap<String, Vec<f32>>;

/// Relative paths start from the model directory.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    format: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sense_model: Option<PathBuf>,
    /// Whether the sense model is the ensemble rather than the network.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub is_ensemble: bool,
    /// Whether `joint` is tuned by default, and is then the default system in place of `psd`.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub prefers_joint: bool,
    /// Translations of word parts, from which unknown and rare words are guessed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subword_table: Option<PathBuf>,
    /// Translations of whole words, which words of similar spelling share.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lexicon: Option<PathBuf>,
    /// Spellings of source letters in the target's script.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub transliteration_table: Option<PathBuf>,
    /// The training corpus as a translation memory.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub translation_memory: Option<PathBuf>,
    /// The format of the training source, and so the default format of source files.
    #[serde(default)]
    pub input_format: InputFormat,
    pub preprocessing: Preprocessing,
    pub tables: Vec<TableEntry>,
    /// Each compiled table holds the scores of all of these, in this order.
    #[serde(default)]
    pub reordering: Vec<ReorderingEntry>,
    #[serde(default)]
    pub language_models: Vec<LanguageModelEntry>,
    /// The weights before tuning, where they differ from Moses' defaults.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub default_weights: NamedWeights,
    /// By system name, such as `none`, `wsd` or `psd`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub systems: BTreeMap<String, SystemWeights>,
    /// By system name, the coefficients of the confidence estimates.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub confidence: BTreeMap<String, BTreeMap<String, f32>>,
    /// Required and written last, so that a truncated file does not parse.
    pub search: SearchConfig,
}

/// The required keys come last, so that a truncated file does not parse.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SearchConfig {
    /// In source words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_phrase_length: Option<usize>,
    /// Omits OOV words that contain no digit.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub drop_unknown: bool,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub monotone_at_punctuation: bool,
    pub beam: usize,
    /// In words. 0 is monotone, and a negative value is unlimited.
    pub distortion_limit: i32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mbr: Option<MbrSettings>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TableEntry {
    pub name: String,
    pub file: PathBuf,
    /// The number of candidates per span that enter the search. 0 keeps all.
    pub limit: usize,
    /// If set, `file` is a Moses text table with this many scores, and is compiled on opening.
    #[serde(skip)]
    pub text_score_count: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ReorderingEntry {
    pub name: String,
    /// Moses' name for the model type, such as `wbe-msd-bidirectional-fe`.
    pub kind: String,
    /// The probabilities of a phrase pair that has none in the table.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub default_scores: Option<Vec<f32>>,
    /// The Moses text table that is joined to each text phrase table.
    #[serde(skip)]
    pub text_file: Option<PathBuf>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LanguageModelEntry {
    pub name: String,
    pub file: PathBuf,
    /// Adds a second feature value, the number of OOV words.
    #[serde(rename = "counts_unknown", default, skip_serializing_if = "Not::not")]
    pub has_oov_feature: bool,
    /// If set, `file` is a model of the word classes that this file assigns.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub classes: Option<PathBuf>,
}

impl LanguageModelEntry {
    pub fn new(name: String, file: PathBuf) -> Self {
        Self { name, file, has_oov_feature: false, classes: None }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SystemWeights {
    pub weights: NamedWeights,
}

impl Default for SearchConfig {
    fn default() -> Self {
        Self {
            max_phrase_length: None,
            drop_unknown: false,
            monotone_at_punctuation: false,
            beam: 100,
            distortion_limit: 6,
            mbr: None,
        }
    }
}

impl SearchConfig {
    pub(super) fn to_decoder_settings(&self) -> SearchSettings {
        let defaults = SearchSettings::default();
        SearchSettings {
            beam: self.beam,
            distortion_limit: self.distortion_limit.try_into().ok(),
            max_phrase_length: self.max_phrase_length.unwrap_or(defaults.max_phrase_length),
            drop_unknown: self.drop_unknown,
        }
    }
}

impl Config {
    /// Adds what training builds: a phrase table with reordering scores.
    pub(crate) fn add_trained_table(&mut self, file: PathBuf) {
        let name = "TranslationModel0".into();
        self.tables.push(TableEntry { name, file, limit: 20, text_score_count: None });
        self.reordering.push(ReorderingEntry {
            name: "LexicalReordering0".into(),
            kind: "wbe-msd-bidirectional-fe".into(),
            default_scores: None,
            text_file: None,
        });
    }

    /// Removes the subword files and class language models, and the weights tuned with them.
    pub fn remove_subword_models(&mut self) {
        (self.subword_table, self.lexicon, self.transliteration_table) = (None, None, None);
        self.language_models.retain(|model| model.classes.is_none());
        self.default_weights.clear();
        self.systems.clear();
    }

    /// A configuration with no tables or language models yet.
    pub fn empty(preprocessing: Preprocessing) -> Self {
        Self {
            format: preprocessing.get_min_format(),
            sense_model: None,
            is_ensemble: false,
            prefers_joint: false,
            subword_table: None,
            lexicon: None,
            transliteration_table: None,
            translation_memory: None,
            input_format: InputFormat::Text,
            preprocessing,
            search: SearchConfig::default(),
            tables: Vec::new(),
            reordering: Vec::new(),
            language_models: Vec::new(),
            default_weights: NamedWeights::new(),
            systems: BTreeMap::new(),
            confidence: BTreeMap::new(),
        }
    }

    /// Every file that the configuration names.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        let tables = self.tables.iter().map(|table| &table.file);
        let reordering = self.reordering.iter().flat_map(|model| &model.text_file);
        let language_models = self
            .language_models
            .iter()
            .flat_map(|model| [&model.file].into_iter().chain(&model.classes));
        (tables.chain(reordering).chain(language_models).chain(&self.sense_model))
            .chain(&self.subword_table)
            .chain(&self.lexicon)
            .chain(&self.transliteration_table)
            .chain(self.preprocessing.files())
            .chain(&self.translation_memory)
    }

    /// Whether weights tuned for one configuration are valid for the other.
    pub(super) fn has_same_models(&self, other: &Self) -> bool {
        self.files().eq(other.files())
            && self.input_format == other.input_format
            && self.preprocessing == other.preprocessing
    }
}
