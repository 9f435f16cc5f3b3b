//! Translation metrics, significance tests and reports for Polyseme.
//!
//! Every metric yields one row of [`Statistics`] per sentence. Rows are summed and then scored, so
//! one interface serves corpus scores, resampling and tuning.
//!
//! ```
//! use polyseme_eval::{Metric, MetricOptions, MetricScorer, References};
//!
//! let references = References::new(vec![vec!["The bank is on the left.".into()]])?;
//! let scorer = MetricScorer::new(Metric::Wer, &references, &MetricOptions::default())?;
//! let statistics = scorer.score_corpus(&["The shore is on the left."])?;
//! assert_eq!(Metric::Wer.score(&statistics.total()), 100.0 / 7.0);
//! # Ok::<(), polyseme_storage::Error>(())
//! ```

mod metrics;
mod output;
mod references;
mod report;
mod script;
mod significance;
mod test_set;
mod tokenizer;

pub use metrics::{Metric, MetricOptions, MetricScorer, Statistics, WORDNET_INSTALL_HINT};
pub use output::{Candidate, Output, Segment, Span};
pub use references::References;
pub use report::{
    CorpusScores, DisplayedRun, TableFormat, align_columns, escape_control_characters,
    get_report_kind, html, render_report,
};
pub use script::UnspacedScript;
pub use significance::{Comparison, ComparisonSettings};
pub use test_set::{SystemOutputs, TestSet};
pub use tokenizer::MetricTokenizer;
