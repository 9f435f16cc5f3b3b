//! The option source that copies a name or a number with an affix of the target language.

use std::sync::Arc;

use polyseme_decoder::{
    ExtensionFeature, OptionSource, ProposedOption, ScorerError, Sentence, Span,
};

use super::affix_model::is_name_or_number;
use super::lexicon::Lexicon;
use super::word_options::{create_word_option, find_extraction_counts};

const FEATURES: [(&str, f32); 3] =
    [("AffixOdds", 0.5), ("AffixUnknown", 0.0), ("AffixKnown", -2.5)];
const MAX_OPTIONS_PER_WORD: usize = 4;
const MIN_LOG_ODDS: f32 = -4.0;

pub struct AffixedCopies {
    pub lexicon: Arc<Lexicon>,
    /// Whether the neighbouring words take part in choosing the affix.
    pub uses_context: bool,
}

impl OptionSource for AffixedCopies {
    fn features(&self) -> Vec<ExtensionFeature> {
        FEATURES.map(|(name, weight)| ExtensionFeature::new(name, weight)).into()
    }

    fn propose_options(
        &self,
        sentence: &Sentence,
        spans: &[Span],
    ) -> Result<Vec<ProposedOption>, ScorerError> {
        let (words, mut options) = (&sentence.words, Vec::new());
        for (position, count) in find_extraction_counts(sentence, spans).into_iter().enumerate() {
            let (word, is_known) = (&words[position], f32::from(count.is_some()));
            // A word by itself has no grammatical role to mark.
            if !is_name_or_number(word) || words.len() == 1 {
                continue;
            }
            let affixes = (self.lexicon.affix_model)
                .predict_affixes(words, position, self.uses_context, MAX_OPTIONS_PER_WORD)
                .filter(|&(_, log_odds)| log_odds >= MIN_LOG_ODDS);
            options.extend(affixes.map(|([prefix, suffix], log_odds)| {
                let feature_values = vec![log_odds, 1.0 - is_known, is_known];
                create_word_option(
                    position,
                    vec![format!("{prefix}{word}{suffix}")],
                    feature_values,
                )
            }));
        }
        Ok(options)
    }

    fn explain(&self, _sentence: &Sentence, _option: &ProposedOption) -> Option<String> {
        Some("copied with an affix that the corpus gives to names and numbers".into())
    }
}
