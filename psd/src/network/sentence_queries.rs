//! The network's queries for all translation options of one sentence, and the feature values that
//! follow from its outputs.

use std::ops::Range;

use polyseme_decoder::{MAX_SCORED_JUMP, ProposedOption, ScorerError, SenseScores, Span};
use polyseme_wsd::expand_span;

use super::inputs::{SentenceBatch, factorize_span_outputs};
use super::proposals::ProposedShortlist;
use super::reordering::MAX_DISTANCE;
use super::word_predictions::{ScoringBuffers, WordPredictionIndex, WordScores};
use super::word_tasks::OTHER_LABEL;
use crate::targets::Targets;

/// The log probability of a jump beyond [`MAX_DISTANCE`].
const LONG_JUMP_LOG_PROBABILITY: f32 = -7.0;

/// What the scorer reads of a sentence.
#[derive(Clone, Copy)]
pub struct SentenceOptions<'a> {
    /// In the phrase table's ids.
    pub word_ids: &'a [Option<u32>],
    pub spans: &'a [Span<'a>],
    /// One list per option source.
    pub proposals: &'a [Vec<ProposedOption>],
}

/// Locates a sentence's predictions in the network's outputs.
pub struct SentenceQueries<'a> {
    options: SentenceOptions<'a>,
    /// The first provides the reordering scores, and the word scores of non-target spans.
    predictions: Vec<WordPredictionIndex<'a>>,
    /// Per span, its output indices and its index in `predictions`.
    span_queries: Vec<(Range<usize>, usize)>,
    /// Per position, for an OOV word.
    shortlists: Vec<Option<ProposedShortlist>>,
}

impl<'a> SentenceQueries<'a> {
    /// With `is_masked`, each span is encoded without the words around it.
    pub fn add_to_batch(
        inputs: &mut SentenceBatch<'a>,
        options: SentenceOptions<'a>,
        targets: Targets,
        is_masked: bool,
    ) -> Result<Self, ScorerError> {
        let (encoder, word_ids) = (inputs.encoder, options.word_ids);
        let add_words = |inputs: &mut SentenceBatch, range: Range<usize>, offset| {
            WordPredictionIndex::add_to_batch(
                encoder,
                &mut inputs.batch,
                range.start,
                &word_ids[range],
                offset,
            )
        };
        let mut predictions = Vec::new();
        if is_masked || targets != Targets::AllPhrases {
            predictions.push(add_words(inputs, 0..word_ids.len(), None));
        }
        if !is_masked {
            inputs.add_window(0..word_ids.len(), |_| false);
            predictions.push(add_words(inputs, 0..word_ids.len(), Some(0)));
        }
        let mut span_queries = Vec::with_capacity(options.spans.len());
        for span in options.spans {
            let mut offset = targets.includes(inputs.sentence, span)?.then_some(span.range.start);
            if offset.is_some() && is_masked {
                offset = Some(inputs.add_isolated_span(&span.range));
                predictions.push(add_words(inputs, span.range.clone(), offset));
            }
            let prediction_index = offset.map_or(0, |_| predictions.len() - 1);
            span_queries.push((inputs.add_span(span, offset), prediction_index));
        }
        let shortlists = add_shortlists(inputs, options, is_masked);
        Ok(Self { options, predictions, span_queries, shortlists })
    }

    pub fn write_scores(&self, outputs: &[f32], scores: &mut SenseScores) {
        self.write_candidate_scores(outputs, scores);
        self.write_proposal_scores(outputs, scores);
        self.write_reordering_scores(outputs, scores);
    }

    fn write_candidate_scores(&self, outputs: &[f32], scores: &mut SenseScores) {
        let (mut conditionals, mut buffers) = (Vec::new(), ScoringBuffers::default());
        for (span_index, (output_indices, prediction_index)) in self.span_queries.iter().enumerate()
        {
            let (span, predictions) =
                (&self.options.spans[span_index], &self.predictions[*prediction_index]);
            let unit = factorize_span_outputs(&outputs[output_indices.clone()], &mut conditionals);
            for (index, candidate) in span.candidates.iter().enumerate() {
                let WordScores { translation, fertility, insertion, inversion } = predictions
                    .score_candidate(
                        outputs,
                        &span.range,
                        candidate.words(),
                        candidate.alignment(),
                        &mut buffers,
                    );
                let values =
                    [conditionals[index], unit, translation, fertility, insertion, inversion];
                scores.candidate_mut(span_index, index).copy_from_slice(&values);
            }
        }
    }

    fn write_proposal_scores(&self, outputs: &[f32], scores: &mut SenseScores) {
        let SentenceOptions { spans, proposals, .. } = self.options;
        let Some(table) = spans.first().map(|span| span.table) else { return };
        let (mut conditionals, mut buffers) = (Vec::new(), ScoringBuffers::default());
        for (source_index, options) in proposals.iter().enumerate() {
            for (option_index, option) in options.iter().enumerate() {
                let get_id = |word: &String| table.target_id(word).unwrap_or(OTHER_LABEL);
                let words = Vec::from_iter(option.words.iter().map(get_id));
                let (range, links) = (&option.source, option.alignment.iter().copied());
                let span_index = Span::find_index(spans, range);
                let predictions =
                    &self.predictions[span_index.map_or(0, |index| self.span_queries[index].1)];
                let WordScores { mut translation, fertility, insertion, inversion } =
                    predictions.score_candidate(outputs, range, &words, links, &mut buffers);
                if let Some(shortlist) =
                    self.shortlists[range.start].as_ref().filter(|_| range.len() == 1)
                {
                    translation = shortlist.score_words(outputs, &words);
                }
                let (phrase, unit) = span_index.map_or((0.0, 0.0), |span_index| {
                    let outputs = &outputs[self.span_queries[span_index].0.clone()];
                    let unit = factorize_span_outputs(outputs, &mut conditionals);
                    let mut candidates = spans[span_index].candidates.iter();
                    match candidates.position(|candidate| candidate.words() == words) {
                        Some(index) => (conditionals[index], unit),
                        None => (0.0, outputs.last().copied().unwrap_or(0.0)),
                    }
                });
                let values = [phrase, unit, translation, fertility, insertion, inversion];
                scores.proposal_mut(source_index, option_index).copy_from_slice(&values);
            }
        }
    }

    fn write_reordering_scores(&self, outputs: &[f32], scores: &mut SenseScores) {
        let (predictions, sentence_length) = (&self.predictions[0], self.options.word_ids.len());
        for from in 0..=sentence_length {
            for to in expand_span(&(from..from + 1), MAX_SCORED_JUMP, sentence_length) {
                scores.jump_mut(from, to)[0] = LONG_JUMP_LOG_PROBABILITY;
            }
        }
        for &(jump, output_index) in &predictions.jump_indices {
            scores.jump_mut(jump.from, jump.to)[0] = outputs[output_index];
        }
        for right in 0..sentence_length {
            for left in right.saturating_sub(MAX_DISTANCE)..right {
                scores.inversion_mut(left, right)[0] =
                    predictions.get_inversion_log_odds(outputs, left, right);
            }
        }
    }
}

/// Adds a query for each OOV word that has proposed translations.
fn add_shortlists(
    inputs: &mut SentenceBatch,
    options: SentenceOptions,
    is_masked: bool,
) -> Vec<Option<ProposedShortlist>> {
    let mut word_options = vec![Vec::new(); options.word_ids.len()];
    for option in options.proposals.iter().flatten() {
        if option.source.len() == 1 && options.word_ids[option.source.start].is_none() {
            word_options[option.source.start].push(option);
        }
    }
    let add_shortlist = |(position, word_options): (usize, Vec<_>)| {
        let table = options.spans.first().filter(|_| !word_options.is_empty())?.table;
        let offset =
            if is_masked { inputs.add_isolated_span(&(position..position + 1)) } else { position };
        ProposedShortlist::add_to_batch(
            inputs.encoder,
            &mut inputs.batch,
            table,
            offset,
            word_options.into_iter(),
        )
    };
    word_options.into_iter().enumerate().map(add_shortlist).collect()
}
