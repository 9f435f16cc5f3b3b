//! Stratified cross-validation of the SVM, with its control.

use serde::Serialize;

use super::svm::{Svm, standardize};
use crate::Matrix;

/// With five folds, the first is also the paper's 80/20 split.
pub const FOLD_COUNT: usize = 5;

/// A proportion with its 95% Wilson interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Proportion {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

impl Proportion {
    /// `None` if there were no trials.
    pub fn new(successes: usize, trials: usize) -> Option<Self> {
        const Z: f64 = 1.959_964;
        let (trial_count, value) = (trials as f64, successes as f64 / trials as f64);
        let center = (successes as f64 + Z * Z / 2.0) / (trial_count + Z * Z);
        let half_width =
            Z * (trial_count * value * (1.0 - value) + Z * Z / 4.0).sqrt() / (trial_count + Z * Z);
        let (low, high) = ((center - half_width).max(0.0), (center + half_width).min(1.0));
        (trials > 0).then_some(Self { value, low, high })
    }
}

/// SVM accuracies on held-out states.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Accuracies {
    /// Trained on 80% and tested on the rest.
    #[serde(rename = "split")]
    pub holdout: f64,
    pub cross_validation: Proportion,
    /// Cross-validation after the labels were shuffled among the examples.
    pub shuffled: Proportion,
}

/// The labels and folds of one word, which every layer and encoder shares.
#[derive(Debug)]
pub struct CrossValidation {
    labels: Vec<usize>,
    shuffled: Vec<usize>,
    pub folds: Vec<usize>,
}

impl CrossValidation {
    /// Assigns each class's examples to the folds round-robin. `labels` holds class indices.
    pub fn new(labels: Vec<usize>, seed: u64) -> Self {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut order: Vec<usize> = (0..labels.len()).collect();
        rng.shuffle(&mut order);
        order.sort_by_key(|&row| labels[row]);
        let (mut folds, mut shuffled) = (vec![0; labels.len()], labels.clone());
        for fold in 0..FOLD_COUNT {
            // Shuffling within a fold keeps the control stratified too.
            let rows = order.iter().copied().skip(fold).step_by(FOLD_COUNT);
            let mut fold_labels: Vec<usize> = rows.clone().map(|row| labels[row]).collect();
            rng.shuffle(&mut fold_labels);
            for (row, label) in rows.zip(fold_labels) {
                (folds[row], shuffled[row]) = (fold, label);
            }
        }
        Self { labels, shuffled, folds }
    }

    /// `states` has a row per label. `None` unless there are two classes.
    pub fn evaluate(&self, states: &Matrix) -> Option<Accuracies> {
        self.labels.iter().find(|&&label| label != self.labels[0])?;
        let (mut holdout, mut correct_count, mut shuffled_correct_count) = (0.0, 0, 0);
        for fold in 0..FOLD_COUNT {
            let (test_rows, training_rows): (Vec<usize>, Vec<usize>) =
                (0..self.labels.len()).partition(|&row| self.folds[row] == fold);
            let features = standardize(states, &training_rows);
            let count_correct = |labels: &[usize]| {
                let svm = Svm::train(&features, labels, &training_rows);
                test_rows
                    .iter()
                    .filter(|&&row| svm.predict(features.row(row)) == labels[row])
                    .count()
            };
            correct_count += count_correct(&self.labels);
            shuffled_correct_count += count_correct(&self.shuffled);
            if fold == 0 {
                holdout = correct_count as f64 / test_rows.len() as f64;
            }
        }
        Some(Accuracies {
            holdout,
            cross_validation: Proportion::new(correct_count, self.labels.len())?,
            shuffled: Proportion::new(shuffled_correct_count, self.labels.len())?,
        })
    }
}
