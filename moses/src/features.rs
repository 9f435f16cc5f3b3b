//! A feature as a configuration declares it.

use std::path::PathBuf;

use polyseme_engine::model::{LanguageModelEntry, ReorderingEntry, Sense, TableEntry};

/// The feature types that name Polyseme's compiled files. Moses' filter script ignores them.
pub const COMPILED_TABLE_TYPE: &str = "PolysemeTable";
pub const COMPILED_REORDERING_TYPE: &str = "PolysemeReordering";
pub const BUILT_IN_TYPES: [&str; 4] =
    ["Distortion", "WordPenalty", "PhrasePenalty", "UnknownWordPenalty"];

pub struct DeclaredFeature {
    pub name: String,
    pub kind: FeatureKind,
    /// `None` if the feature's model determines it.
    pub value_count: Option<usize>,
    pub weights: Option<Vec<f32>>,
    /// One entry for all values, or one per value.
    pub tunable: Vec<bool>,
    /// The ini line or flag that declared it.
    pub location: String,
}

pub enum FeatureKind {
    Table(TableEntry),
    Reordering(ReorderingEntry),
    /// `toolkit` is `SRILM` or `IRSTLM`, with the order that the line states.
    LanguageModel {
        entry: LanguageModelEntry,
        toolkit: Option<(String, Option<usize>)>,
    },
    Sense {
        directory: PathBuf,
        sense: Sense,
    },
    /// One of [`BUILT_IN_TYPES`].
    BuiltIn(String),
}

impl DeclaredFeature {
    /// Moses prints stateful features before the others.
    pub fn is_stateful(&self) -> bool {
        match &self.kind {
            FeatureKind::Reordering(_) | FeatureKind::LanguageModel { .. } => true,
            FeatureKind::BuiltIn(type_name) => type_name == "Distortion",
            FeatureKind::Table(_) | FeatureKind::Sense { .. } => false,
        }
    }

    pub fn is_tunable(&self, value_index: usize) -> bool {
        *self.tunable.get(value_index).unwrap_or(&self.tunable[0])
    }

    /// The decoder's name for the feature. Built-in features have fixed names.
    pub fn format_decoder_name(&self) -> String {
        match &self.kind {
            FeatureKind::BuiltIn(type_name) => format!("{type_name}0"),
            _ => self.name.clone(),
        }
    }

    pub fn conflicts_with(&self, other: &Self) -> bool {
        match (&self.kind, &other.kind) {
            (FeatureKind::BuiltIn(left), FeatureKind::BuiltIn(right)) => left == right,
            (FeatureKind::Sense { .. }, FeatureKind::Sense { .. }) => true,
            _ => self.name == other.name,
        }
    }
}
