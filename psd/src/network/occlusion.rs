//! Explains a candidate's score: a context word's effect is the decrease in the candidate's log
//! probability when that word is masked.

use std::ops::Range;

use polyseme_decoder::{Evidence, Span};
use polyseme_text::Sentence;
use polyseme_wsd::expand_span;

use super::inputs::{SentenceBatch, factorize_span_outputs};
use super::model::NetworkModel;
use crate::evidence::sort_evidence;

/// The number of words that are considered on each side of the span.
const EXPLANATION_MARGIN: usize = 20;

pub fn explain_by_occlusion(
    model: &NetworkModel,
    sentence: &Sentence,
    span: &Span,
    candidate_index: usize,
) -> Vec<Evidence> {
    let window = expand_span(&span.range, EXPLANATION_MARGIN, sentence.words.len());
    let mut inputs = SentenceBatch::new(&model.encoder, sentence);
    let mut add_variant = |masked_position: Option<usize>| {
        inputs.add_window(window.clone(), |position| Some(position) == masked_position);
        inputs.add_span(span, Some(span.range.start - window.start))
    };
    let unmasked_indices = add_variant(None);
    let masked_variants: Vec<_> = (window.clone())
        .filter(|position| !span.range.contains(position))
        .map(|position| (position, add_variant(Some(position))))
        .collect();

    let outputs = model.network.predict_log_probabilities(&inputs.batch);
    let mut conditionals = Vec::new();
    let mut get_log_probability = |output_indices: Range<usize>| {
        factorize_span_outputs(&outputs[output_indices], &mut conditionals);
        conditionals[candidate_index]
    };
    let unmasked_log_probability = get_log_probability(unmasked_indices);
    let create_evidence = |(position, output_indices): (usize, _)| {
        let (distance, side) = match span.range.start.checked_sub(position) {
            Some(distance) => (distance, "left"),
            None => (position + 1 - span.range.end, "right"),
        };
        Evidence {
            description: format!("{} ({distance} to the {side})", sentence.words[position]),
            effect: unmasked_log_probability - get_log_probability(output_indices),
        }
    };
    let mut evidence: Vec<_> = masked_variants.into_iter().map(create_evidence).collect();
    evidence.retain(|evidence| evidence.effect != 0.0);
    sort_evidence(&mut evidence);
    evidence
}
