//! The JSON messages.

use polyseme_decoder::{SenseFeature, SenseScores, Sentence, Span};
use serde::{Deserialize, Serialize};

use super::error::ProcessError;

const HANDSHAKE_EXAMPLE: &str =
    r#"{"name": "mine", "features": [{"name": "Mine", "weight": 0.1}]}"#;

/// The first line that the process writes.
#[derive(Deserialize, PartialEq)]
#[serde(deny_unknown_fields)]
pub struct Handshake {
    pub name: String,
    pub features: Vec<DeclaredFeature>,
}

impl Handshake {
    pub fn to_features(&self) -> Vec<SenseFeature> {
        let features = self.features.iter();
        features.map(|feature| SenseFeature::per_candidate(&feature.name, feature.weight)).collect()
    }
}

#[derive(Deserialize, PartialEq)]
#[serde(deny_unknown_fields)]
pub struct DeclaredFeature {
    pub name: String,
    pub weight: f32,
}

#[derive(Serialize)]
struct Request<'a> {
    words: &'a [String],
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tags: Vec<Option<&'a str>>,
    #[serde(rename = "earlier")]
    previous_sentences: Vec<&'a [String]>,
    spans: Vec<RequestSpan<'a>>,
}

#[derive(Serialize)]
struct RequestSpan<'a> {
    start: usize,
    end: usize,
    candidates: Vec<RequestCandidate<'a>>,
}

#[derive(Serialize)]
struct RequestCandidate<'a> {
    words: Vec<&'a str>,
    scores: &'a [f32],
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Response {
    /// Indexed by span, candidate and feature.
    scores: Vec<Vec<Vec<f32>>>,
}

pub fn parse_handshake(line: &str) -> Result<Handshake, ProcessError> {
    let handshake: Handshake = serde_json::from_str(line).map_err(|error| {
        ProcessError::Protocol(format!(
            "the first line must be like {HANDSHAKE_EXAMPLE}, not `{line:.80}`: {error}"
        ))
    })?;
    let is_allowed = |character: char| character.is_alphanumeric() || "-_".contains(character);
    let invalid_name = (handshake.features.iter().map(|feature| &feature.name))
        .chain([&handshake.name])
        .find(|name| name.is_empty() || !name.chars().all(is_allowed));
    match invalid_name {
        Some(name) => Err(ProcessError::Protocol(format!(
            "the name {name:?} must consist of letters, digits, - and _"
        ))),
        None => Ok(handshake),
    }
}

/// Returns one line, with its line feed.
pub fn encode_request(sentence: &Sentence, spans: &[Span]) -> Vec<u8> {
    let spans = spans.iter().map(|span| {
        let candidates = span.candidates.iter().map(|candidate| RequestCandidate {
            words: candidate.words().iter().map(|&word| span.table.target_word(word)).collect(),
            scores: candidate.scores(),
        });
        RequestSpan {
            start: span.range.start,
            end: span.range.end,
            candidates: candidates.collect(),
        }
    });
    let request = Request {
        words: &sentence.words,
        tags: sentence.annotations.iter().map(|annotation| annotation.tag.as_deref()).collect(),
        previous_sentences: sentence.previous_sentences.iter().map(|words| &words[..]).collect(),
        spans: spans.collect(),
    };
    let mut line = serde_json::to_vec(&request).expect("a request serializes");
    line.push(b'\n');
    line
}

/// Checks the response's shape against `spans` and copies its values into `scores`.
pub fn decode_response(
    line: &str,
    spans: &[Span],
    scores: &mut SenseScores,
) -> Result<(), ProcessError> {
    let response: Response = serde_json::from_str(line).map_err(|error| {
        ProcessError::Protocol(format!(
            r#"a response must be {{"scores": [[[NUMBER, ...], ...], ...]}}, with no NaN or Infinity: {error}"#
        ))
    })?;
    check_count(response.scores.len(), spans.len(), format_args!("spans"))?;
    for (span_index, (span, span_values)) in spans.iter().zip(response.scores).enumerate() {
        let items = format_args!("candidates for span {span_index}");
        check_count(span_values.len(), span.candidates.len(), items)?;
        for (index, values) in span_values.iter().enumerate() {
            let destination = scores.candidate_mut(span_index, index);
            check_count(values.len(), destination.len(), format_args!("scores for a candidate"))?;
            destination.copy_from_slice(values);
        }
    }
    Ok(())
}

fn check_count(
    actual: usize,
    expected: usize,
    items: std::fmt::Arguments,
) -> Result<(), ProcessError> {
    if actual == expected {
        return Ok(());
    }
    Err(ProcessError::Protocol(format!("the response has {actual} {items}, expected {expected}")))
}
