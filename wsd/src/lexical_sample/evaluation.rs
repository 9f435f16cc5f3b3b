//! Cross-validation, and accuracy against the most-frequent-sense baseline.

use std::collections::{BTreeMap, BTreeSet};

use polyseme_text::lexical_sample::SenseExample;
use polyseme_util::Progress;

use super::classifier::{ClassifierKind, LexicalSampleClassifier, SensePrediction};
use super::error::{Error, Result};

/// Both vectors have an element per example.
pub struct CrossValidation {
    /// The fold, from 0, in which the example was tested.
    pub folds: Vec<usize>,
    pub predictions: Vec<Option<SensePrediction>>,
}

/// Runs k-fold cross-validation, stratified by word and sense, with a fixed seed.
pub fn cross_validate(
    examples: &[&SenseExample],
    kind: ClassifierKind,
    fold_count: usize,
    progress: Progress,
) -> Result<CrossValidation> {
    let example_count = examples.len();
    if !(2..=example_count).contains(&fold_count) {
        return Err(Error::InvalidFoldCount { fold_count, example_count });
    }
    let mut order: Vec<_> = (0..example_count).collect();
    fastrand::Rng::with_seed(1).shuffle(&mut order);
    order.sort_by_key(|&index| (&examples[index].word, &examples[index].sense));
    let mut folds = vec![0; example_count];
    order.iter().enumerate().for_each(|(rank, &index)| folds[index] = rank % fold_count);

    let select_examples =
        |indices: &[usize]| Vec::from_iter(indices.iter().map(|&index| examples[index]));
    let mut predictions = vec![None; example_count];
    for fold in 0..fold_count {
        let (test_indices, training_indices): (Vec<_>, Vec<_>) =
            (0..example_count).partition(|&index| folds[index] == fold);
        let progress = |fraction| progress((fold as f64 + fraction) / fold_count as f64);
        let classifier = LexicalSampleClassifier::train(
            &select_examples(&training_indices),
            kind,
            None,
            &progress,
        )?;
        let fold_predictions = classifier.predict(&select_examples(&test_indices))?;
        for (index, prediction) in test_indices.into_iter().zip(fold_predictions) {
            predictions[index] = prediction;
        }
    }
    Ok(CrossValidation { folds, predictions })
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Accuracy {
    pub example_count: usize,
    /// The number of distinct (word, sense) labels.
    pub sense_count: usize,
    pub correct_count: usize,
    /// The number of examples labelled with their word's most frequent training sense.
    pub baseline_correct_count: usize,
}

#[derive(Debug, Default)]
pub struct Evaluation<'a> {
    pub by_word: BTreeMap<&'a str, Accuracy>,
    pub total: Accuracy,
    /// The number of examples without a prediction. They count as errors.
    pub unknown_word_count: usize,
}

pub fn evaluate<'a>(
    examples: &[&'a SenseExample],
    predictions: &[Option<SensePrediction>],
) -> Evaluation<'a> {
    let (mut evaluation, mut labels) = (Evaluation::default(), BTreeSet::new());
    for (&example, prediction) in examples.iter().zip(predictions) {
        let is_new_label = labels.insert((&example.word, &example.sense));
        evaluation.unknown_word_count += usize::from(prediction.is_none());
        for accuracy in
            [evaluation.by_word.entry(&example.word).or_default(), &mut evaluation.total]
        {
            accuracy.example_count += 1;
            accuracy.sense_count += usize::from(is_new_label);
            if let Some(SensePrediction { sense, most_frequent_sense, .. }) = prediction {
                accuracy.correct_count += usize::from(*sense == example.sense);
                accuracy.baseline_correct_count +=
                    usize::from(*most_frequent_sense == example.sense);
            }
        }
    }
    evaluation
}
