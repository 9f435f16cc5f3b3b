//! The option source that proposes guesses for unknown and rare words.

use std::path::Path;
use std::sync::Arc;

use polyseme_decoder::{
    ExtensionFeature, OptionSource, ProposedOption, ScorerError, Sentence, Span,
};
use polyseme_text::{WordShape, split_name_suffix, split_words};

use super::copy_model::predict_copy_logit;
use super::guess::{Guess, PART_FEATURES, Values, guess_word};
use super::table::SubwordTable;
use super::word_cache::WordCache;
use super::word_options::{
    MAX_WORD_BYTES, create_word_option, find_extraction_counts, invents_name,
};
use crate::error::Result;

/// A known word gets guesses too if it was extracted at most this often.
const MAX_RARE_COUNT: u32 = 6;
/// A name is seldom copied together with its prefix.
const PREFIXED_COPY_LOGIT: f32 = -5.0;
const MIN_NAME_LOGIT: f32 = 0.5;

/// The name and default weight of each feature of the whole word.
const WORD_FEATURES: [(&str, f32); 4] =
    [("GuessUnknown", -1.0), ("GuessRare", -1.5), ("GuessCopyOdds", -0.4), ("GuessLetters", 0.08)];

pub struct SubwordGuesser {
    table: SubwordTable,
    cache: WordCache<Vec<WordGuess>>,
}

pub struct WordGuess {
    /// Words separated by spaces.
    pub target: String,
    pub confidence: f32,
    values: Values,
}

impl SubwordGuesser {
    pub fn open(path: &Path) -> Result<Self> {
        Ok(Self { table: SubwordTable::open(path)?, cache: WordCache::default() })
    }

    /// Returns translations of `word`, best first.
    pub(super) fn list_guesses(&self, word: &str) -> Arc<Vec<WordGuess>> {
        if word.len() > MAX_WORD_BYTES {
            return Arc::default();
        }
        self.cache.get_or_compute(word, || {
            let guesses = guess_word(&self.table, word).into_iter().map(|guess| WordGuess {
                target: collect_words(&guess).join(" "),
                confidence: guess.compute_confidence(),
                values: guess.values,
            });
            guesses.filter(|guess| !invents_name(word, &guess.target, guess.confidence)).collect()
        })
    }

    /// The log odds that a translator would copy `word`.
    pub(super) fn predict_copy_logit(&self, word: &str, position: usize) -> f32 {
        match WordShape::classify(word) {
            WordShape::Plain => predict_copy_logit(self.table.copy_weights(), word, position == 0),
            _ => PREFIXED_COPY_LOGIT,
        }
    }

    /// Whether an unknown word is so likely a name that its letters must not be read as morphemes.
    pub(super) fn is_likely_name(&self, word: &str, position: usize) -> bool {
        !word.starts_with(char::is_lowercase)
            && split_name_suffix(word).is_none()
            && self.predict_copy_logit(word, position) > MIN_NAME_LOGIT
    }

    /// The values of [`WORD_FEATURES`]. A known word competes with its translations, not its copy.
    fn describe_word(
        &self,
        word: &str,
        position: usize,
        is_known: bool,
    ) -> [f32; WORD_FEATURES.len()] {
        match is_known {
            true => [0.0, 1.0, 0.0, 0.0],
            false => {
                [1.0, 0.0, self.predict_copy_logit(word, position), word.chars().count() as f32]
            }
        }
    }
}

fn collect_words(guess: &Guess) -> Vec<String> {
    guess.parts.iter().flat_map(|(_, target)| split_words(target)).map(str::to_owned).collect()
}

impl OptionSource for SubwordGuesser {
    fn features(&self) -> Vec<ExtensionFeature> {
        let features = PART_FEATURES.into_iter().chain(WORD_FEATURES);
        features.map(|(name, weight)| ExtensionFeature::new(name, weight)).collect()
    }

    fn propose_options(
        &self,
        sentence: &Sentence,
        spans: &[Span],
    ) -> Result<Vec<ProposedOption>, ScorerError> {
        let extraction_counts = find_extraction_counts(sentence, spans);
        let mut options = Vec::new();
        for (position, (word, count)) in sentence.words.iter().zip(extraction_counts).enumerate() {
            if word.len() > MAX_WORD_BYTES
                || count.map_or_else(
                    || self.is_likely_name(word, position),
                    |count| count > MAX_RARE_COUNT,
                )
            {
                continue;
            }
            let word_values = self.describe_word(word, position, count.is_some());
            options.extend(self.list_guesses(word).iter().map(|guess| {
                let feature_values = [&guess.values[..], &word_values].concat();
                create_word_option(
                    position,
                    split_words(&guess.target).map(str::to_owned).collect(),
                    feature_values,
                )
            }));
        }
        Ok(options)
    }

    fn explain(&self, sentence: &Sentence, option: &ProposedOption) -> Option<String> {
        let guesses = guess_word(&self.table, &sentence.words[option.source.start]);
        let guess = guesses.iter().find(|guess| collect_words(guess) == option.words)?;
        Some(format!("guessed from {}", guess.format_parts()))
    }
}
