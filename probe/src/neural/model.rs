//! Runs a translation model on source sentences, in parallel batches.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use polyseme_util::Progress;
use rayon::prelude::*;

use super::config::ModelConfig;
use super::encoder::{Encoder, compute_consecutive_ranges};
use super::files::ModelFiles;
use super::loader;
use super::prompt::{Prompt, PromptOptions};
use super::tokenizer::{SubwordTokenizer, TokenizedSentence};
use super::weights::Weights;
use crate::{Error, Result, SourceSentence, States};

/// Source tokens per batch. The encoder's activations should fit in the CPU cache, whereas the
/// decoder needs large batches to amortize reading its weights at every step.
const ENCODER_BATCH_TOKENS: usize = 768;
const DECODER_BATCH_TOKENS: usize = 4096;

/// A T5, Marian, M2M-100 or NLLB model in transformers' layout.
pub struct NeuralModel {
    name: String,
    config: ModelConfig,
    tokenizer: SubwordTokenizer,
    prompt: Prompt,
    weights: Weights,
    encoder: Encoder,
}

impl NeuralModel {
    /// Opens a local directory, or else `REPOSITORY[@REVISION]` on the Hugging Face Hub. `progress`
    /// reports the download.
    pub fn open(name: &str, options: PromptOptions, progress: Progress) -> Result<Self> {
        let files = ModelFiles::locate(name, progress)?;
        let config = ModelConfig::read(&files.find_file(&["config.json"])?)?;
        let tokenizer = SubwordTokenizer::open(&files, &config)?;
        let prompt = Prompt::new(name, options, &config, &tokenizer)?;
        let weights = Weights::open(&files)?;
        let encoder = loader::load_encoder(&config, &weights)?;
        Ok(Self { name: name.into(), config, tokenizer, prompt, weights, encoder })
    }

    /// The state of each source's word at every layer, averaged over its tokens. Layer 0 is the
    /// embedding.
    pub fn extract_states(&self, sources: &[SourceSentence], progress: Progress) -> Result<States> {
        let sentences = self.tokenize_sources(sources)?;
        if let Some(index) = sentences.iter().position(|sentence| sentence.word_tokens.is_empty()) {
            let message = format!("the tokenizer of {} drops the labelled word", self.name);
            return Err(sources[index].create_error(message));
        }
        let batches = map_batches(&sentences, ENCODER_BATCH_TOKENS, progress, |batch| {
            self.encoder.compute_word_states(batch)
        })?;
        let collect_layer = |layer_index: usize| {
            let parts: Vec<_> = batches.iter().map(|batch| batch[layer_index].values()).collect();
            crate::Matrix::new(parts.concat(), self.config.d_model.get())
        };
        let states = States::from_layers((0..=self.encoder.layers.len()).map(collect_layer));
        states
            .validate(sources.len())
            .map_err(|message| Error::invalid_model(&self.name, message))?;
        Ok(states)
    }

    /// Translates greedily, up to `2 * source_length + 10` tokens.
    pub fn translate(&self, sources: &[SourceSentence], progress: Progress) -> Result<Vec<String>> {
        // Sentences of similar length finish together, which keeps the batches full.
        let mut sentences: Vec<_> =
            self.tokenize_sources(sources)?.into_iter().enumerate().collect();
        sentences.sort_by_key(|(_, sentence)| std::cmp::Reverse(sentence.ids.len()));
        let (source_indices, sentences): (Vec<usize>, Vec<TokenizedSentence>) =
            sentences.into_iter().unzip();
        let decoder = loader::load_decoder(&self.config, &self.weights)?;
        let batches = map_batches(&sentences, DECODER_BATCH_TOKENS, progress, |batch| {
            let rows = compute_consecutive_ranges(batch.iter().map(|sentence| sentence.ids.len()));
            decoder.translate(
                &self.encoder.compute_output(batch)?,
                &rows,
                self.prompt.forced_token_id,
            )
        })?;
        let mut translations = vec![String::new(); sources.len()];
        for (source_index, ids) in source_indices.into_iter().zip(batches.iter().flatten()) {
            translations[source_index] = self.tokenizer.decode(ids);
        }
        Ok(translations)
    }

    fn tokenize_sources(&self, sources: &[SourceSentence]) -> Result<Vec<TokenizedSentence>> {
        let tokenize_source = |source: &SourceSentence| {
            let Prompt { prefix_ids, suffix_ids, .. } = &self.prompt;
            let word_span = source.word_span.clone();
            let tokenized = self.tokenizer.encode(prefix_ids, source.text, suffix_ids, word_span);
            let tokenized = tokenized.map_err(|message| source.create_error(message))?;
            if tokenized.ids.len() > self.config.max_positions {
                return Err(source.create_error(format!(
                    "the sentence has {} subword tokens, but {} accepts at most {}; shorten it",
                    tokenized.ids.len(),
                    self.name,
                    self.config.max_positions
                )));
            }
            Ok(tokenized)
        };
        // Collected twice, so that the error is the first line's for any number of threads.
        sources.par_iter().map(tokenize_source).collect::<Vec<_>>().into_iter().collect()
    }
}

/// Runs `process_batch` in parallel on consecutive batches of about `batch_tokens` tokens.
fn map_batches<T: Send>(
    sentences: &[TokenizedSentence],
    batch_tokens: usize,
    progress: Progress,
    process_batch: impl Fn(&[TokenizedSentence]) -> candle_core::Result<T> + Sync,
) -> Result<Vec<T>> {
    // Freeing a block this large raises glibc's mmap threshold, so that activations are not
    // unmapped and page-faulted in again for every layer.
    drop(std::hint::black_box(Vec::<u8>::with_capacity(31 << 20)));
    let rows = compute_consecutive_ranges(sentences.iter().map(|sentence| sentence.ids.len()));
    let batches =
        rows.chunk_by(|left, right| left.start / batch_tokens == right.start / batch_tokens);
    let batches = compute_consecutive_ranges(batches.map(<[_]>::len));
    let completed_count = AtomicUsize::new(0);
    let run_batch = |batch: &Range<usize>| {
        let output = process_batch(&sentences[batch.clone()])?;
        progress(
            (completed_count.fetch_add(1, Ordering::Relaxed) + 1) as f64 / batches.len() as f64,
        );
        Ok(output)
    };
    batches.par_iter().map(run_batch).collect()
}
