//! The corpus-level scores of one system on several metrics.

use polyseme_storage::Result;
use rayon::prelude::*;
use serde_json::{Map, Value};

use crate::metrics::{Metric, MetricOptions, MetricScorer, WORDNET_INSTALL_HINT};
use crate::output::Output;
use crate::references::References;

pub struct CorpusScores {
    /// Each metric's summed statistics, or `None` if the metric is unavailable.
    totals: Vec<(Metric, Option<Vec<f64>>)>,
    signature: String,
}

impl CorpusScores {
    /// METEOR with synonyms is reported as unavailable if WordNet is not installed.
    pub fn compute(
        outputs: &[Output],
        references: &References,
        metrics: &[Metric],
        options: &MetricOptions,
    ) -> Result<Self> {
        let totals = metrics.par_iter().map(|&metric| {
            let scorer = MetricScorer::new_if_available(metric, references, options)?;
            let statistics = scorer.map(|scorer| scorer.score_corpus(outputs)).transpose()?;
            Ok((metric, statistics.map(|statistics| statistics.total())))
        });
        let totals = totals.collect::<Result<_>>()?;
        Ok(Self { totals, signature: options.format_signature(references) })
    }

    /// Whether every metric was available.
    pub fn is_complete(&self) -> bool {
        self.totals.iter().all(|(_, total)| total.is_some())
    }

    /// One line per metric, then the signature.
    pub fn format_text(&self) -> String {
        let lines =
            self.totals.iter().map(|(metric, total)| format_line(*metric, total.as_deref()));
        lines.collect::<String>() + &format!("Signature        {}\n", self.signature)
    }

    /// One object with a key per metric, which is `null` if unavailable, and the key `signature`.
    pub fn format_json(&self) -> String {
        let mut object = Map::new();
        for (metric, total) in &self.totals {
            let score = total.as_ref().map(|total| metric.score(total));
            object.insert(metric.name().into(), score.into());
        }
        object.insert("signature".into(), self.signature.as_str().into());
        format!("{}\n", Value::Object(object))
    }
}

fn format_line(metric: Metric, total: Option<&[f64]>) -> String {
    let value = match total {
        Some(total) => {
            let details =
                metric.format_details(total).map_or_else(String::new, |text| format!("  ({text})"));
            format!("{:6.*}{details}", metric.decimals(), metric.score(total))
        }
        None => format!(" unavailable. {WORDNET_INSTALL_HINT}"),
    };
    format!("{:16}{value}\n", metric.label())
}
