//! What a translator returns.

use std::collections::BTreeMap;
use std::sync::Arc;

use polyseme_decoder::{FeatureLayout, GraphArc, Translation};
use polyseme_eval::{Output, Segment, Span};
use serde::{Serialize, Serializer};

use crate::confidence::Confidence;
use crate::memory::MemoryMatch;

/// Serializes as one record of the JSON output format, which omits `graph`.
#[derive(Clone, Debug)]
pub struct Response {
    /// The source words after preprocessing.
    pub source: Vec<String>,
    /// Those that no phrase table translates by themselves, except numbers, codes and punctuation.
    pub unknown: Vec<String>,
    /// The translation. It does not depend on which other outputs were requested.
    pub best: Hypothesis,
    pub n_best: Vec<Hypothesis>,
    pub spans: Vec<Span>,
    pub graph: Vec<GraphArc>,
    /// The most similar pair of the translation memory, if at least half of the words agree.
    pub memory_match: Option<MemoryMatch>,
    /// Present if requested.
    pub confidence: Option<Confidence>,
    /// The names and offsets of each derivation's feature values.
    pub features: Arc<FeatureLayout>,
}

#[derive(Clone, Debug)]
pub struct Hypothesis {
    /// The final text.
    pub text: String,
    /// The phrases, feature values and model score.
    pub derivation: Translation,
}

#[derive(Serialize)]
struct JsonRecord {
    #[serde(flatten)]
    output: Output,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    unknown: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    memory: Option<MemoryMatch>,
    #[serde(skip_serializing_if = "Option::is_none")]
    confidence: Option<f32>,
    score: f32,
    features: BTreeMap<String, Vec<f32>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    n_best: Vec<JsonRecord>,
}

impl Response {
    /// Makes each translation one line. Only one from the translation memory can have several.
    pub fn remove_line_breaks(&mut self) {
        for hypothesis in self.n_best.iter_mut().take(1).chain([&mut self.best]) {
            if hypothesis.text.contains('\n') {
                hypothesis.text = Vec::from_iter(hypothesis.text.lines()).join(" ");
            }
        }
    }

    /// The best translation with its segmentation and spans, as reports take it.
    pub fn to_output(&self) -> Output {
        let segments =
            self.best.derivation.phrases.iter().enumerate().map(|(index, phrase)| Segment {
                start: phrase.source.start,
                end: phrase.source.end,
                target: phrase.words.join(" "),
                confidence: self.confidence.as_ref().map(|confidence| confidence.phrases[index]),
            });
        Output {
            translation: self.best.text.clone(),
            source: self.source.clone(),
            segments: segments.collect(),
            spans: self.spans.clone(),
        }
    }
}

impl Serialize for Response {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let build_record =
            |Hypothesis { derivation, .. }: &Hypothesis, output, n_best| JsonRecord {
                output,
                unknown: Vec::new(),
                memory: None,
                confidence: None,
                score: derivation.score,
                features: self.features.split_by_name(&derivation.features),
                n_best,
            };
        let n_best = (self.n_best.iter())
            .map(|hypothesis| build_record(hypothesis, hypothesis.text.clone().into(), Vec::new()));
        let record = build_record(&self.best, self.to_output(), n_best.collect());
        JsonRecord {
            unknown: self.unknown.clone(),
            memory: self.memory_match.clone(),
            confidence: self.confidence.as_ref().map(|confidence| confidence.sentence),
            ..record
        }
        .serialize(serializer)
    }
}
