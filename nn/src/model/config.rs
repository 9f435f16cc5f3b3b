//! The network's dimensions, and the layout of its parameters.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::layers::lstm;
use crate::math::LANES;

/// The index of the output projection among the dense matrices.
pub const PROJECTION: usize = 0;
/// The index of the input features' table among the embedding tables.
pub const INPUT_EMBEDDINGS: usize = 0;

/// Limits that keep the dimensions read from a corrupted file from overflowing.
const MAX_WIDTH: usize = 4096;
const MAX_HEAD_COUNT: usize = 8;

/// The dimensions of a network. Sizes and widths are multiples of 16.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NetworkConfig {
    /// The number of input features, each of which has an embedding.
    pub feature_count: usize,
    pub embedding_size: usize,
    /// Per direction of the LSTM.
    pub hidden_size: usize,
    pub heads: Vec<HeadConfig>,
    pub task_count: usize,
}

/// An output head: a projection of token states to a query, and a table of class and query type
/// embeddings.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct HeadConfig {
    /// The dimension of the query and of each embedding.
    pub width: usize,
    pub embedding_count: usize,
    /// Whether the query depends on a span's last token as well as its first.
    pub uses_last_token: bool,
}

impl HeadConfig {
    pub(crate) fn projection_width(&self) -> usize {
        self.width * (1 + usize::from(self.uses_last_token))
    }
}

/// The indices of one LSTM direction's parameters among the dense matrices.
pub fn get_lstm_range(direction: usize) -> Range<usize> {
    let start = PROJECTION + 1 + direction * lstm::PARAMETER_COUNT;
    start..start + lstm::PARAMETER_COUNT
}

/// The index of a head's table among the embedding tables.
#[inline(always)]
pub fn get_head_table_index(head: usize) -> usize {
    INPUT_EMBEDDINGS + 1 + head
}

impl NetworkConfig {
    /// Checks a stored configuration against the heads and task count that its user requires.
    pub fn check_outputs(&self, heads: &[HeadConfig], task_count: usize) -> Result<(), String> {
        if self.heads != heads {
            return Err(format!("the network has heads {:?}, expected {heads:?}", self.heads));
        }
        if self.task_count != task_count {
            return Err(format!(
                "the network has {} tasks, expected {task_count}",
                self.task_count
            ));
        }
        Ok(())
    }

    pub(crate) fn validate(&self) -> Result<(), String> {
        let head_count = self.heads.len();
        if !(1..=MAX_HEAD_COUNT).contains(&head_count) {
            return Err(format!("invalid head count {head_count}: expected 1 to {MAX_HEAD_COUNT}"));
        }
        let sizes = [("embedding_size", self.embedding_size), ("hidden_size", self.hidden_size)];
        let head_widths = self.heads.iter().map(|head| ("head width", head.width));
        for (name, width) in sizes.into_iter().chain(head_widths) {
            if !(1..=MAX_WIDTH).contains(&width) || !width.is_multiple_of(LANES) {
                return Err(format!(
                    "invalid {name} {width}: expected a positive multiple of {LANES}, at most {MAX_WIDTH}"
                ));
            }
        }
        Ok(())
    }

    /// A token's state concatenates its embedding and the outputs of both LSTM directions.
    pub(crate) fn state_width(&self) -> usize {
        self.embedding_size + 2 * self.hidden_size
    }

    pub(crate) fn projection_width(&self) -> usize {
        self.get_head_column(self.heads.len())
    }

    /// The first column of a head in the encoder's outputs. After the last head, it is their width.
    #[inline(always)]
    pub(crate) fn get_head_column(&self, head: usize) -> usize {
        self.heads[..head].iter().map(HeadConfig::projection_width).sum()
    }

    /// The columns of a token's state that hold one LSTM direction's output.
    pub(crate) fn lstm_columns(&self, direction: usize) -> Range<usize> {
        let start = self.embedding_size + direction * self.hidden_size;
        start..start + self.hidden_size
    }

    /// The output projection, then the parameters of each LSTM direction.
    pub(crate) fn dense_shapes(&self) -> impl Iterator<Item = (usize, usize)> {
        let lstm_shapes = [lstm::compute_shapes(self.embedding_size, self.hidden_size); 2];
        let projection_shape = (self.state_width(), self.projection_width());
        [projection_shape].into_iter().chain(lstm_shapes.into_iter().flatten())
    }

    /// The input embeddings, then each head's embeddings.
    pub(crate) fn embedding_shapes(&self) -> impl Iterator<Item = (usize, usize)> {
        let head_shapes = self.heads.iter().map(|head| (head.embedding_count, head.width));
        [(self.feature_count, self.embedding_size)].into_iter().chain(head_shapes)
    }
}
