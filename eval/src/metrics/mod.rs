//! Translation metrics: per-sentence sufficient statistics, and scores computed from their sums.

mod bleu;
mod chrf;
mod error_rates;
mod meteor;
mod meteor_alignment;
mod metric;
mod multi_reference;
mod nist;
mod options;
mod positions;
mod scorer;
mod statistics;
mod symbols;
mod ter;
mod wordnet;

pub use metric::Metric;
pub use options::MetricOptions;
pub use scorer::MetricScorer;
pub use statistics::Statistics;
pub use wordnet::WORDNET_INSTALL_HINT;
