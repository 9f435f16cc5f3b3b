//! The names and offsets of the values in a feature or weight vector.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::error::{Error, Result};
use crate::features::extension::ExtensionFeature;
use crate::features::models::Models;
use crate::features::sense_scores::SenseFeatureKind;

/// A named range of values.
#[derive(Clone, Debug, PartialEq)]
pub struct Feature {
    pub name: String,
    pub range: Range<usize>,
    pub tunable: bool,
}

/// Reordering models, `Distortion0`, language models, `WordPenalty0`, `PhrasePenalty0`, tables,
/// `UnknownWordPenalty0`, scorers, option sources, rescorers and adaptation, in that order.
#[derive(Clone, Debug, Default)]
pub struct FeatureLayout {
    features: Vec<Feature>,
    default_weights: Vec<f32>,
    pub(crate) offsets: Offsets,
}

/// The offset of each feature's first value.
#[derive(Clone, Debug, Default)]
pub(crate) struct Offsets {
    pub reordering: Vec<usize>,
    pub distortion: usize,
    pub language_models: Vec<usize>,
    pub word_penalty: usize,
    pub phrase_penalty: usize,
    pub tables: Vec<usize>,
    pub oov_penalty: usize,
    pub scorers: Vec<ScorerOffsets>,
    pub option_sources: Vec<Range<usize>>,
    pub rescorers: Vec<Range<usize>>,
    /// The feature of the bigram scores follows these.
    pub adapted_options: Range<usize>,
}

/// The offsets of one sense scorer's features, by kind.
#[derive(Clone, Debug, Default)]
pub(crate) struct ScorerOffsets {
    range: Range<usize>,
    pub candidates: Vec<usize>,
    pub jumps: Vec<usize>,
    pub inversions: Vec<usize>,
    pub target_words: Vec<usize>,
}

impl FeatureLayout {
    /// The default weights are those that Moses' training script writes.
    pub fn from_models(models: &Models) -> Result<Self> {
        let mut layout = Self::default();
        for model in &models.reordering {
            let offset =
                layout.add_feature(&model.name, &vec![0.3; model.kind.feature_value_count()])?;
            layout.offsets.reordering.push(offset);
        }
        layout.offsets.distortion = layout.add_feature("Distortion0", &[0.3])?;
        for model in &models.language_models {
            let offset = layout
                .add_feature(&model.name, &[0.5, 0.0][..1 + usize::from(model.has_oov_feature)])?;
            layout.offsets.language_models.push(offset);
        }
        layout.offsets.word_penalty = layout.add_feature("WordPenalty0", &[-1.0])?;
        layout.offsets.phrase_penalty = layout.add_feature("PhrasePenalty0", &[0.2])?;
        for model in &models.tables {
            let offset = layout.add_feature(&model.name, &vec![0.2; model.table.score_count()])?;
            layout.offsets.tables.push(offset);
        }
        layout.offsets.oov_penalty = layout.add_feature("UnknownWordPenalty0", &[1.0])?;
        layout.features.last_mut().expect("just added").tunable = false;
        for scorer in models.extensions.iter_all_scorers() {
            let (start, mut offsets) = (layout.value_count(), ScorerOffsets::default());
            for feature in scorer.features() {
                let offset = layout.add_feature(&feature.name, &[feature.default_weight])?;
                match feature.kind {
                    SenseFeatureKind::Candidate => offsets.candidates.push(offset),
                    SenseFeatureKind::Jump => offsets.jumps.push(offset),
                    SenseFeatureKind::Inversion => offsets.inversions.push(offset),
                    SenseFeatureKind::TargetWord => {
                        if layout.offsets.scorers.iter().any(|other| !other.target_words.is_empty())
                        {
                            return Err(Error::Mismatch(format!(
                                "feature `{}` belongs to a second scorer of target words; expected at most one",
                                feature.name
                            )));
                        }
                        offsets.target_words.push(offset);
                    }
                }
            }
            layout
                .offsets
                .scorers
                .push(ScorerOffsets { range: start..layout.value_count(), ..offsets });
        }
        for source in &models.extensions.option_sources {
            let range = layout.add_extension_features(&source.features())?;
            layout.offsets.option_sources.push(range);
        }
        for rescorer in &models.extensions.rescorers {
            let range = layout.add_extension_features(&rescorer.features())?;
            layout.offsets.rescorers.push(range);
        }
        if let Some(features) = &models.adaptation_features {
            layout.offsets.adapted_options = layout.add_extension_features(&features.options)?;
            layout.add_feature(&features.bigrams.name, &[features.bigrams.default_weight])?;
        }
        Ok(layout)
    }

    fn add_extension_features(&mut self, features: &[ExtensionFeature]) -> Result<Range<usize>> {
        let start = self.value_count();
        for feature in features {
            self.add_feature(&feature.name, &[feature.default_weight])?;
        }
        Ok(start..self.value_count())
    }

    fn add_feature(&mut self, name: &str, weights: &[f32]) -> Result<usize> {
        if self.get(name).is_some() {
            return Err(Error::Mismatch(format!(
                "duplicate feature name `{name}`; rename one of the features"
            )));
        }
        let start = self.value_count();
        self.default_weights.extend(weights);
        self.features.push(Feature {
            name: name.into(),
            range: start..self.value_count(),
            tunable: true,
        });
        Ok(start)
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Feature> {
        self.features.iter()
    }

    pub fn get(&self, name: &str) -> Option<&Feature> {
        self.iter().find(|feature| feature.name == name)
    }

    /// The values of `extensions.scorers[scorer_index]`, in the order that it declares them.
    pub fn scorer_range(&self, scorer_index: usize) -> Range<usize> {
        self.offsets.scorers[scorer_index].range.clone()
    }

    /// The values of all scorers, option sources and rescorers.
    pub fn extension_range(&self) -> Range<usize> {
        self.offsets.oov_penalty + 1..self.value_count()
    }

    /// The length of a feature or weight vector.
    pub fn value_count(&self) -> usize {
        self.default_weights.len()
    }

    pub fn default_weights(&self) -> &[f32] {
        &self.default_weights
    }

    /// The L1 norm of the tunable weights.
    pub fn compute_l1_norm(&self, weights: &[f32]) -> f32 {
        let tunable = self.iter().filter(|feature| feature.tunable);
        tunable.flat_map(|feature| &weights[feature.range.clone()]).map(|weight| weight.abs()).sum()
    }

    /// Splits a feature or weight vector by name.
    pub fn split_by_name(&self, values: &[f32]) -> BTreeMap<String, Vec<f32>> {
        self.iter()
            .map(|feature| (feature.name.clone(), values[feature.range.clone()].into()))
            .collect()
    }

    /// The inverse of [`split_by_name`](Self::split_by_name). Every feature must be present.
    pub fn join_named_weights(
        &self,
        named_weights: &BTreeMap<String, Vec<f32>>,
    ) -> Result<Vec<f32>> {
        if let Some(name) = named_weights.keys().find(|name| self.get(name).is_none()) {
            let names = Vec::from_iter(self.iter().map(|feature| feature.name.as_str())).join(", ");
            return Err(Error::Mismatch(format!(
                "unknown feature `{name}` in weights; expected one of {names}"
            )));
        }
        let mut weights = Vec::new();
        for Feature { name, range, .. } in self.iter() {
            let values = named_weights.get(name).map_or(&[][..], Vec::as_slice);
            if values.len() != range.len() {
                let message =
                    format!("expected {} weights for `{name}`, got {}", range.len(), values.len());
                return Err(Error::Mismatch(message));
            }
            weights.extend(values);
        }
        Ok(weights)
    }
}

/// The value of `UnknownWordPenalty0` per OOV word.
pub(crate) const OOV_PENALTY: f32 = -100.0;

/// The dot product of `values` with the weights at `offsets`.
#[inline]
pub(crate) fn gather_dot(values: &[f32], offsets: &[usize], weights: &[f32]) -> f32 {
    values.iter().zip(offsets).map(|(value, &offset)| value * weights[offset]).sum()
}
