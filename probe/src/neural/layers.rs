//! The modules of a transformer layer.

use candle_core::{Result, Tensor};
use polyseme_util::simd::dot_unrolled;
use polyseme_util::simd_fn;

use super::activation::Activation;
use super::attention::{AttentionView, HeadConfig, KeyValues, RelativePositionBias, attend};
use super::in_place::{add, combine};
use crate::Matrix;

pub struct Linear {
    /// Shape `(inputs, outputs)`, the fastest layout for the matrix product.
    pub weight: Tensor,
    pub bias: Option<Tensor>,
}

impl Linear {
    pub fn apply(&self, input: &Tensor) -> Result<Tensor> {
        let product = input.matmul(&self.weight)?;
        match &self.bias {
            Some(bias) => add(product, bias),
            None => Ok(product),
        }
    }
}

pub struct Norm {
    pub weight: Vec<f32>,
    /// `Some` for LayerNorm, which also subtracts the mean; `None` for T5's RMSNorm.
    pub bias: Option<Vec<f32>>,
    pub epsilon: f32,
}

impl Norm {
    pub fn apply(&self, input: &Tensor) -> Result<Tensor> {
        let mut rows = Matrix::from_tensor(input)?;
        normalize(self, &mut rows);
        rows.into_tensor()
    }
}

simd_fn! {
    fn normalize<'a>(simd, norm: &'a Norm, rows: &'a mut Matrix) -> () {
        let width = rows.width() as f32;
        let ones = vec![1.0; rows.width()];
        for row in rows.rows_mut() {
            if norm.bias.is_some() {
                let mean = dot_unrolled(simd, row, &ones) / width;
                row.iter_mut().for_each(|value| *value -= mean);
            }
            let scale = (dot_unrolled(simd, row, row) / width + norm.epsilon).sqrt().recip();
            for (value, weight) in row.iter_mut().zip(&norm.weight) {
                *value = *value * scale * weight;
            }
            if let Some(bias) = &norm.bias {
                row.iter_mut().zip(bias).for_each(|(value, bias)| *value += bias);
            }
        }
    }
}

/// The norm and the residual connection around a block.
pub struct Residual {
    pub norm: Norm,
    /// Whether the norm is applied to the block's input, instead of to the sum.
    pub is_pre_norm: bool,
}

impl Residual {
    /// The block's input.
    pub fn prepare_input(&self, state: &Tensor) -> Result<Tensor> {
        if self.is_pre_norm { self.norm.apply(state) } else { Ok(state.clone()) }
    }

    /// Adds the block's output to the residual stream.
    fn add_output(&self, state: &Tensor, block_output: Tensor) -> Result<Tensor> {
        let sum = add(block_output, state)?;
        if self.is_pre_norm { Ok(sum) } else { self.norm.apply(&sum) }
    }
}

pub struct Attention {
    pub residual: Residual,
    pub query: Linear,
    pub key: Linear,
    pub value: Linear,
    pub output: Linear,
    pub heads: HeadConfig,
}

impl Attention {
    pub fn project_key_values(&self, input: &Tensor) -> Result<KeyValues> {
        Ok(KeyValues {
            keys: Matrix::from_tensor(&self.key.apply(input)?)?,
            values: Matrix::from_tensor(&self.value.apply(input)?)?,
        })
    }

    /// Updates each row of `state`. `input` is the result of [`Residual::prepare_input`] for
    /// `state`.
    pub fn apply(
        &self,
        state: &Tensor,
        input: &Tensor,
        views: &[AttentionView],
        bias: Option<&RelativePositionBias>,
    ) -> Result<Tensor> {
        let queries = Matrix::from_tensor(&self.query.apply(input)?)?;
        let context = attend(&self.heads, bias, &queries, views).into_tensor()?;
        self.residual.add_output(state, self.output.apply(&context)?)
    }
}

pub struct FeedForward {
    pub residual: Residual,
    pub up_projection: Linear,
    pub gate: Option<Linear>,
    pub down_projection: Linear,
    pub activation: Activation,
}

impl FeedForward {
    pub fn apply(&self, state: &Tensor) -> Result<Tensor> {
        let input = self.residual.prepare_input(state)?;
        let mut hidden = self.activation.apply(self.up_projection.apply(&input)?)?;
        if let Some(gate) = &self.gate {
            hidden = combine(hidden, &gate.apply(&input)?, |left, right| left * right)?;
        }
        self.residual.add_output(state, self.down_projection.apply(&hidden)?)
    }
}

/// Maps token ids to the input of the first layer.
pub struct Embedding {
    pub table: Tensor,
    pub scale: f32,
    /// Sinusoidal position embeddings, one row per position.
    pub positions: Option<Tensor>,
}

impl Embedding {
    pub fn apply(&self, ids: &[u32], positions: &[u32]) -> Result<Tensor> {
        let state = select_rows(&self.table, ids)?;
        match &self.positions {
            Some(table) => combine(state, &select_rows(table, positions)?, |left, right| {
                left * self.scale + right
            }),
            None => Ok(state),
        }
    }
}

pub fn select_rows(table: &Tensor, rows: &[u32]) -> Result<Tensor> {
    table.index_select(&Tensor::new(rows, table.device())?, 0)
}
