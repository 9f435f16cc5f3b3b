//! Assembles the encoder and the decoder from tensors under transformers' names. Marian and
//! M2M-100 both use the names of BART.

use rayon::prelude::*;

use super::attention::{HeadConfig, RelativePositionBias};
use super::config::{Architecture, ModelConfig};
use super::decoder::{Decoder, DecoderLayer};
use super::encoder::{Encoder, EncoderLayer};
use super::layers::{Attention, Embedding, FeedForward, Linear, Norm, Residual};
use super::sinusoids::{compute_m2m100_sinusoids, compute_marian_sinusoids};
use super::weights::Weights;
use crate::{Matrix, Result};

/// Limits on allocations whose size comes from `config.json` alone.
const MAX_POSITIONS: usize = 1 << 16;
const MAX_LAYERS: usize = 1 << 10;

struct Loader<'a> {
    config: &'a ModelConfig,
    weights: &'a Weights,
    /// `encoder` or `decoder`.
    stack_name: &'static str,
    head_count: usize,
}

pub fn load_encoder(config: &ModelConfig, weights: &Weights) -> Result<Encoder> {
    let loader = Loader {
        config,
        weights,
        stack_name: "encoder",
        head_count: config.encoder_head_count.get(),
    };
    let positions = config.max_positions.max(config.relative_attention_max_distance);
    let layers = config
        .encoder_layer_count
        .max(config.decoder_layer_count.unwrap_or(config.encoder_layer_count));
    if positions > MAX_POSITIONS || layers.get() > MAX_LAYERS {
        let limits = format!("{MAX_POSITIONS} positions or {MAX_LAYERS} layers");
        return Err(weights.create_error(format!("config.json declares more than {limits}")));
    }
    let load_layer = |layer_index| {
        Ok(EncoderLayer {
            attention: loader.load_self_attention(layer_index)?,
            feed_forward: loader.load_feed_forward(layer_index, 1)?,
        })
    };
    Ok(Encoder {
        embedding: loader.load_embedding()?,
        layers: load_in_parallel(config.encoder_layer_count.get(), load_layer)?,
        bias: loader.load_position_bias(true)?,
        final_norm: loader.load_final_norm()?,
    })
}

pub fn load_decoder(config: &ModelConfig, weights: &Weights) -> Result<Decoder> {
    let head_count = config.decoder_head_count.unwrap_or(config.encoder_head_count).get();
    let loader = Loader { config, weights, stack_name: "decoder", head_count };
    let load_layer = |layer_index| {
        Ok(DecoderLayer {
            attention: loader.load_self_attention(layer_index)?,
            cross_attention: loader.load_attention(
                layer_index,
                1,
                "EncDecAttention",
                "encoder_attn",
            )?,
            feed_forward: loader.load_feed_forward(layer_index, 2)?,
        })
    };
    let embedding = loader.load_embedding()?;
    // T5 scales the logits when this weight is tied, which does not change the argmax.
    let output =
        weights.load_optional("lm_head.weight")?.unwrap_or_else(|| embedding.table.clone());
    Ok(Decoder {
        embedding,
        layers: load_in_parallel(
            config.decoder_layer_count.unwrap_or(config.encoder_layer_count).get(),
            load_layer,
        )?,
        bias: loader.load_position_bias(false)?,
        final_norm: loader.load_final_norm()?,
        output_layer: Linear {
            weight: output.t()?.contiguous()?,
            bias: weights.load_optional("final_logits_bias")?,
        },
        start_token_id: config.decoder_start_token_id.unwrap_or(config.pad_token_id),
        eos_token_id: config.eos_token_id,
        suppressed_token_id: (config.architecture != Architecture::T5)
            .then_some(config.pad_token_id),
        max_positions: config.max_positions,
    })
}

/// Returns the error of the lowest failing index, for any thread count.
fn load_in_parallel<T: Send>(
    count: usize,
    load: impl Fn(usize) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    (0..count).into_par_iter().map(&load).collect::<Vec<_>>().into_iter().collect()
}

impl Loader<'_> {
    fn width(&self) -> usize {
        self.config.d_model.get()
    }

    fn create_shape_error(&self, name: &str) -> crate::Error {
        self.weights.create_error(format!("the shape of {name} does not match config.json"))
    }

    fn load_linear(&self, name: &str) -> Result<Linear> {
        Ok(Linear {
            weight: self.weights.load_first(&[&format!("{name}.weight")])?.t()?.contiguous()?,
            bias: self.weights.load_optional(&format!("{name}.bias"))?,
        })
    }

    fn load_norm(&self, name: &str) -> Result<Norm> {
        let load_vector = |part: &str| -> Result<Vec<f32>> {
            let values = self.weights.load_first(&[&format!("{name}.{part}")])?.to_vec1()?;
            if values.len() == self.width() {
                Ok(values)
            } else {
                Err(self.create_shape_error(name))
            }
        };
        let (bias, epsilon) = match self.config.architecture {
            Architecture::T5 => (None, self.config.layer_norm_epsilon.unwrap_or(1e-6)),
            Architecture::Marian | Architecture::M2m100 => (Some(load_vector("bias")?), 1e-5),
        };
        Ok(Norm { weight: load_vector("weight")?, bias, epsilon })
    }

    fn load_final_norm(&self) -> Result<Option<Norm>> {
        let name = match self.config.architecture {
            Architecture::T5 => format!("{}.final_layer_norm", self.stack_name),
            Architecture::M2m100 => format!("model.{}.layer_norm", self.stack_name),
            Architecture::Marian => return Ok(None),
        };
        self.load_norm(&name).map(Some)
    }

    /// The prefix of a layer's tensor names. T5 also numbers the blocks within a layer.
    fn format_scope(&self, layer: usize, block: usize) -> String {
        match self.config.architecture {
            Architecture::T5 => format!("{}.block.{layer}.layer.{block}", self.stack_name),
            Architecture::Marian | Architecture::M2m100 => {
                format!("model.{}.layers.{layer}", self.stack_name)
            }
        }
    }

    fn load_residual(&self, scope: &str, bart_block: &str) -> Result<Residual> {
        let architecture = self.config.architecture;
        let name = match architecture {
            Architecture::T5 => format!("{scope}.layer_norm"),
            Architecture::Marian | Architecture::M2m100 => {
                format!("{scope}.{bart_block}_layer_norm")
            }
        };
        Ok(Residual {
            norm: self.load_norm(&name)?,
            is_pre_norm: architecture != Architecture::Marian,
        })
    }

    fn load_self_attention(&self, layer: usize) -> Result<Attention> {
        self.load_attention(layer, 0, "SelfAttention", "self_attn")
    }

    fn load_attention(
        &self,
        layer: usize,
        block: usize,
        t5_name: &str,
        bart_name: &str,
    ) -> Result<Attention> {
        let scope = self.format_scope(layer, block);
        let (name, parts) = match self.config.architecture {
            Architecture::T5 => (t5_name, ["q", "k", "v", "o"]),
            Architecture::Marian | Architecture::M2m100 => {
                (bart_name, ["q_proj", "k_proj", "v_proj", "out_proj"])
            }
        };
        let [query, key, value, output] =
            parts.map(|part| self.load_linear(&format!("{scope}.{name}.{part}")));
        let (query, key, value, output) = (query?, key?, value?, output?);
        let inner_size = query.weight.dim(1)?;
        if [key.weight.dim(1)?, value.weight.dim(1)?] != [inner_size; 2]
            || inner_size % self.head_count != 0
        {
            return Err(self.create_shape_error(&scope));
        }
        let scale = match self.config.architecture {
            Architecture::T5 => 1.0,
            Architecture::Marian | Architecture::M2m100 => {
                ((inner_size / self.head_count) as f32).sqrt().recip()
            }
        };
        let (residual, heads) =
            (self.load_residual(&scope, bart_name)?, HeadConfig { count: self.head_count, scale });
        Ok(Attention { residual, query, key, value, output, heads })
    }

    fn load_feed_forward(&self, layer: usize, block: usize) -> Result<FeedForward> {
        let (scope, activation) = (self.format_scope(layer, block), self.config.activation);
        let (up_projection, gate, down_projection) =
            match (self.config.architecture, self.config.is_gated) {
                (Architecture::T5, true) => {
                    ("DenseReluDense.wi_0", Some("DenseReluDense.wi_1"), "DenseReluDense.wo")
                }
                (Architecture::T5, _) => ("DenseReluDense.wi", None, "DenseReluDense.wo"),
                (Architecture::Marian | Architecture::M2m100, _) => ("fc1", None, "fc2"),
            };
        let load_linear = |part| self.load_linear(&format!("{scope}.{part}"));
        Ok(FeedForward {
            residual: self.load_residual(&scope, "final")?,
            up_projection: load_linear(up_projection)?,
            gate: gate.map(load_linear).transpose()?,
            down_projection: load_linear(down_projection)?,
            activation,
        })
    }

    fn load_embedding(&self) -> Result<Embedding> {
        let stack_embedding_name = format!("model.{}.embed_tokens.weight", self.stack_name);
        let names = [
            &stack_embedding_name,
            "model.shared.weight",
            "model.encoder.embed_tokens.weight",
            "model.decoder.embed_tokens.weight",
        ];
        let table = self.weights.load_first(&names)?;
        if table.dim(1)? != self.width() {
            return Err(self.create_shape_error("the embedding"));
        }
        let ModelConfig { architecture, max_positions, pad_token_id, .. } = *self.config;
        let positions = match architecture {
            Architecture::T5 => None,
            Architecture::Marian => Some(compute_marian_sinusoids(max_positions, self.width())),
            Architecture::M2m100 => {
                Some(compute_m2m100_sinusoids(max_positions, self.width(), pad_token_id))
            }
        };
        let is_scaled = self.config.scale_embedding.unwrap_or(architecture == Architecture::M2m100);
        Ok(Embedding {
            table,
            scale: if is_scaled { (self.width() as f32).sqrt() } else { 1.0 },
            positions: positions.map(Matrix::into_tensor).transpose()?,
        })
    }

    fn load_position_bias(&self, is_bidirectional: bool) -> Result<Option<RelativePositionBias>> {
        if self.config.architecture != Architecture::T5 {
            return Ok(None);
        }
        let name =
            format!("{}.SelfAttention.relative_attention_bias.weight", self.format_scope(0, 0));
        let buckets = Matrix::from_tensor(&self.weights.load_first(&[&name])?)?;
        if buckets.width() != self.head_count {
            return Err(self.create_shape_error(&name));
        }
        Ok(Some(RelativePositionBias::new(
            &buckets,
            self.config.relative_attention_max_distance,
            is_bidirectional,
        )))
    }
}
