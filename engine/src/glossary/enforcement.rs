//! Turns the terms of a sentence into forced translations.

use polyseme_decoder::{ForcedMode, ForcedTranslation, Models, PreparedSentence};
use polyseme_eval::Span;

use super::terms::{Glossary, TermMatch};
use crate::error::{Error, Result};
use crate::translator::describe_spans;

/// The probability of a translation that the phrase table lacks.
const MIN_PROBABILITY: f32 = 0.001;
/// The product of the table scores of a term's best translation. It is about that of a good phrase
/// pair, so that the table's phrases that contain the translation can compete with it.
const TERM_PROBABILITY: f32 = 0.01;

impl Glossary {
    /// Forces the translation of each term in `written_words`. The table's longer phrases stay if
    /// they contain it, so the words around a term still agree with it. The user's markup takes
    /// precedence on its own spans.
    pub(crate) fn enforce_terms(
        &self,
        sentence: &mut PreparedSentence,
        written_words: &[String],
        models: &Models,
    ) -> Result<()> {
        let (input, mut is_marked) = (sentence.input(), vec![false; written_words.len()]);
        input.forced.iter().for_each(|forced| is_marked[forced.source.clone()].fill(true));
        let matches = self.find_matches(written_words, is_marked);
        let mode = match input.forced_mode {
            _ if matches.is_empty() => return Ok(()),
            _ if input.forced.is_empty() => ForcedMode::Constraint,
            ForcedMode::Inclusive => {
                let message = "inclusive markup cannot be combined with a glossary's terms";
                return Err(Error::InvalidMarkup(message.into()));
            }
            mode => mode,
        };
        let is_ambiguous = matches.iter().any(|term| term.translations.len() > 1);
        let spans = if is_ambiguous { describe_spans(sentence, models)? } else { Vec::new() };
        let forced = matches.into_iter().flat_map(|term| rank_translations(term, &spans));
        Ok(sentence.add_forced_translations(forced, mode)?)
    }
}

/// Returns the translations of `term`, the likeliest in its context first. Longer phrases must
/// contain that one; the others are selected only if the language model outweighs their penalty.
fn rank_translations(term: TermMatch, spans: &[Span]) -> Vec<ForcedTranslation> {
    let TermMatch { span, translations } = term;
    let start = spans.partition_point(|other| (other.start, other.end) < (span.start, span.end));
    let table_spans = spans[start..].iter().take_while(|other| (other.start..other.end) == span);
    let candidates = table_spans.flat_map(|table_span| &table_span.candidates);
    let create_forced = |words: Vec<String>| {
        let pattern = format!(" {} ", words.join(" "));
        let probabilities = (candidates.clone())
            .filter(|candidate| format!(" {} ", candidate.target).contains(&pattern))
            .map(|candidate| candidate.in_context.unwrap_or(candidate.context_free));
        let probability = probabilities.sum::<f32>().max(MIN_PROBABILITY);
        ForcedTranslation { source: span.clone(), words, probability }
    };
    let mut forced = Vec::from_iter(translations.into_iter().map(create_forced));
    forced.sort_by(|first, second| second.probability.total_cmp(&first.probability));
    let max_probability = forced[0].probability;
    for translation in &mut forced {
        // The ratio stands for both of the table's direct scores.
        let ratio = translation.probability / max_probability;
        translation.probability = TERM_PROBABILITY * ratio * ratio;
    }
    forced
}
