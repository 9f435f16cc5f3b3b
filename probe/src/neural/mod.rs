//! T5, Marian and M2M-100 (including NLLB) translation models, run on candle.

mod activation;
mod attention;
mod config;
mod decoder;
mod encoder;
mod files;
mod hub;
mod in_place;
mod json;
mod layers;
mod legacy_torch;
mod loader;
mod model;
mod prompt;
mod sentencepiece;
mod sinusoids;
mod tokenizer;
mod weights;

pub use model::NeuralModel;
pub use prompt::PromptOptions;
