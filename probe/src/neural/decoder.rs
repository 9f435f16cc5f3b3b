//! Batched greedy decoding. A finished hypothesis is removed from the batch immediately.

use std::ops::Range;

use candle_core::{Result, Tensor};

use super::attention::{AttentionView, KeyValues, RelativePositionBias};
use super::layers::{Attention, Embedding, FeedForward, Linear, Norm};
use crate::Matrix;

pub struct Decoder {
    pub embedding: Embedding,
    pub layers: Vec<DecoderLayer>,
    pub bias: Option<RelativePositionBias>,
    pub final_norm: Option<Norm>,
    pub output_layer: Linear,
    pub start_token_id: u32,
    pub eos_token_id: u32,
    /// The padding token, which Marian and M2M-100 must not generate.
    pub suppressed_token_id: Option<u32>,
    pub max_positions: usize,
}

pub struct DecoderLayer {
    pub attention: Attention,
    pub cross_attention: Attention,
    pub feed_forward: FeedForward,
}

/// A partial translation.
struct Hypothesis {
    sentence_index: usize,
    source_rows: Range<usize>,
    last_token_id: u32,
    /// Per layer, the self-attention keys and values of the tokens generated so far.
    cache: Vec<KeyValues>,
}

impl Decoder {
    /// `sentences` holds each sentence's row range in `encoder_output`. Every translation starts
    /// with `forced_token_id`, if there is one.
    pub fn translate(
        &self,
        encoder_output: &Tensor,
        sentences: &[Range<usize>],
        forced_token_id: Option<u32>,
    ) -> Result<Vec<Vec<u32>>> {
        let project_source =
            |layer: &DecoderLayer| layer.cross_attention.project_key_values(encoder_output);
        let sources = self.layers.iter().map(project_source).collect::<Result<Vec<_>>>()?;
        let create_hypothesis = |(sentence_index, rows): (usize, &Range<usize>)| Hypothesis {
            sentence_index,
            source_rows: rows.clone(),
            last_token_id: self.start_token_id,
            cache: Vec::new(),
        };
        let mut hypotheses: Vec<Hypothesis> =
            sentences.iter().enumerate().map(create_hypothesis).collect();
        let mut translations = vec![Vec::new(); sentences.len()];
        for position in 0..self.max_positions {
            if hypotheses.is_empty() {
                break;
            }
            let logits = self.decode_step(&mut hypotheses, &sources, position)?;
            for (hypothesis, logits) in hypotheses.iter_mut().zip(logits.rows()) {
                hypothesis.last_token_id = forced_token_id
                    .filter(|_| position == 0)
                    .unwrap_or_else(|| self.find_best_token(logits));
                translations[hypothesis.sentence_index].extend(
                    (hypothesis.last_token_id != self.eos_token_id)
                        .then_some(hypothesis.last_token_id),
                );
            }
            // The length limit terminates hypotheses that repeat indefinitely.
            hypotheses.retain(|hypothesis| {
                hypothesis.last_token_id != self.eos_token_id
                    && position + 1 < 2 * hypothesis.source_rows.len() + 10
            });
        }
        Ok(translations)
    }

    /// Returns the next-token logits of each hypothesis.
    fn decode_step(
        &self,
        hypotheses: &mut [Hypothesis],
        sources: &[KeyValues],
        position: usize,
    ) -> Result<Matrix> {
        let ids: Vec<u32> = hypotheses.iter().map(|hypothesis| hypothesis.last_token_id).collect();
        let mut state = self.embedding.apply(&ids, &vec![position as u32; ids.len()])?;
        for (layer_index, (layer, source)) in self.layers.iter().zip(sources).enumerate() {
            let input = layer.attention.residual.prepare_input(&state)?;
            let KeyValues { keys, values } = layer.attention.project_key_values(&input)?;
            let mut views = Vec::with_capacity(ids.len());
            for (row, hypothesis) in hypotheses.iter_mut().enumerate() {
                if position == 0 {
                    hypothesis.cache.push(KeyValues {
                        keys: keys.select_rows([]),
                        values: values.select_rows([]),
                    });
                }
                let memory = &mut hypothesis.cache[layer_index];
                memory.keys.push_row(keys.row(row));
                memory.values.push_row(values.row(row));
                views.push(AttentionView { memory, rows: 0..position + 1, position });
            }
            state = layer.attention.apply(&state, &input, &views, self.bias.as_ref())?;

            let input = layer.cross_attention.residual.prepare_input(&state)?;
            let create_view = |hypothesis: &Hypothesis| AttentionView {
                memory: source,
                rows: hypothesis.source_rows.clone(),
                position,
            };
            let views: Vec<AttentionView> = hypotheses.iter().map(create_view).collect();
            state = layer.cross_attention.apply(&state, &input, &views, None)?;
            state = layer.feed_forward.apply(&state)?;
        }
        if let Some(norm) = &self.final_norm {
            state = norm.apply(&state)?;
        }
        Matrix::from_tensor(&self.output_layer.apply(&state)?)
    }

    fn find_best_token(&self, logits: &[f32]) -> u32 {
        let mut best = (self.eos_token_id, f32::NEG_INFINITY);
        for (id, &logit) in (0..).zip(logits) {
            if logit > best.1 && Some(id) != self.suppressed_token_id {
                best = (id, logit);
            }
        }
        best.0
    }
}
