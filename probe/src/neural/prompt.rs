//! The special tokens that tell a model which languages to translate between.

use polyseme_text::Language;

use super::config::{Architecture, ModelConfig};
use super::tokenizer::SubwordTokenizer;
use crate::{Error, Result};

/// Selects T5's task prefix, or the language tokens of M2M-100 and NLLB. Marian uses only `prefix`.
#[derive(Clone, Copy, Debug)]
pub struct PromptOptions<'a> {
    /// A language code such as `en`, or a model's own, such as `eng_Latn`.
    pub source_language: &'a str,
    pub target_language: &'a str,
    /// Text before each sentence, or a Marian language token such as `>>fra<<`. It replaces T5's
    /// task prefix.
    pub prefix: Option<&'a str>,
}

/// The token ids around every source sentence, and at the start of every translation.
pub struct Prompt {
    pub prefix_ids: Vec<u32>,
    pub suffix_ids: Vec<u32>,
    pub forced_token_id: Option<u32>,
}

impl Prompt {
    pub fn new(
        model_name: &str,
        options: PromptOptions,
        config: &ModelConfig,
        tokenizer: &SubwordTokenizer,
    ) -> Result<Self> {
        let create_error = |message| Error::invalid_model(model_name, message);
        let prefix = match options.prefix {
            Some(prefix) => prefix,
            None => select_default_prefix(options, config, tokenizer)
                .map_err(|message| Error::MissingPrefix { model: model_name.into(), message })?,
        };
        let mut prompt = Self {
            prefix_ids: tokenizer.encode_prefix(prefix).map_err(create_error)?,
            suffix_ids: vec![config.eos_token_id],
            forced_token_id: None,
        };
        if config.architecture == Architecture::M2m100 {
            let find_id = |code| {
                find_language_id(&tokenizer.language_ids, code)
                    .map_err(|message| Error::UnknownLanguage { model: model_name.into(), message })
            };
            let source_language_id = find_id(options.source_language)?;
            if tokenizer.has_language_suffix {
                prompt.suffix_ids.push(source_language_id);
            } else {
                prompt.prefix_ids.insert(0, source_language_id);
            }
            prompt.forced_token_id = Some(find_id(options.target_language)?);
        }
        Ok(prompt)
    }
}

fn select_default_prefix<'a>(
    options: PromptOptions,
    config: &'a ModelConfig,
    tokenizer: &SubwordTokenizer,
) -> Result<&'a str, String> {
    let PromptOptions { source_language: source, target_language: target, .. } = options;
    match (config.architecture, &tokenizer.list_language_tokens()[..]) {
        (Architecture::T5, _) => config
            .get_translation_prefix(source, target)
            .ok_or(format!("config.json defines no prefix for `{source}` to `{target}`")),
        (Architecture::Marian, [first, _, ..]) => Err(format!(
            "the model has several target languages and needs a prefix such as '{first}'"
        )),
        _ => Ok(""),
    }
}

/// Finds `code` itself, or else the only compatible code: `fr` selects NLLB's `fra_Latn`.
fn find_language_id(language_ids: &[(String, u32)], code: &str) -> Result<u32, String> {
    if let Some((_, id)) = language_ids.iter().find(|(model_code, _)| model_code == code) {
        return Ok(*id);
    }
    let language = code.parse::<Language>().map_err(|cause| cause.to_string())?;
    let matches = Vec::from_iter(language_ids.iter().filter(|(model_code, _)| {
        model_code.parse().is_ok_and(|model_language| language.is_compatible_with(&model_language))
    }));
    match matches[..] {
        [] => Err(format!("the vocabulary has no token for the language `{code}`")),
        [(_, id)] => Ok(*id),
        _ => {
            let codes = Vec::from_iter(matches.iter().map(|(model_code, _)| model_code.as_str()));
            Err(format!("the language `{code}` matches {}", codes.join(" and ")))
        }
    }
}
