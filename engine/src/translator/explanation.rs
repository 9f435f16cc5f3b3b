//! The reasons for a translation: context evidence per phrase, and the terms of the model score.

use polyseme_decoder::{Decoder, Evidence, Origin, PreparedSentence, Span, Translation};

use super::response::Response;
use crate::error::Result;

pub struct Explanation {
    /// Includes the spans.
    pub response: Response,
    /// For each phrase of the translation, the scorers' evidence, strongest first.
    pub evidence: Vec<Vec<Evidence>>,
    /// For each phrase of the translation, where it came from if an option source or the memory proposed it.
    pub proposal_origins: Vec<Option<String>>,
    pub terms: Vec<FeatureTerm>,
}

/// One summand of the model score.
pub struct FeatureTerm {
    /// The feature's name, followed by a number from 1 if it has several values.
    pub name: String,
    pub value: f32,
    pub weight: f32,
}

pub fn explain_response(
    decoder: &Decoder,
    sentence: &PreparedSentence,
    response: Response,
) -> Result<Explanation> {
    let derivation = &response.best.derivation;
    let evidence = sentence.with_spans(decoder.models(), |spans| {
        let origins = derivation.phrases.iter().map(|phrase| &phrase.origin);
        origins
            .map(|origin| collect_evidence(decoder, sentence, spans, origin))
            .collect::<Result<_>>()
    })??;
    let origins = derivation.phrases.iter().map(|phrase| &phrase.origin);
    let proposal_origins =
        origins.map(|origin| explain_proposal(decoder, sentence, origin)).collect();
    Ok(Explanation { evidence, proposal_origins, terms: list_terms(decoder, derivation), response })
}

fn explain_proposal(
    decoder: &Decoder,
    sentence: &PreparedSentence,
    origin: &Origin,
) -> Option<String> {
    if matches!(origin, Origin::Adapted { .. }) {
        return Some("from the translation memory".into());
    }
    let &Origin::OptionSource { source_index, option_index } = origin else { return None };
    let option = &sentence.proposed_options()[source_index][option_index];
    decoder.models().extensions.option_sources[source_index]
        .explain(&sentence.input().sentence, option)
}

fn collect_evidence(
    decoder: &Decoder,
    sentence: &PreparedSentence,
    spans: &[Span],
    origin: &Origin,
) -> Result<Vec<Evidence>> {
    let &Origin::Table { span, candidate } = origin else { return Ok(Vec::new()) };
    let mut evidence = Vec::new();
    for scorer in &decoder.models().extensions.scorers {
        let result = scorer.explain(&sentence.input().sentence, &spans[span], candidate);
        evidence.extend(result.map_err(polyseme_decoder::Error::Scorer)?);
    }
    evidence.sort_by(|left, right| right.effect.abs().total_cmp(&left.effect.abs()));
    Ok(evidence)
}

fn list_terms(decoder: &Decoder, derivation: &Translation) -> Vec<FeatureTerm> {
    let mut terms = Vec::new();
    for feature in decoder.features().iter() {
        for (number, offset) in (1..).zip(feature.range.clone()) {
            let name = match feature.range.len() {
                1 => feature.name.clone(),
                _ => format!("{} {number}", feature.name),
            };
            let (value, weight) = (derivation.features[offset], decoder.weights()[offset]);
            terms.push(FeatureTerm { name, value, weight });
        }
    }
    terms
}
