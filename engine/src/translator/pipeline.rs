//! The steps of translating: preprocess, look up and score, search, restore.

use std::collections::BTreeMap;
use std::sync::Arc;

use polyseme_decoder::{
    Decoder, NBest, PreparedSentence, SearchRequest, SearchResult, Translation,
};
use polyseme_text::is_lexical_token;
use rayon::prelude::*;

use super::explanation::{Explanation, explain_response};
use super::mbr::{MbrSettings, select_mbr_hypothesis};
use super::request::{Request, TranslateOptions};
use super::response::{Hypothesis, Response};
use super::spans::describe_spans;
use super::updating::{MemoryUse, SharedDecoder};
use crate::confidence::{Confidence, ConfidenceModel, PhraseInputs, collect_inputs};
use crate::error::Result;
use crate::glossary::Glossary;
use crate::memory::MemoryMatch;
use crate::preprocessing::{EncodedSentence, Markup, MarkupMode, Preprocessor, SourceSurface};
use crate::updates::UpdateStore;

/// One system of a model. Threads can share it.
pub struct Translator {
    pub(super) primary: SharedDecoder,
    /// The primary decoder with the memory's features added, unless it has them itself. It translates
    /// whenever the memory is not empty, so a model without one pays nothing.
    pub(super) adaptive: Option<SharedDecoder>,
    pub(super) store: Option<Arc<UpdateStore>>,
    pub(super) confidence_model: ConfidenceModel,
    preprocessor: Arc<Preprocessor>,
    settings: TranslatorSettings,
    glossary: Option<Arc<Glossary>>,
}

/// The search settings that apply outside the decoder.
#[derive(Clone, Copy)]
pub(crate) struct TranslatorSettings {
    pub monotone_at_punctuation: bool,
    pub mbr: Option<MbrSettings>,
}

/// A sentence that is preprocessed, looked up and scored in context. It does not depend on the
/// weights, so it serves every translator derived by [`Translator::with_weights`].
pub struct PreparedSource {
    pub sentence: PreparedSentence,
    surface: SourceSurface,
    pub(super) memory_match: Option<MemoryMatch>,
    /// The memory's translation, if it has the sentence.
    pub(super) exact_match: Option<Hypothesis>,
}

impl Translator {
    pub(crate) fn new(
        decoder: Decoder,
        preprocessor: Arc<Preprocessor>,
        settings: TranslatorSettings,
    ) -> Self {
        let (primary, confidence_model) = (decoder.into(), ConfidenceModel::default());
        Self {
            primary,
            adaptive: None,
            store: None,
            confidence_model,
            preprocessor,
            settings,
            glossary: None,
        }
    }

    pub fn decoder(&self) -> &Decoder {
        &self.primary.decoder
    }

    fn select_decoder(&self, sentence: &PreparedSentence) -> &SharedDecoder {
        self.adaptive.as_ref().filter(|_| sentence.is_adapted()).unwrap_or(&self.primary)
    }

    pub fn preprocessor(&self) -> &Preprocessor {
        &self.preprocessor
    }

    /// The weights by feature name.
    pub fn named_weights(&self) -> BTreeMap<String, Vec<f32>> {
        self.primary.features.split_by_name(self.decoder().weights())
    }

    /// The same system with other weights.
    pub fn with_weights(&self, weights: Vec<f32>) -> Result<Self> {
        let decoder =
            Decoder::new(self.decoder().models().clone(), weights, self.decoder().settings())?;
        let translator = Self::new(decoder, self.preprocessor.clone(), self.settings);
        Self {
            glossary: self.glossary.clone(),
            confidence_model: self.confidence_model,
            ..translator
        }
        .with_store(self.store.clone(), &BTreeMap::new())
    }

    /// Enforces the terms of `glossary`, which must be built with this model's preprocessor.
    #[must_use]
    pub fn with_glossary(self, glossary: impl Into<Arc<Glossary>>) -> Self {
        Self { glossary: Some(glossary.into()), ..self }
    }

    /// Like [`find_in_memory`](Self::find_in_memory), unless that translation violates the glossary.
    pub(crate) fn find_usable_translation(&self, line: &str) -> Result<Option<String>> {
        let translation = self.find_in_memory(line);
        let needs_check = translation.is_some() && self.glossary.is_some();
        let is_usable = !needs_check || self.prepare(&Request::new(line))?.exact_match.is_some();
        Ok(translation.filter(|_| is_usable))
    }

    /// Translates one line of text: [`translate_with`](Self::translate_with) for applications that
    /// only report errors. The error downcasts to [`Error`](crate::Error).
    pub fn translate(&self, line: &str) -> anyhow::Result<String> {
        Ok(self.translate_with(&Request::new(line))?.best.text)
    }

    pub fn translate_with(&self, request: &Request) -> Result<Response> {
        self.search(&self.prepare(request)?, &request.options)
    }

    /// Translates on all threads. A failed request does not affect the others.
    pub fn translate_batch(&self, requests: &[Request]) -> Vec<Result<Response>> {
        requests.par_iter().with_max_len(1).map(|request| self.translate_with(request)).collect()
    }

    /// Translates, and returns the reasons for the result.
    pub fn explain(&self, request: &Request) -> Result<Explanation> {
        let source = self.prepare(request)?;
        let response =
            self.search(&source, &TranslateOptions { spans: true, ..request.options })?;
        explain_response(&self.select_decoder(&source.sentence).decoder, &source.sentence, response)
    }

    /// The first half of [`translate_with`](Self::translate_with). It calls each scorer once.
    pub fn prepare(&self, request: &Request) -> Result<PreparedSource> {
        let sentence = self.preprocessor.encode_sentence(&request.source, &request.markup)?;
        let (text, Markup { mode, brackets, .. }) = (&request.source.text, &request.markup);
        // The memory would copy markup into its translation as it does other tags.
        let has_markup = *mode != MarkupMode::PassThrough && text.contains(&brackets.0);
        self.prepare_sentence(
            sentence,
            if has_markup { MemoryUse::Phrases } else { MemoryUse::Segment(text) },
        )
    }

    /// Prepares a sentence of a tuning or test set, which the memory never answers.
    pub(crate) fn prepare_encoded(&self, sentence: EncodedSentence) -> Result<PreparedSource> {
        self.prepare_sentence(sentence, MemoryUse::HeldOut)
    }

    fn prepare_sentence(
        &self,
        sentence: EncodedSentence,
        memory_use: MemoryUse,
    ) -> Result<PreparedSource> {
        let EncodedSentence { mut input, surface } = sentence;
        if self.settings.monotone_at_punctuation {
            input.constraints.add_punctuation_walls(&input.sentence.words);
        }
        let mut sentence = self.decoder().prepare(input)?;
        if let Some(glossary) = &self.glossary {
            let words = surface.list_written_words(&sentence.input().sentence.words);
            glossary.enforce_terms(&mut sentence, &words, self.decoder().models())?;
        }
        let mut source =
            PreparedSource { sentence, surface, memory_match: None, exact_match: None };
        self.apply_memory(&mut source, memory_use)?;
        Ok(source)
    }

    /// The second half of [`translate_with`](Self::translate_with). It calls no scorer.
    pub fn search(&self, source: &PreparedSource, options: &TranslateOptions) -> Result<Response> {
        let PreparedSource { sentence, surface, memory_match, exact_match } = source;
        let SharedDecoder { decoder, features } = self.select_decoder(sentence);
        let TranslateOptions { beam, n_best, deadline, spans, graph, confidence } = *options;
        let request = SearchRequest { beam, n_best, graph, deadline };
        let result = match exact_match {
            Some(_) if n_best.is_none() && !graph => SearchResult::default(),
            _ => decoder.search(sentence, &request)?,
        };
        let restore_text = |derivation| Hypothesis {
            text: self.preprocessor.restore_text(&derivation, surface),
            derivation,
        };
        let mut hypotheses = Vec::from_iter(result.n_best.into_iter().map(restore_text));
        let best = match (exact_match, self.settings.mbr) {
            (Some(translation), _) => {
                hypotheses.retain(|hypothesis| hypothesis.text != translation.text);
                hypotheses.insert(0, translation.clone());
                hypotheses.truncate(n_best.map_or(0, |list| list.count));
                translation.clone()
            }
            (None, Some(mbr)) => restore_text(self.decode_mbr(sentence, request, mbr)?),
            (None, None) => restore_text(result.best),
        };
        let confidence = match exact_match {
            _ if !confidence => None,
            Some(_) => Some(Confidence { sentence: 1.0, phrases: vec![1.0] }),
            None => {
                let inputs = self.collect_confidence_inputs(source, &best.derivation, request)?;
                Some(self.confidence_model.estimate_confidence(&inputs))
            }
        };
        Ok(Response {
            source: sentence.input().sentence.words.clone(),
            unknown: list_unknown_words(sentence),
            best,
            n_best: hypotheses,
            spans: if spans { self.describe_spans(source)? } else { Vec::new() },
            graph: result.graph,
            memory_match: memory_match.clone(),
            confidence,
            features: features.clone(),
        })
    }

    pub(crate) fn collect_confidence_inputs(
        &self,
        source: &PreparedSource,
        translation: &Translation,
        request: SearchRequest,
    ) -> Result<Vec<PhraseInputs>> {
        let similarity = source.memory_match.as_ref().map_or(0.0, |nearest| nearest.similarity);
        let decoder = &self.select_decoder(&source.sentence).decoder;
        collect_inputs((decoder, request), &source.sentence, translation, similarity)
    }

    /// Every span's candidates, with their probabilities in and out of context.
    pub fn describe_spans(&self, source: &PreparedSource) -> Result<Vec<polyseme_eval::Span>> {
        describe_spans(&source.sentence, self.decoder().models())
    }

    fn decode_mbr(
        &self,
        sentence: &PreparedSentence,
        request: SearchRequest,
        mbr: MbrSettings,
    ) -> Result<Translation> {
        let n_best = Some(NBest { count: mbr.size, distinct: true });
        let request = SearchRequest { n_best, graph: false, ..request };
        let mut n_best = self.select_decoder(sentence).decoder.search(sentence, &request)?.n_best;
        Ok(n_best.swap_remove(select_mbr_hypothesis(&n_best, mbr.scale)?))
    }
}

fn list_unknown_words(sentence: &PreparedSentence) -> Vec<String> {
    let mut words = sentence.list_oov_words();
    words.retain(|word| is_lexical_token(word));
    words
}
