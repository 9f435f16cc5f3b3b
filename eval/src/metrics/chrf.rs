//! chrF (Popović 2015): the F2 score of character n-grams up to six, spaces left out.
//! chrF++ (Popović 2017) adds word unigrams and bigrams.

use super::multi_reference::select_best_row;
use super::positions::{NgramMatcher, count_matches, count_ngrams};
use super::symbols::{Alphabet, Symbol};
use crate::tokenizer::is_space;

const ORDER: usize = 6;
const WORD_ORDER: usize = 2;
const BETA_SQUARED: f64 = 4.0;
/// Per order: n-grams in the hypothesis, in the best reference, and in both.
pub const STATISTIC_COUNT: usize = 3 * ORDER;

/// The character orders, then the word orders.
pub const PLUS_PLUS_STATISTIC_COUNT: usize = STATISTIC_COUNT + 3 * WORD_ORDER;

/// Counts the n-grams of hypotheses that match each reference.
struct NgramCounter<const ORDER: usize>(Vec<(NgramMatcher<ORDER>, usize)>);

impl<const ORDER: usize> NgramCounter<ORDER> {
    fn new(references: &[Vec<Symbol>], alphabet_size: usize) -> Self {
        let create_entry =
            |reference: &Vec<_>| (NgramMatcher::new(reference, alphabet_size), reference.len());
        Self(references.iter().map(create_entry).collect())
    }

    fn write_counts(&self, reference_index: usize, hypothesis: &[Symbol], row: &mut [f64]) {
        let (matcher, reference_length) = &self.0[reference_index];
        let matches = matcher.find_matches(hypothesis);
        // Orders longer than the reference stay zero, so they do not lower the precision.
        for (order, counts) in row.chunks_exact_mut(3).enumerate().take(*reference_length) {
            counts[0] = count_ngrams(hypothesis.len(), order);
            counts[1] = count_ngrams(*reference_length, order);
            counts[2] = count_matches(&matches, order);
        }
    }
}

/// `COUNT` is [`STATISTIC_COUNT`] for chrF, or [`PLUS_PLUS_STATISTIC_COUNT`] for chrF++.
pub fn create_extractor<const COUNT: usize>(
    references: &[impl AsRef<str>],
) -> impl Fn(&str) -> [f64; COUNT] {
    let (characters, encoded) = Alphabet::from_characters(references);
    let character_counter = NgramCounter::<ORDER>::new(&encoded, characters.size());
    let word_references = references.iter().filter(|_| COUNT > STATISTIC_COUNT);
    let (words, encoded) = Alphabet::from_words(&Vec::from_iter(
        word_references.map(|line| split_words(line.as_ref())),
    ));
    let word_counter = NgramCounter::<WORD_ORDER>::new(&encoded, words.size());
    move |line| {
        let hypothesis = characters.encode_characters(line);
        let hypothesis_words =
            (COUNT > STATISTIC_COUNT).then(|| words.encode_words(&split_words(line)));
        let rows = (0..references.len()).map(|index| {
            let mut row = [0.0; COUNT];
            let (character_counts, word_counts) = row.split_at_mut(STATISTIC_COUNT);
            character_counter.write_counts(index, &hypothesis, character_counts);
            if let Some(hypothesis_words) = &hypothesis_words {
                word_counter.write_counts(index, hypothesis_words, word_counts);
            }
            row
        });
        select_best_row(rows, score)
    }
}

/// As the metric is defined: one ASCII punctuation mark comes off a word's end, or else its start.
fn split_words(line: &str) -> Vec<&str> {
    let is_mark = |character: char| character.is_ascii_punctuation();
    let parts = line.split(is_space).flat_map(|word| {
        let boundary =
            word.strip_suffix(is_mark).map_or(usize::from(word.starts_with(is_mark)), str::len);
        <[&str; 2]>::from(word.split_at(boundary))
    });
    parts.filter(|part| !part.is_empty()).collect()
}

pub fn score(total: &[f64]) -> f64 {
    let (mut precision, mut recall, mut order_count) = (0.0, 0.0, 0.0);
    for counts in total.chunks_exact(3).filter(|counts| counts[0] > 0.0 && counts[1] > 0.0) {
        precision += counts[2] / counts[0];
        recall += counts[2] / counts[1];
        order_count += 1.0;
    }
    if precision <= 0.0 {
        return 0.0;
    }
    let (precision, recall) = (precision / order_count, recall / order_count);
    100.0 * ((1.0 + BETA_SQUARED) * precision * recall / (BETA_SQUARED * precision + recall))
}

/// The mirror image of BLEU's brevity penalty, in characters. chrF favours recall, so tuning
/// without this would pad the output.
pub fn compute_length_penalty(total: &[f64]) -> f64 {
    if total[0] > total[1] { (1.0 - total[0] / total[1]).exp() } else { 1.0 }
}
