//! The log-linear model: the built-in features, the three extension traits, and the weights.

pub(crate) mod adaptation;
pub(crate) mod extension;
pub(crate) mod history;
pub(crate) mod history_cache;
pub(crate) mod layout;
pub(crate) mod models;
pub(crate) mod option_source;
pub(crate) mod orientation;
pub(crate) mod reordering;
pub(crate) mod rescorer;
pub(crate) mod sense_scorer;
pub(crate) mod sense_scores;
pub(crate) mod weighted_models;
