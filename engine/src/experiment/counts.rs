//! The size of each system's disambiguation task, as in section 5.3 of the paper.

use hashbrown::HashMap;
use polyseme_decoder::Lookup;
use serde::Serialize;

use crate::dataset::Dataset;
use crate::error::Result;
use crate::model::{Model, System};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct TargetCounts {
    pub test_set: String,
    pub system: &'static str,
    /// The number of distinct source phrases of the test set that the system disambiguates.
    pub targets: usize,
    /// The mean number of candidates in the phrase table.
    pub senses_per_target: f64,
    /// The mean number of phrase pairs extracted in training.
    pub instances_per_target: f64,
}

impl TargetCounts {
    /// `None` for the baseline and for systems with plug-ins, whose targets are not known.
    pub(super) fn compute(
        system: &System,
        model: &Model,
        test: &Dataset,
        test_name: &str,
    ) -> Result<Option<Self>> {
        let Some(targets) = system.sense.targets().filter(|_| system.plugins.is_empty()) else {
            return Ok(None);
        };
        let targets_by_sentence = test.map_sentences(|index| {
            let (sentence, mut sentence_targets) =
                (&test.sentences[index].input.sentence, Vec::new());
            for span in Lookup::default().spans(model.models(), sentence)? {
                if targets.includes(sentence, &span).map_err(polyseme_decoder::Error::Scorer)? {
                    let instance_count = span.candidates.source_count().unwrap_or(0);
                    let counts = [span.candidates.len() as u64, instance_count.into()];
                    sentence_targets.push((&sentence.words[span.range], counts));
                }
            }
            Ok(sentence_targets)
        })?;
        let counts_by_phrase: HashMap<_, _> = targets_by_sentence.into_iter().flatten().collect();
        let [senses_per_target, instances_per_target] = [0, 1].map(|column| {
            let total: u64 = counts_by_phrase.values().map(|counts| counts[column]).sum();
            total as f64 / counts_by_phrase.len().max(1) as f64
        });
        Ok(Some(Self {
            test_set: test_name.into(),
            system: system.sense.label(),
            targets: counts_by_phrase.len(),
            senses_per_target,
            instances_per_target,
        }))
    }

    /// A header and one row per entry of `counts`, grouped by test set.
    pub(super) fn format_rows(counts: &[Self]) -> Vec<Vec<String>> {
        let header = ["Test set", "System", "Targets", "Senses per target", "Instances per target"];
        let mut sorted: Vec<&Self> = counts.iter().collect();
        sorted.sort_by_key(|row| counts.iter().position(|first| first.test_set == row.test_set));
        let rows = sorted.into_iter().map(|row| {
            vec![
                row.test_set.clone(),
                row.system.into(),
                row.targets.to_string(),
                format!("{:.1}", row.senses_per_target),
                format!("{:.1}", row.instances_per_target),
            ]
        });
        std::iter::once(header.map(String::from).into()).chain(rows).collect()
    }
}
