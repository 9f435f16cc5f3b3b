//! A model's `config.json`, with the architectures' different keys for one setting merged.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use super::activation::Activation;
use super::json::read_json;
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Architecture {
    T5,
    Marian,
    /// Also NLLB, which differs only in its tokenizer.
    #[serde(rename = "m2m_100")]
    M2m100,
}

#[derive(Debug, Deserialize)]
pub struct ModelConfig {
    #[serde(rename = "model_type")]
    pub architecture: Architecture,
    pub d_model: NonZeroUsize,
    #[serde(rename = "encoder_layers", alias = "num_layers")]
    pub encoder_layer_count: NonZeroUsize,
    #[serde(rename = "decoder_layers", alias = "num_decoder_layers")]
    pub decoder_layer_count: Option<NonZeroUsize>,
    #[serde(rename = "encoder_attention_heads", alias = "num_heads")]
    pub encoder_head_count: NonZeroUsize,
    #[serde(rename = "decoder_attention_heads")]
    pub decoder_head_count: Option<NonZeroUsize>,
    #[serde(default, rename = "activation_function", alias = "dense_act_fn")]
    pub activation: Activation,
    /// Whether the activation is multiplied by a second projection.
    #[serde(default, rename = "is_gated_act")]
    pub is_gated: bool,
    /// The maximum number of tokens in a sentence.
    #[serde(default = "get_default_max_positions", alias = "n_positions")]
    #[serde(alias = "max_position_embeddings")]
    pub max_positions: usize,
    #[serde(default = "get_default_max_distance")]
    pub relative_attention_max_distance: usize,
    pub layer_norm_epsilon: Option<f32>,
    pub scale_embedding: Option<bool>,
    pub pad_token_id: u32,
    pub eos_token_id: u32,
    pub decoder_start_token_id: Option<u32>,
    task_specific_params: Option<BTreeMap<String, TaskParameters>>,
}

#[derive(Debug, Deserialize)]
struct TaskParameters {
    prefix: Option<String>,
}

fn get_default_max_positions() -> usize {
    512
}

fn get_default_max_distance() -> usize {
    128
}

impl ModelConfig {
    pub fn read(path: &Path) -> Result<Self> {
        let mut settings: serde_json::Map<String, Value> = read_json(path)?;
        let architecture = settings.get("model_type").cloned().unwrap_or_default();
        let ignored_keys: &[&str] = match Architecture::deserialize(&architecture) {
            Ok(Architecture::T5) => &["max_position_embeddings", "activation_function"],
            Ok(_) => {
                &["n_positions", "num_layers", "num_heads", "feed_forward_proj", "dense_act_fn"]
            }
            Err(_) => {
                let model_type = architecture.to_string();
                return Err(Error::UnsupportedArchitecture { path: path.into(), model_type });
            }
        };
        // transformers ignores other architectures' keys, which would collide with the aliases.
        settings.retain(|name, _| !ignored_keys.contains(&name.as_str()));
        if let Some(Value::String(projection)) = settings.remove("feed_forward_proj") {
            // As in T5Config, `gated-gelu` means GELU's tanh approximation, and explicit keys win.
            let gated_name = projection.strip_prefix("gated-");
            let name = if gated_name == Some("gelu") { Some("gelu_new") } else { gated_name };
            settings.entry("dense_act_fn").or_insert(name.unwrap_or(&projection).into());
            settings.entry("is_gated_act").or_insert(gated_name.is_some().into());
        }
        serde_json::from_value(settings.into()).map_err(|cause| Error::file(path, cause))
    }

    /// T5's task prefix for a pair of language codes.
    pub fn get_translation_prefix(&self, source: &str, target: &str) -> Option<&str> {
        let task = format!("translation_{source}_to_{target}");
        self.task_specific_params.as_ref()?.get(&task)?.prefix.as_deref()
    }
}
