//! Judgments of translations, and their counts per system, group and sense.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::analysis::Proportion;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Correct,
    /// The translation has a word of another sense.
    Wrong,
    /// The translation has no listed word.
    Neither,
}

/// The outcome for one translation.
#[derive(Clone, Copy, Debug)]
pub struct Judgment<'a> {
    /// The ambiguous word or, in MuCoW, the domain.
    pub group: &'a str,
    pub sense: &'a str,
    pub outcome: Outcome,
}

/// Outcome counts and the ratios derived from them. A ratio with a zero denominator is `None`.
#[derive(Clone, Debug, Serialize)]
pub struct OutcomeCounts {
    pub correct: usize,
    pub wrong: usize,
    pub neither: usize,
    /// Correct among all.
    pub accuracy: Option<Proportion>,
    /// MuCoW's precision: correct among correct and wrong.
    pub precision: Option<f64>,
    /// MuCoW's recall: correct among correct and neither.
    pub recall: Option<f64>,
    pub f1: Option<f64>,
}

impl OutcomeCounts {
    fn new<'a>(outcomes: impl IntoIterator<Item = &'a Outcome>) -> Self {
        let mut counts = [0; 3];
        outcomes.into_iter().for_each(|&outcome| counts[outcome as usize] += 1);
        let [correct, wrong, neither] = counts;
        let compute_ratio = |success_count: usize, other_count| {
            Proportion::new(success_count, success_count + other_count)
                .map(|proportion| proportion.value)
        };
        Self {
            correct,
            wrong,
            neither,
            accuracy: Proportion::new(correct, correct + wrong + neither),
            precision: compute_ratio(correct, wrong),
            recall: compute_ratio(correct, neither),
            f1: compute_ratio(2 * correct, wrong + neither),
        }
    }

    pub fn count_sentences(&self) -> usize {
        self.correct + self.wrong + self.neither
    }
}

/// One system's outcome counts: overall, per group and per sense.
#[derive(Debug, Serialize)]
pub struct SystemScore {
    pub system: String,
    pub total: OutcomeCounts,
    pub groups: BTreeMap<String, GroupScore>,
}

#[derive(Debug, Serialize)]
pub struct GroupScore {
    pub total: OutcomeCounts,
    pub senses: BTreeMap<String, OutcomeCounts>,
}

impl SystemScore {
    pub fn new<'a>(system: &str, judgments: impl IntoIterator<Item = Judgment<'a>>) -> Self {
        let mut groups: BTreeMap<&str, BTreeMap<&str, Vec<Outcome>>> = BTreeMap::new();
        for Judgment { group, sense, outcome } in judgments {
            groups.entry(group).or_default().entry(sense).or_default().push(outcome);
        }
        let score_group = |senses: &BTreeMap<&str, Vec<Outcome>>| GroupScore {
            total: OutcomeCounts::new(senses.values().flatten()),
            senses: senses
                .iter()
                .map(|(&sense, outcomes)| (sense.into(), OutcomeCounts::new(outcomes)))
                .collect(),
        };
        Self {
            system: system.into(),
            total: OutcomeCounts::new(groups.values().flat_map(BTreeMap::values).flatten()),
            groups: groups
                .iter()
                .map(|(&group, senses)| (group.into(), score_group(senses)))
                .collect(),
        }
    }
}
