//! Describes a sentence's spans and candidates for JSON output and reports.

use polyseme_decoder::{Models, PreparedSentence, SenseFeatureKind, SenseScores, Span};
use polyseme_eval::Candidate;
use polyseme_util::log_softmax;

use crate::error::Result;

/// In-context probabilities come from the first scorer that scores candidates.
pub fn describe_spans(
    sentence: &PreparedSentence,
    models: &Models,
) -> Result<Vec<polyseme_eval::Span>> {
    let scorer_index = models.extensions.scorers.iter().position(|scorer| {
        scorer.features().iter().any(|feature| feature.kind == SenseFeatureKind::Candidate)
    });
    let scores = scorer_index.map(|index| &sentence.sense_scores()[index]);
    Ok(sentence.with_spans(models, |spans| {
        spans.iter().enumerate().map(|(index, span)| describe_span(span, index, scores)).collect()
    })?)
}

fn describe_span(
    span: &Span,
    span_index: usize,
    scores: Option<&SenseScores>,
) -> polyseme_eval::Span {
    let context_free = span.candidates.compute_context_free_probabilities();
    // A plug-in's scores need not be normalized.
    let log_probabilities = scores.map(|scores| {
        let indices = 0..span.candidates.len();
        let mut values =
            Vec::from_iter(indices.map(|index| scores.candidate(span_index, index)[0]));
        log_softmax(&mut values);
        values
    });
    let candidates = span.candidates.iter().enumerate().map(|(index, candidate)| {
        let words = candidate.words().iter().map(|&word| span.table.target_word(word));
        Candidate {
            target: Vec::from_iter(words).join(" "),
            context_free: context_free[index],
            in_context: log_probabilities.as_ref().map(|values| values[index].exp()),
        }
    });
    let (start, end) = (span.range.start, span.range.end);
    polyseme_eval::Span { start, end, candidates: candidates.collect(), dropped_count: 0 }
}
