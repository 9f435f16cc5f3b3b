//! The features of the memory. Weights that were tuned without them stay valid.

use polyseme_decoder::{AdaptationFeatures, Decoder, ExtensionFeature};

use crate::model::NamedWeights;

/// The name and default weight of each feature: those of an option, then that of the bigrams. The
/// weights were fitted by simulated post-editing of software translations in five languages.
const FEATURES: [(&str, f32); 7] = [
    ("MemoryPhrases", -1.2),
    ("MemoryWords", 1.0),
    ("MemoryDirect", 1.6),
    ("MemoryRecency", 1.5),
    ("MemoryNearMatch", 1.8),
    ("MemoryUnigrams", 1.0),
    ("MemoryBigrams", 1.4),
];

pub fn create_memory_features() -> AdaptationFeatures {
    let [options @ .., bigrams] =
        FEATURES.map(|(name, weight)| ExtensionFeature::new(name, weight));
    AdaptationFeatures { options: options.into(), bigrams }
}

pub fn has_memory_weights(stored: &NamedWeights) -> bool {
    FEATURES.iter().any(|(name, _)| stored.contains_key(*name))
}

pub fn remove_memory_weights(stored: &NamedWeights) -> NamedWeights {
    let mut weights = stored.clone();
    weights.retain(|name, _| FEATURES.iter().all(|(memory_name, _)| name != memory_name));
    weights
}

/// Returns the weights of `decoder`, which has no memory features, followed by the memory's: the
/// `stored` ones, or else the defaults on the scale of the other weights.
pub fn append_memory_weights(decoder: &Decoder, stored: &NamedWeights) -> Vec<f32> {
    let (layout, models) = (decoder.features(), decoder.models());
    // The tables and language models are what the memory competes with.
    let sum_weights = |weights: &[f32]| -> f32 {
        let table_names = models.tables.iter().map(|table| &table.name);
        let names = table_names.chain(models.language_models.iter().map(|model| &model.name));
        let features = names.filter_map(|name| layout.get(name));
        features
            .flat_map(|feature| &weights[feature.range.clone()])
            .map(|weight| weight.abs())
            .sum()
    };
    let scale =
        sum_weights(decoder.weights()) / sum_weights(layout.default_weights()).max(f32::EPSILON);
    let memory_weights = FEATURES.iter().map(|&(name, weight)| {
        stored.get(name).and_then(|values| values.first().copied()).unwrap_or(weight * scale)
    });
    decoder.weights().iter().copied().chain(memory_weights).collect()
}
