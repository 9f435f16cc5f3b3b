//! A system's output for one sentence: the translation, its segmentation and the candidates.

use std::path::Path;

use polyseme_storage::{Error, Result};
use polyseme_text::{Lines, trim_blank_lines};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::references::{References, check_line_lengths};

/// The number of candidates kept per span from each ranking: in context and context-free.
const TOP_CANDIDATE_COUNT: usize = 4;
/// Lines parsed per batch. A JSON line with spans reaches 100 kB, so files are streamed.
const BATCH_LINE_COUNT: usize = 128;

/// One record of a JSON lines file. Only `translation` is required.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Output {
    pub translation: String,
    /// The preprocessed source tokens.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub source: Vec<String>,
    /// The phrase pairs of the derivation, in target order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub segments: Vec<Segment>,
    /// Every source span that has candidates, whether or not the derivation uses it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub spans: Vec<Span>,
}

/// The source tokens `start..end` and their selected translation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Segment {
    pub start: usize,
    pub end: usize,
    pub target: String,
    /// From 0 to 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub confidence: Option<f32>,
}

/// The source tokens `start..end` and their candidate translations.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Span {
    pub start: usize,
    pub end: usize,
    pub candidates: Vec<Candidate>,
    /// The number of candidates removed by [`retain_top_candidates`](Self::retain_top_candidates).
    #[serde(skip)]
    pub dropped_count: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Candidate {
    pub target: String,
    /// The phrase table's probability of the target given the source phrase, scaled to sum to 1
    /// over the span.
    pub context_free: f32,
    /// The sense scorer's probability in this sentence.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub in_context: Option<f32>,
}

impl From<String> for Output {
    fn from(translation: String) -> Self {
        Self { translation, ..Self::default() }
    }
}

impl AsRef<str> for Output {
    fn as_ref(&self) -> &str {
        &self.translation
    }
}

impl Output {
    /// Reads one output per sentence of `references`.
    pub fn read_all(path: impl AsRef<Path>, references: &References) -> Result<Vec<Self>> {
        let mut reader = Lines::open(path)?;
        let mut outputs = Self::read(&mut reader)?;
        trim_blank_lines(&mut outputs, references.sentence_count(), Self::as_ref);
        references.check_length(reader.path(), outputs.len())?;
        check_line_lengths(reader.path(), &outputs)?;
        Ok(outputs)
    }

    /// Reads JSON lines if most non-blank lines of the first batch are objects with a `translation`
    /// key, and plain text otherwise. In both formats a blank line is an empty translation. Spans
    /// keep only their top candidates.
    pub fn read(reader: &mut Lines) -> Result<Vec<Self>> {
        let (mut outputs, mut is_json) = (Vec::new(), false);
        loop {
            let lines = reader.by_ref().take(BATCH_LINE_COUNT).collect::<Result<Vec<_>>>()?;
            if lines.is_empty() {
                break;
            }
            let is_record =
                |line: &&String| line.starts_with('{') && line.contains("\"translation\":");
            if outputs.is_empty() {
                let non_blank_count = lines.iter().filter(|line| !line.trim().is_empty()).count();
                is_json = 2 * lines.iter().filter(is_record).count() > non_blank_count;
            }
            if !is_json {
                outputs.extend(lines.into_iter().map(Self::from));
                continue;
            }
            for parsed in lines.par_iter().map(|line| Self::parse(line)).collect::<Vec<_>>() {
                let line_number = outputs.len() + 1;
                outputs.push(
                    parsed.map_err(|message| Error::line(reader.path(), line_number, message))?,
                );
            }
        }
        Ok(outputs)
    }

    fn parse(line: &str) -> Result<Self, String> {
        if line.trim().is_empty() {
            return Ok(Self::default());
        }
        let mut output: Self = serde_json::from_str(line)
            .map_err(|error| format!("invalid JSON translation record ({error})"))?;
        let segments = output.segments.iter().map(|segment| (segment.start, segment.end));
        let mut ranges = segments.chain(output.spans.iter().map(|span| (span.start, span.end)));
        let invalid_range = ranges.find(|&(start, end)| start >= end || end > output.source.len());
        if let Some((start, end)) = invalid_range {
            return Err(format!("{start}..{end} is not a range of `source` words"));
        }
        for span in &mut output.spans {
            span.retain_top_candidates(span.find_selected_target(&output.segments).as_slice());
        }
        Ok(output)
    }
}

impl Span {
    /// The target phrase of the segment that covers exactly this span, if any.
    pub fn find_selected_target<'a>(&self, segments: &'a [Segment]) -> Option<&'a str> {
        let matching =
            segments.iter().find(|segment| (segment.start, segment.end) == (self.start, self.end));
        matching.map(|segment| segment.target.as_str())
    }

    /// The top candidates in context and context-free, and those in `selected_targets`, in
    /// descending order of probability.
    pub fn select_top_candidates(&self, selected_targets: &[&str]) -> Vec<&Candidate> {
        let mut ranked: Vec<_> = self.candidates.iter().collect();
        ranked.sort_by(|left, right| right.context_free.total_cmp(&left.context_free));
        let mut ranked: Vec<_> = ranked.into_iter().enumerate().collect();
        let probability =
            |candidate: &Candidate| candidate.in_context.unwrap_or(candidate.context_free);
        ranked.sort_by(|left, right| probability(right.1).total_cmp(&probability(left.1)));
        let top =
            ranked.into_iter().enumerate().filter(|(rank, (context_free_rank, candidate))| {
                *rank.min(context_free_rank) < TOP_CANDIDATE_COUNT
                    || selected_targets.contains(&&*candidate.target)
            });
        top.map(|(_, (_, candidate))| candidate).collect()
    }

    /// Keeps only the result of [`select_top_candidates`](Self::select_top_candidates), to save
    /// memory.
    pub fn retain_top_candidates(&mut self, selected_targets: &[&str]) {
        let retained: Vec<_> =
            self.select_top_candidates(selected_targets).into_iter().cloned().collect();
        self.dropped_count += self.candidates.len() - retained.len();
        self.candidates = retained;
    }
}
