//! A sentence's sense scores in Moses' formats: as a phrase table, or as XML markup.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt::Write;

use polyseme_decoder::{PreparedSentence, Span};
use polyseme_engine::translator::Request;
use polyseme_engine::{Model, Result, Translator};
use polyseme_phrase_table::{Escaping, SixDigits};
use polyseme_text::split_words;

use crate::escaping::select_escaping;

/// Escapes words to match the files that [`export`](crate::export) writes.
#[derive(Clone, Copy)]
pub struct SenseExporter {
    escaping: Escaping,
}

pub struct DynamicTable {
    pub text: String,
    /// Whether a repeated phrase was listed only with the sense scores of its first occurrence.
    pub omits_repeats: bool,
}

impl SenseExporter {
    pub fn new(model: &Model) -> Self {
        Self { escaping: select_escaping(model) }
    }

    /// The sentence's phrase table, with the sense scores after the table's own. `with_positions`
    /// writes source words as `word@position`.
    pub fn format_table(
        &self,
        translator: &Translator,
        request: &Request,
        with_positions: bool,
    ) -> Result<DynamicTable> {
        let sentence = translator.prepare(request)?.sentence;
        let format_word = |position: usize| {
            let word = self.escaping.apply(&sentence.input().sentence.words[position]);
            if with_positions { format!("{word}@{position}") } else { word.into() }
        };
        Ok(sentence.with_spans(translator.decoder().models(), |spans| {
            let (mut text, mut listed) = (String::new(), HashSet::new());
            for (span_index, span) in spans.iter().enumerate() {
                let source = Vec::from_iter(span.range.clone().map(format_word)).join(" ");
                if listed.insert((source.clone(), std::ptr::from_ref(span.table))) {
                    self.write_rows(&mut text, &source, span, span_index, &sentence);
                }
            }
            let omits_repeats = listed.len() < spans.len() && !sentence.sense_scores().is_empty();
            DynamicTable { text, omits_repeats }
        })?)
    }

    fn write_rows(
        &self,
        text: &mut String,
        source: &str,
        span: &Span,
        span_index: usize,
        sentence: &PreparedSentence,
    ) {
        for (index, candidate) in span.candidates.iter().enumerate() {
            text.extend([source, " |||"]);
            for &word in candidate.words() {
                text.extend([" ", &self.escaping.apply(span.table.target_word(word))]);
            }
            text.push_str(" |||");
            let sense_scores = sentence.sense_scores().iter();
            let sense_values = sense_scores.flat_map(|scores| scores.candidate(span_index, index));
            for &score in candidate.scores().iter().chain(sense_values) {
                _ = write!(text, " {}", SixDigits(f64::from(score).exp()));
            }
            text.push_str(" |||");
            for link in candidate.alignment() {
                _ = write!(text, " {}-{}", link.source, link.target);
            }
            text.push('\n');
        }
    }

    /// The tokenized sentence, with up to `max_candidates` translations of each ambiguous word in
    /// Pharaoh's markup.
    pub fn format_markup(
        &self,
        translator: &Translator,
        request: &Request,
        max_candidates: usize,
    ) -> Result<String> {
        let source = translator.prepare(request)?;
        // An angle bracket in a word must not read as a tag.
        let escape_word = |word| match self.escaping.apply(word) {
            word if word.contains(['<', '>']) => {
                word.replace('<', "&lt;").replace('>', "&gt;").into()
            }
            word => word,
        };
        let words = source.sentence.input().sentence.words.iter();
        let mut words: Vec<Cow<str>> = words.map(|word| escape_word(word)).collect();
        let mut spans = translator.describe_spans(&source)?;
        spans.retain(|span| span.end == span.start + 1 && span.candidates.len() > 1);
        spans.dedup_by_key(|span| span.start);
        for span in &spans {
            if let Some(attributes) = self.format_attributes(span, max_candidates) {
                words[span.start] = format!("<n {attributes}>{}</n>", words[span.start]).into();
            }
        }
        Ok(words.join(" "))
    }

    /// Skips candidates with quotes or angle brackets, which attributes cannot hold.
    fn format_attributes(
        &self,
        span: &polyseme_eval::Span,
        max_candidates: usize,
    ) -> Option<String> {
        let escape_target = |target| {
            Vec::from_iter(split_words(target).map(|word| self.escaping.apply(word))).join(" ")
        };
        let mut candidates: Vec<_> = (span.candidates.iter())
            .filter_map(|candidate| Some((escape_target(&candidate.target), candidate.in_context?)))
            .filter(|(text, _)| !text.is_empty() && !text.contains(['"', '<', '>']))
            .collect();
        candidates.sort_by(|left, right| right.1.total_cmp(&left.1));
        let (texts, probabilities): (Vec<_>, Vec<_>) =
            (candidates.into_iter().take(max_candidates))
                .map(|(text, probability)| (text, SixDigits(probability.into()).to_string()))
                .unzip();
        (!texts.is_empty()).then(|| {
            format!("english=\"{}\" prob=\"{}\"", texts.join("||"), probabilities.join("||"))
        })
    }
}
