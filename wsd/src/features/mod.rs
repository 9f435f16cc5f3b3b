//! The classifiers' input features: per word for the network, per target for the ensemble.

mod affixes;
mod context;
mod window;
mod word;

pub use affixes::get_suffix;
pub use context::{ContextFeature, ContextFeatureExtractor, FeatureHash, get_feature_value};
pub use window::expand_span;
pub use word::WordFeatureVocabulary;
