//! Tiny models with pseudo-random weights, in directories that transformers also loads.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use candle_core::{Device, Tensor, safetensors};
use prost::encoding::{bytes, float, int32, string};
use serde_json::{Value, json};

use crate::analysis::generate_values;

const WIDTH: usize = 16;
const FEED_FORWARD_WIDTH: usize = 24;

#[derive(Default)]
struct Weights(HashMap<String, Tensor>);

impl Weights {
    fn add_tensor(&mut self, name: impl Into<String>, shape: &[usize]) {
        let name = name.into();
        let values = generate_values(shape.iter().product(), 997 * self.0.len());
        let mean = if name.ends_with("norm.weight") { 1.0 } else { 0.0 };
        let tensor = Tensor::from_vec(values, shape, &Device::Cpu).unwrap() + mean;
        self.0.insert(name, tensor.unwrap());
    }

    fn add_with_bias(&mut self, name: String, shape: &[usize]) {
        self.add_tensor(format!("{name}.weight"), shape);
        self.add_tensor(format!("{name}.bias"), &shape[..1]);
    }

    fn add_bart_layers(&mut self) {
        let blocks = ["self_attn", "encoder_attn"];
        for (stack_name, blocks) in [("encoder", &blocks[..1]), ("decoder", &blocks)] {
            for scope in [0, 1].map(|layer| format!("model.{stack_name}.layers.{layer}")) {
                for block in blocks {
                    for part in ["q", "k", "v", "out"] {
                        self.add_with_bias(format!("{scope}.{block}.{part}_proj"), &[WIDTH, WIDTH]);
                    }
                    self.add_with_bias(format!("{scope}.{block}_layer_norm"), &[WIDTH]);
                }
                self.add_with_bias(format!("{scope}.fc1"), &[FEED_FORWARD_WIDTH, WIDTH]);
                self.add_with_bias(format!("{scope}.fc2"), &[WIDTH, FEED_FORWARD_WIDTH]);
                self.add_with_bias(format!("{scope}.final_layer_norm"), &[WIDTH]);
            }
        }
    }

    fn save(&self, directory: &Path, config: &Value) {
        safetensors::save(&self.0, directory.join("model.safetensors")).unwrap();
        fs::write(directory.join("config.json"), config.to_string()).unwrap();
    }
}

/// Writes a SentencePiece model of the letters and a few words, and returns its pieces.
fn write_sentencepiece_model(path: &Path) -> Vec<String> {
    let words = ["<pad>", "</s>", "<unk>", "▁", "▁the", "▁ban", "er"].map(String::from);
    let pieces: Vec<String> = words.into_iter().chain(('a'..='z').map(String::from)).collect();
    let mut model = Vec::new();
    for (index, text) in pieces.iter().enumerate() {
        let mut piece = Vec::new();
        string::encode(1, text, &mut piece);
        float::encode(2, &-1.0, &mut piece);
        int32::encode(3, [3, 3, 2].get(index).unwrap_or(&1), &mut piece);
        bytes::encode(1, &piece, &mut model);
    }
    fs::write(path, model).unwrap();
    pieces
}

pub fn write_marian(directory: &Path) {
    // As in OPUS-MT, the model's token ids differ from SentencePiece's.
    let mut pieces = write_sentencepiece_model(&directory.join("source.spm"));
    pieces.rotate_left(1);
    let ids: HashMap<&String, usize> = pieces.iter().zip(0..).collect();
    fs::write(directory.join("vocab.json"), json!(ids).to_string()).unwrap();
    fs::write(directory.join("tokenizer_config.json"), "{}").unwrap();
    let mut weights = Weights::default();
    weights.add_tensor("model.shared.weight", &[pieces.len(), WIDTH]);
    weights.add_tensor("final_logits_bias", &[1, pieces.len()]);
    weights.add_bart_layers();
    let pad = pieces.len() - 1;
    let config = json!({
        "model_type": "marian", "vocab_size": pieces.len(), "d_model": WIDTH,
        "encoder_layers": 2, "encoder_attention_heads": 2, "encoder_ffn_dim": FEED_FORWARD_WIDTH,
        "decoder_layers": 2, "decoder_attention_heads": 4, "decoder_ffn_dim": FEED_FORWARD_WIDTH,
        "activation_function": "swish", "scale_embedding": true, "max_position_embeddings": 64,
        "eos_token_id": 0, "pad_token_id": pad, "decoder_start_token_id": pad,
    });
    weights.save(directory, &config);
}

/// In the style of T5 1.1: a gated feed-forward block and an output layer of its own.
pub fn write_t5(directory: &Path) {
    let pieces = write_sentencepiece_model(&directory.join("spiece.model")).len();
    let mut weights = Weights::default();
    weights.add_tensor("shared.weight", &[pieces, WIDTH]);
    weights.add_tensor("lm_head.weight", &[pieces, WIDTH]);
    let blocks = ["SelfAttention", "EncDecAttention"];
    for (stack_name, blocks) in [("encoder", &blocks[..1]), ("decoder", &blocks)] {
        let first = format!("{stack_name}.block.0.layer.0.SelfAttention");
        weights.add_tensor(format!("{first}.relative_attention_bias.weight"), &[8, 2]);
        weights.add_tensor(format!("{stack_name}.final_layer_norm.weight"), &[WIDTH]);
        for scope in [0, 1].map(|layer| format!("{stack_name}.block.{layer}.layer")) {
            for (index, block) in blocks.iter().enumerate() {
                for (part, shape) in
                    [("q", [12, WIDTH]), ("k", [12, WIDTH]), ("v", [12, WIDTH]), ("o", [WIDTH, 12])]
                {
                    weights.add_tensor(format!("{scope}.{index}.{block}.{part}.weight"), &shape);
                }
                weights.add_tensor(format!("{scope}.{index}.layer_norm.weight"), &[WIDTH]);
            }
            let scope = format!("{scope}.{}", blocks.len());
            for (part, shape) in [
                ("wi_0", [FEED_FORWARD_WIDTH, WIDTH]),
                ("wi_1", [FEED_FORWARD_WIDTH, WIDTH]),
                ("wo", [WIDTH, FEED_FORWARD_WIDTH]),
            ] {
                weights.add_tensor(format!("{scope}.DenseReluDense.{part}.weight"), &shape);
            }
            weights.add_tensor(format!("{scope}.layer_norm.weight"), &[WIDTH]);
        }
    }
    let config = json!({
        "model_type": "t5", "vocab_size": pieces, "d_model": WIDTH,
        "d_kv": 6, "d_ff": FEED_FORWARD_WIDTH,
        "num_layers": 2, "num_heads": 2, "feed_forward_proj": "gated-gelu",
        "relative_attention_num_buckets": 8, "relative_attention_max_distance": 12,
        "tie_word_embeddings": false, "eos_token_id": 1, "pad_token_id": 0,
        "decoder_start_token_id": 0,
        "task_specific_params": {"translation_en_to_fr": {"prefix": "to fr "}},
    });
    weights.save(directory, &config);
}

/// The same model with a `tokenizer.json` whose token offsets include the preceding space.
pub fn write_t5_with_json(directory: &Path) {
    write_t5(directory);
    let pieces = write_sentencepiece_model(&directory.join("spiece.model"));
    let vocab = Vec::from_iter(pieces.into_iter().map(|piece| (piece, -1.0)));
    let tokenizer = json!({
        "pre_tokenizer": {"type": "Metaspace", "replacement": "▁"},
        "model": {"type": "Unigram", "unk_id": 2, "vocab": vocab},
    });
    fs::write(directory.join("tokenizer.json"), tokenizer.to_string()).unwrap();
}

const FAIRSEQ_SPECIAL_TOKENS: [&str; 4] = ["<s>", "<pad>", "</s>", "<unk>"];
/// BPE merges, by descending priority. `e r` must win over `k e` in "bankers".
const MERGES: [(&str, &str); 7] =
    [("▁", "t"), ("h", "e"), ("e", "r"), ("▁t", "he"), ("a", "n"), ("k", "e"), ("▁", "b")];

fn list_bpe_tokens() -> Vec<String> {
    let merged = MERGES.map(|(left, right)| format!("{left}{right}"));
    merged.into_iter().chain(('a'..='z').chain(['▁']).map(String::from)).collect()
}

fn number_tokens(tokens: impl IntoIterator<Item = String>) -> HashMap<String, usize> {
    FAIRSEQ_SPECIAL_TOKENS.map(String::from).into_iter().chain(tokens).zip(0..).collect()
}

fn write_m2m100_weights(directory: &Path, vocabulary_size: usize) {
    let mut weights = Weights::default();
    weights.add_tensor("model.shared.weight", &[vocabulary_size, WIDTH]);
    weights.add_bart_layers();
    for stack_name in ["encoder", "decoder"] {
        weights.add_with_bias(format!("model.{stack_name}.layer_norm"), &[WIDTH]);
    }
    let config = json!({
        "model_type": "m2m_100", "vocab_size": vocabulary_size, "d_model": WIDTH,
        "encoder_layers": 2, "encoder_attention_heads": 2, "encoder_ffn_dim": FEED_FORWARD_WIDTH,
        "decoder_layers": 2, "decoder_attention_heads": 4, "decoder_ffn_dim": FEED_FORWARD_WIDTH,
        "activation_function": "relu", "scale_embedding": true, "max_position_embeddings": 64,
        "pad_token_id": 1, "eos_token_id": 2, "decoder_start_token_id": 2,
    });
    weights.save(directory, &config);
}

pub fn write_m2m100(directory: &Path) {
    let mut model = Vec::new();
    for (index, text) in ["<unk>".to_owned()].into_iter().chain(list_bpe_tokens()).enumerate() {
        let mut piece = Vec::new();
        string::encode(1, &text, &mut piece);
        float::encode(2, &-(index as f32), &mut piece);
        int32::encode(3, &if index == 0 { 2 } else { 1 }, &mut piece);
        bytes::encode(1, &piece, &mut model);
    }
    let mut trainer_spec = Vec::new();
    int32::encode(3, &2, &mut trainer_spec);
    bytes::encode(2, &trainer_spec, &mut model);
    fs::write(directory.join("sentencepiece.bpe.model"), model).unwrap();
    let ids = number_tokens(list_bpe_tokens().into_iter().rev());
    fs::write(directory.join("vocab.json"), json!(ids).to_string()).unwrap();
    write_m2m100_weights(directory, ids.len() + 100);
}

pub fn write_nllb(directory: &Path) {
    let languages = ["eng_Latn", "fra_Latn", "zho_Hans", "zho_Hant"];
    let ids = number_tokens(list_bpe_tokens().into_iter().chain(languages.map(String::from)));
    let added_tokens = FAIRSEQ_SPECIAL_TOKENS.iter().chain(&languages).map(|&token| {
        json!({
            "id": ids[token], "content": token, "special": true,
            "single_word": false, "lstrip": false, "rstrip": false, "normalized": false,
        })
    });
    let tokenizer = json!({
        "added_tokens": Vec::from_iter(added_tokens),
        "pre_tokenizer": {"type": "Metaspace", "replacement": "▁"},
        "model": {"type": "BPE", "unk_token": "<unk>", "vocab": ids, "merges": MERGES},
    });
    fs::write(directory.join("tokenizer.json"), tokenizer.to_string()).unwrap();
    write_m2m100_weights(directory, ids.len());
}
