//! A translator's use of its model's updates and translation memory.

use std::ops::Range;
use std::sync::Arc;

use polyseme_decoder::{Decoder, FeatureLayout, Input, Origin, Phrase, Translation};
use polyseme_text::Pairs;

use super::pipeline::{PreparedSource, Translator};
use super::response::Hypothesis;
use crate::confidence::ConfidenceModel;
use crate::error::{Error, Result};
use crate::memory::{
    MemoryMatch, MemoryModels, adapt_sentence, append_memory_weights, create_memory_features,
    has_memory_weights,
};
use crate::model::{Config, NamedWeights};
use crate::updates::{Update, UpdateStore};

/// With a smaller memory its features are too rare in a tuning set for their weights to be tuned.
const MIN_TUNED_PAIR_COUNT: usize = 1_000;

/// What a sentence may take from the memory.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum MemoryUse<'a> {
    /// The translation of this text, as well as phrases.
    Segment(&'a str),
    Phrases,
    /// Only the phrases of pairs with other source words, as in tuning.
    HeldOut,
}

/// A decoder and the layout that its responses share.
pub(super) struct SharedDecoder {
    pub decoder: Decoder,
    pub features: Arc<FeatureLayout>,
}

impl From<Decoder> for SharedDecoder {
    fn from(decoder: Decoder) -> Self {
        Self { features: Arc::new(decoder.features().clone()), decoder }
    }
}

impl Translator {
    /// Makes the translator use `store`. The memory's weights default to those in `stored_weights`.
    pub(super) fn with_store(
        mut self,
        store: Option<Arc<UpdateStore>>,
        stored_weights: &NamedWeights,
    ) -> Result<Self> {
        let Some(store) = store else { return Ok(self) };
        let decoder = self.decoder();
        if decoder.models().adaptation_features.is_none() {
            let mut models = decoder.models().clone();
            models.adaptation_features = Some(create_memory_features());
            let weights = append_memory_weights(decoder, stored_weights);
            self.adaptive = Some(Decoder::new(models, weights, decoder.settings())?.into());
        }
        self.store = Some(store);
        Ok(self)
    }

    /// Adds a model's updates, and what `config` stores for `system_name` beside the decoder's
    /// weights. The memory's features become part of [`decoder`](Self::decoder), and so of tuning,
    /// if they have stored weights or the memory is large.
    pub(crate) fn with_model_state(
        mut self,
        store: Option<Arc<UpdateStore>>,
        config: &Config,
        system_name: Option<&str>,
    ) -> Result<Self> {
        let no_weights = NamedWeights::new();
        let stored = system_name.map_or(&no_weights, |name| &config.systems[name].weights);
        if let Some(coefficients) = system_name.and_then(|name| config.confidence.get(name)) {
            self.confidence_model = ConfidenceModel::from_named(coefficients);
        }
        self = self.with_store(store, stored)?;
        let pair_count =
            self.store.as_ref().map_or(0, |store| store.read_index().non_empty_pair_count());
        if has_memory_weights(stored) || pair_count >= MIN_TUNED_PAIR_COUNT {
            self.primary = self.adaptive.take().unwrap_or(self.primary);
        }
        Ok(self)
    }

    fn get_store(&self) -> Result<&UpdateStore> {
        self.store.as_deref().ok_or(Error::NotUpdatable)
    }

    /// Learns a pair, and returns its id. It is on disk when the call returns, and every translator
    /// of the same [`Model`](crate::Model) uses it from then on. Other threads may translate meanwhile.
    pub fn update(&self, source: &str, target: &str) -> Result<u64> {
        Ok(self.update_batch(&[(source, target)])?.start)
    }

    /// Learns `(source, target)` pairs in order, with one write. If one is invalid, none is stored.
    pub fn update_batch(&self, pairs: &[(&str, &str)]) -> Result<Range<u64>> {
        self.get_store()?.add_pairs(pairs)
    }

    /// The model's updates, oldest first.
    pub fn list_updates(&self) -> Result<Vec<Update>> {
        self.get_store()?.list()
    }

    /// If an id is unknown, no update is removed.
    pub fn remove_updates(&self, ids: &[u64]) -> Result<()> {
        self.get_store()?.remove(ids)
    }

    /// Picks up the updates that other processes have added or removed.
    pub fn reload_updates(&self) -> Result<()> {
        self.store.as_ref().map_or(Ok(()), |store| store.reload())
    }

    /// The memory's translation of the whole of `text`, without a search or a glossary.
    pub fn find_in_memory(&self, text: &str) -> Option<String> {
        let index = self.store.as_ref()?.read_index();
        Some(index.find_translation(text, self.preprocessor().get_tokenizers())?.1)
    }

    /// Adds the memory's phrases, nearest match and translation to `source`.
    pub(super) fn apply_memory(
        &self,
        source: &mut PreparedSource,
        memory_use: MemoryUse,
    ) -> Result<()> {
        let Some(store) = &self.store else { return Ok(()) };
        let (index, is_held_out) = (store.read_index(), memory_use == MemoryUse::HeldOut);
        // Tuning sees only the features of the primary decoder.
        if index.non_empty_pair_count() == 0 || is_held_out && self.adaptive.is_some() {
            return Ok(());
        }
        let decoder = &self.adaptive.as_ref().unwrap_or(&self.primary).decoder;
        let models = decoder.models();
        let tokenizers = self.preprocessor().get_tokenizers();
        let (memory, input) =
            (MemoryModels { index: &index, models, tokenizers }, source.sentence.input());
        let adaptation;
        (adaptation, source.memory_match) = source.sentence.with_spans(models, |spans| {
            adapt_sentence(memory, &input.sentence, spans, is_held_out)
        })?;
        if let MemoryUse::Segment(text) = memory_use
            && let Some((pair, translation)) = index.find_translation(text, tokenizers)
        {
            // A line of text has no use for the line breaks of a catalog's message.
            let translation = translation.replace(Pairs::LINE_BREAK, " ");
            let words = self.preprocessor().encode_target(&translation);
            let is_exact = has_forced_translations(input, &words);
            let [source_text, target] = index.get_texts(pair).map(str::to_owned);
            source.memory_match =
                Some(MemoryMatch { source: source_text, target, similarity: 1.0, is_exact });
            let (span, origin) = (0..input.sentence.words.len(), Origin::Forced);
            let phrase = Phrase { source: span, words, alignment: Vec::new(), origin };
            let features = vec![0.0; decoder.weights().len()];
            let derivation = Translation { phrases: vec![phrase.into()], features, score: 0.0 };
            source.exact_match = is_exact.then_some(Hypothesis { text: translation, derivation });
        }
        Ok(source.sentence.set_adaptation(models, adaptation)?)
    }
}

/// Whether `words` have one of the translations of each span that has forced ones.
fn has_forced_translations(input: &Input, words: &[String]) -> bool {
    let fold_words = |words: &[String]| format!(" {} ", words.join(" ").to_lowercase());
    let text = fold_words(words);
    input.forced.iter().all(|forced| {
        let mut alternatives = input.forced.iter().filter(|other| other.source == forced.source);
        alternatives.any(|other| other.words.is_empty() || text.contains(&fold_words(&other.words)))
    })
}
