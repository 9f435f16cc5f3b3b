//! Predicts from a word's spelling whether a translator would copy it, as with most names.

use polyseme_text::{Bitext, WordShape, fold_spelling, have_same_script};
use polyseme_util::hash_words;

use super::ngrams::for_each_ngram;

/// The number of hashed character n-gram features.
const WEIGHT_COUNT: usize = 1 << 16;
const MAX_NGRAM_LENGTH: usize = 4;
/// Only words this rare are examples, as they resemble unknown words.
const MAX_WORD_COUNT: usize = 3;
const EPOCH_COUNT: usize = 4;
const LEARNING_RATE: f32 = 0.1;

/// Returns the weight indices of the word's capitalization and of its character n-grams.
fn extract_features(word: &str, is_sentence_start: bool) -> Vec<usize> {
    let mut hashes = Vec::new();
    for_each_ngram(&fold_spelling(word), 1..=MAX_NGRAM_LENGTH, |hash| hashes.push(hash.into()));
    let case = match (word.starts_with(char::is_uppercase), is_sentence_start) {
        (false, _) => "lower",
        (true, false) => "capitalized",
        (true, true) => "initial",
    };
    // Repeated, so that it learns as fast as the many n-grams together.
    let case_hashes = (0..8).map(|seed| hash_words(seed, [case]));
    hashes.into_iter().chain(case_hashes).map(|hash| hash as usize % WEIGHT_COUNT).collect()
}

/// The log odds that `word` is copied.
pub fn predict_copy_logit(weights: &[f32], word: &str, is_sentence_start: bool) -> f32 {
    let indices = extract_features(word, is_sentence_start);
    indices.into_iter().filter_map(|index| weights.get(index)).sum()
}

/// Logistic regression by AdaGrad. A word is copied if a word of its translation contains it, or
/// if it is linked to a word in another script and either is capitalised, as a name is.
pub fn train_copy_model(Bitext { source, target, alignments }: &Bitext) -> Vec<f32> {
    let word_counts = source.count_words();
    let target_forms = Vec::from_iter(target.vocab.iter().map(fold_spelling));
    let mut examples = Vec::new();
    for (pair_index, links) in alignments.iter().enumerate() {
        let (source_words, target_words) =
            (source.sentence(pair_index), target.sentence(pair_index));
        for (position, &id) in source_words.iter().enumerate() {
            let word = source.vocab.word(id);
            if word_counts[id as usize] <= MAX_WORD_COUNT
                && WordShape::classify(word) == WordShape::Plain
            {
                let form = fold_spelling(word);
                let is_respelt = links.iter().any(|link| {
                    let other = target.vocab.word(target_words[usize::from(link.target)]);
                    usize::from(link.source) == position
                        && other.starts_with(char::is_alphabetic)
                        && !have_same_script(word, other)
                        && [word, other].iter().any(|word| word.starts_with(char::is_uppercase))
                });
                let is_copied = is_respelt
                    || target_words.iter().any(|&id| target_forms[id as usize].contains(&form));
                examples.push((extract_features(word, position == 0), f32::from(is_copied)));
            }
        }
    }
    let (mut weights, mut squared_sums) = (vec![0.0; WEIGHT_COUNT], vec![1.0_f32; WEIGHT_COUNT]);
    let mut rng = fastrand::Rng::with_seed(0);
    for _ in 0..EPOCH_COUNT {
        rng.shuffle(&mut examples);
        for (features, label) in &examples {
            let logit: f32 = features.iter().map(|&index| weights[index]).sum();
            let gradient = 1.0 / (1.0 + (-logit).exp()) - label;
            for &index in features {
                squared_sums[index] += gradient * gradient;
                weights[index] -= LEARNING_RATE * gradient / squared_sums[index].sqrt();
            }
        }
    }
    weights
}
