//! The encoder, run on a batch of concatenated sentences.

use std::ops::Range;

use candle_core::{Result, Tensor};

use super::attention::{AttentionView, RelativePositionBias};
use super::layers::{Attention, Embedding, FeedForward, Norm, select_rows};
use super::tokenizer::TokenizedSentence;
use crate::Matrix;

pub struct Encoder {
    pub embedding: Embedding,
    pub layers: Vec<EncoderLayer>,
    pub bias: Option<RelativePositionBias>,
    pub final_norm: Option<Norm>,
}

pub struct EncoderLayer {
    pub attention: Attention,
    pub feed_forward: FeedForward,
}

/// Consecutive ranges of the given lengths.
pub fn compute_consecutive_ranges(lengths: impl Iterator<Item = usize>) -> Vec<Range<usize>> {
    let mut end = 0;
    let create_range = |length| {
        end += length;
        end - length..end
    };
    lengths.map(create_range).collect()
}

impl Encoder {
    /// Per layer, starting with the embedding: each sentence's mean state over its word's tokens.
    pub fn compute_word_states(&self, batch: &[TokenizedSentence]) -> Result<Vec<Matrix>> {
        let word_rows =
            compute_consecutive_ranges(batch.iter().map(|sentence| sentence.word_tokens.len()));
        let pool = |token_states: &Tensor| {
            let token_states = Matrix::from_tensor(token_states)?;
            let means =
                word_rows.iter().flat_map(|word| token_states.compute_column_means(word.clone()));
            Ok(Matrix::new(means.collect(), token_states.width()))
        };
        self.run_layers(batch, |sentence| sentence.word_tokens.clone())?.iter().map(pool).collect()
    }

    /// The last layer's state of every token.
    pub fn compute_output(&self, batch: &[TokenizedSentence]) -> Result<Tensor> {
        let mut layers = self.run_layers(batch, |sentence| 0..sentence.ids.len())?;
        Ok(layers.swap_remove(self.layers.len()))
    }

    /// Per layer, the states of the tokens that `select_tokens` returns. As in transformers, those
    /// of the last layer are taken after the final norm.
    fn run_layers(
        &self,
        batch: &[TokenizedSentence],
        select_tokens: fn(&TokenizedSentence) -> Range<usize>,
    ) -> Result<Vec<Tensor>> {
        let sentences = compute_consecutive_ranges(batch.iter().map(|sentence| sentence.ids.len()));
        let (mut ids, mut positions, mut sentence_rows, mut selected_rows) =
            (vec![], vec![], vec![], vec![]);
        for (sentence, rows) in batch.iter().zip(&sentences) {
            ids.extend(&sentence.ids);
            positions.extend(0..rows.len() as u32);
            sentence_rows.extend(std::iter::repeat_n(rows, rows.len()));
            selected_rows.extend(select_tokens(sentence).map(|index| (rows.start + index) as u32));
        }
        let mut query_rows: Vec<u32> = (0..ids.len() as u32).collect();
        let mut state = self.embedding.apply(&ids, &positions)?;
        let mut states = Vec::new();
        for EncoderLayer { attention, feed_forward } in &self.layers {
            let selected_state = select_rows(&state, &selected_rows)?;
            states.push(selected_state.clone());
            let mut input = attention.residual.prepare_input(&state)?;
            let memory = attention.project_key_values(&input)?;
            // No layer attends to the last one, so it computes only the selected rows.
            if states.len() == self.layers.len() {
                (state, input) = (selected_state, select_rows(&input, &selected_rows)?);
                query_rows.clone_from(&selected_rows);
            }
            let create_view = |&row: &u32| AttentionView {
                memory: &memory,
                rows: sentence_rows[row as usize].clone(),
                position: positions[row as usize] as usize,
            };
            let views: Vec<AttentionView> = query_rows.iter().map(create_view).collect();
            state = feed_forward.apply(&attention.apply(
                &state,
                &input,
                &views,
                self.bias.as_ref(),
            )?)?;
        }
        states.push(match &self.final_norm {
            Some(norm) => norm.apply(&state)?,
            None => state,
        });
        Ok(states)
    }
}
