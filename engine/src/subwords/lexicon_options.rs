//! The option source that proposes a word's smoothed translations, and its omission.

use std::sync::Arc;

use polyseme_decoder::{
    ExtensionFeature, OptionSource, ProposedOption, ScorerError, Sentence, Span,
};
use polyseme_text::{WordShape, is_lexical_token, split_words};

use super::guesser::SubwordGuesser;
use super::lexicon::Lexicon;
use super::word_options::{
    MAX_WORD_BYTES, create_word_option, find_extraction_counts, invents_name,
};
use super::word_translations::MAX_SMOOTHED_COUNT;

const FEATURES: [(&str, f32); 6] = [
    ("LexiconDirect", 0.35),
    ("LexiconKnown", -2.3),
    ("LexiconUnknown", -3.5),
    ("LexiconCopyOdds", -0.55),
    ("Omission", -2.0),
    ("OmissionDirect", 1.2),
];
const MAX_OPTIONS_PER_WORD: usize = 8;
const MIN_PROBABILITY: f32 = 0.01;
/// An unknown name takes the translation only of a very similar form, such as its own inflection.
const MIN_NAME_PROBABILITY: f32 = 0.5;
/// A word may be omitted if it occurs this often, and this fraction of its occurrences is unaligned.
const MIN_OMITTED_WORD_COUNT: f32 = 10.0;
const MIN_OMISSION_PROBABILITY: f32 = 0.1;

pub struct LexiconOptions {
    pub lexicon: Arc<Lexicon>,
    /// Provides the odds that a word is copied.
    pub guesser: Arc<SubwordGuesser>,
}

impl OptionSource for LexiconOptions {
    fn features(&self) -> Vec<ExtensionFeature> {
        FEATURES.map(|(name, weight)| ExtensionFeature::new(name, weight)).into()
    }

    fn propose_options(
        &self,
        sentence: &Sentence,
        spans: &[Span],
    ) -> Result<Vec<ProposedOption>, ScorerError> {
        let (lexicon, mut options) = (&self.lexicon.translations, Vec::new());
        for (position, extraction_count) in
            find_extraction_counts(sentence, spans).iter().enumerate()
        {
            let word = &sentence.words[position];
            if WordShape::classify(word) != WordShape::Plain || word.len() > MAX_WORD_BYTES {
                continue;
            }
            let estimate = lexicon.estimate_translations(word);
            let (count, entries) = (estimate.count, &estimate.entries);
            let omission =
                entries.iter().find(|entry| lexicon.get_target(entry).is_empty()).filter(|entry| {
                    entry.probability >= MIN_OMISSION_PROBABILITY && count >= MIN_OMITTED_WORD_COUNT
                });
            options.extend(omission.map(|entry| {
                // A word that no phrase translates by itself would otherwise be copied.
                let copy = entries.iter().find(|entry| lexicon.get_target(entry) == word);
                let copy_score = copy.map_or(MIN_PROBABILITY, |entry| entry.probability).ln();
                let copy_score = if extraction_count.is_none() { copy_score } else { 0.0 };
                let feature_values = vec![0.0, 0.0, 0.0, copy_score, 1.0, entry.probability.ln()];
                create_word_option(position, Vec::new(), feature_values)
            }));
            if count > MAX_SMOOTHED_COUNT {
                continue;
            }
            let [known, unknown, copy_logit] = match extraction_count {
                Some(_) => [1.0, 0.0, 0.0],
                None => [0.0, 1.0, self.guesser.predict_copy_logit(word, position)],
            };
            let is_name = extraction_count.is_none() && self.guesser.is_likely_name(word, position);
            let min_probability = if is_name { MIN_NAME_PROBABILITY } else { MIN_PROBABILITY };
            let translations = entries.iter().take(MAX_OPTIONS_PER_WORD).filter(|entry| {
                entry.probability >= min_probability
                    && !invents_name(word, lexicon.get_target(entry), entry.probability)
                    && lexicon.get_target(entry).split(' ').all(is_lexical_token)
            });
            options.extend(translations.map(|entry| {
                let words = split_words(lexicon.get_target(entry)).map(str::to_owned).collect();
                let values = vec![entry.probability.ln(), known, unknown, copy_logit, 0.0, 0.0];
                create_word_option(position, words, values)
            }));
        }
        // Omitting every word would leave no translation.
        let is_omission = |option: &ProposedOption| option.words.is_empty();
        let word_count = sentence.words.iter().filter(|word| is_lexical_token(word)).count();
        if options.iter().filter(|option| is_omission(option)).count() >= word_count {
            options.retain(|option| !is_omission(option));
        }
        Ok(options)
    }

    fn explain(&self, sentence: &Sentence, option: &ProposedOption) -> Option<String> {
        let lexicon = &self.lexicon.translations;
        let estimate = lexicon.estimate_translations(&sentence.words[option.source.start]);
        let target = option.words.join(" ");
        let entry = estimate.entries.iter().find(|entry| lexicon.get_target(entry) == target)?;
        Some(match lexicon.get_target(entry) {
            "" => format!("omitted, as in {:.0}% of its occurrences", 100.0 * entry.probability),
            _ => format!("taken from the known form {}", lexicon.get_form(entry)),
        })
    }
}
