//! Adds a sentence, whole or masked, and the queries of its spans to the network's batch.

use std::ops::Range;

use polyseme_decoder::Span;
use polyseme_nn::Batch;
use polyseme_text::Sentence;
use polyseme_util::log_softmax;
use polyseme_wsd::expand_span;

use super::example_encoder::{ExampleEncoder, create_span_query};

/// An isolated span is encoded with at most this many masked words on each side.
const MASKED_MARGIN: usize = 2;

pub struct SentenceBatch<'a> {
    pub encoder: &'a ExampleEncoder,
    pub sentence: &'a Sentence,
    pub batch: Batch,
}

impl<'a> SentenceBatch<'a> {
    pub fn new(encoder: &'a ExampleEncoder, sentence: &'a Sentence) -> Self {
        Self { encoder, sentence, batch: Batch::default() }
    }

    /// Adds the words in `window` as a sentence. A masked position gets no input features.
    pub fn add_window(&mut self, window: Range<usize>, is_masked: impl Fn(usize) -> bool) {
        let (vocabulary, sentence) = (&self.encoder.vocabulary, self.sentence);
        self.batch.add_sentence(window.map(|position| {
            let (word, annotation) =
                (&sentence.words[position], sentence.annotations.get(position));
            (!is_masked(position))
                .then(|| vocabulary.encode_word(word, annotation))
                .into_iter()
                .flatten()
        }));
    }

    /// Adds `span` between masked words as a sentence, and returns its position there.
    pub fn add_isolated_span(&mut self, span: &Range<usize>) -> usize {
        let window = expand_span(span, MASKED_MARGIN, self.sentence.words.len());
        let offset = span.start - window.start;
        self.add_window(window, |position| !span.contains(&position));
        offset
    }

    /// Adds the span's query and returns its output indices. `input_offset` is the span's position
    /// in the batch's last sentence, or `None` for a context-free prediction.
    pub fn add_span(&mut self, span: &Span, input_offset: Option<usize>) -> Range<usize> {
        let length = span.range.len();
        self.batch.add_query(input_offset.map(|offset| create_span_query(offset..offset + length)));
        self.encoder.add_phrase_group(&mut self.batch, length, span.candidates, &[])
    }
}

/// Factorizes a span's outputs. Returns log p(unit), that one of the candidates is correct, and
/// sets `conditionals` to each log p(candidate | unit).
pub fn factorize_span_outputs(outputs: &[f32], conditionals: &mut Vec<f32>) -> f32 {
    conditionals.clear();
    conditionals.extend(&outputs[..outputs.len().saturating_sub(1)]);
    log_softmax(conditionals);
    conditionals.first().map_or(0.0, |conditional| outputs[0] - conditional)
}
