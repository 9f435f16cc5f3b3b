//! Converts between text and a model's subword token ids.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::Path;

use serde::Deserialize;
use tokenizers::Tokenizer;

use super::config::{Architecture, ModelConfig};
use super::files::ModelFiles;
use super::json::read_json;
use super::sentencepiece;
use crate::{Error, Result};

const UNKNOWN_TOKEN: &str = "<unk>";
/// M2M-100's language tokens are not in `vocab.json`: their ids follow its last id, in this order.
const M2M100_LANGUAGES: &str = "af am ar ast az ba be bg bn br bs ca ceb cs cy da de el en es et \
    fa ff fi fr fy ga gd gl gu ha he hi hr ht hu hy id ig ilo is it ja jv ka kk km kn ko lb lg ln \
    lo lt lv mg mk ml mn mr ms my ne nl no ns oc or pa pl ps pt ro ru sd si sk sl so sq sr ss su \
    sv sw ta th tl tn tr uk ur uz vi wo xh yi yo zh zu";
const WMT21_LANGUAGES: &str = "en ha is ja cs ru zh de";

type Vocabulary = HashMap<String, u32>;

pub struct SubwordTokenizer {
    tokenizer: Tokenizer,
    /// The model's id of each token, which may differ from the id in its SentencePiece model.
    ids: Vocabulary,
    unknown_id: u32,
    /// The tokens that decoding prints; special tokens are omitted.
    output_tokens: HashMap<u32, String>,
    /// The language codes of M2M-100 or NLLB, and their token ids.
    pub language_ids: Vec<(String, u32)>,
    /// Whether the source language token follows the sentence, as in early NLLB fine-tunes.
    pub has_language_suffix: bool,
}

/// The encoder's input for one sentence.
pub struct TokenizedSentence {
    pub ids: Vec<u32>,
    /// Index range in `ids` of the labelled word's tokens.
    pub word_tokens: Range<usize>,
}

/// The relevant keys of `tokenizer_config.json`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct TokenizerConfig {
    separate_vocabs: bool,
    language_codes: Option<String>,
    #[serde(rename = "legacy_behaviour")]
    has_language_suffix: bool,
}

impl SubwordTokenizer {
    pub fn open(files: &ModelFiles, config: &ModelConfig) -> Result<Self> {
        let settings_path = match config.architecture {
            Architecture::T5 => None,
            _ => files.find_optional_file(&["tokenizer_config.json"])?,
        };
        let settings: TokenizerConfig =
            settings_path.map(|path| read_json(&path)).transpose()?.unwrap_or_default();
        let vocabulary_path = match config.architecture {
            Architecture::T5 => None,
            Architecture::Marian => Some(files.find_file(&["vocab.json"])?),
            // NLLB has no `vocab.json`.
            Architecture::M2m100 => files.find_optional_file(&["vocab.json"])?,
        };
        let tokenizer = read_tokenizer(&files.find_file(match config.architecture {
            Architecture::T5 => &["tokenizer.json", "spiece.model"],
            Architecture::Marian => &["source.spm"],
            Architecture::M2m100 if vocabulary_path.is_some() => &["sentencepiece.bpe.model"],
            Architecture::M2m100 => &["tokenizer.json"],
        })?)?;
        let ids: Vocabulary = match &vocabulary_path {
            Some(path) => read_json(path)?,
            None => tokenizer.get_vocab(true),
        };
        let language_ids = match config.architecture {
            Architecture::M2m100 if vocabulary_path.is_some() => {
                let is_wmt21 = settings.language_codes.as_deref() == Some("wmt21");
                let codes = if is_wmt21 { WMT21_LANGUAGES } else { M2M100_LANGUAGES };
                codes.split(' ').map(str::to_owned).zip(ids.len() as u32..).collect()
            }
            Architecture::M2m100 => list_nllb_languages(&tokenizer),
            _ => Vec::new(),
        };

        let mut output_ids = if settings.separate_vocabs {
            read_json(&files.find_file(&["target_vocab.json"])?)?
        } else {
            ids.clone()
        };
        let language_token_ids: HashSet<u32> = language_ids.iter().map(|&(_, id)| id).collect();
        output_ids.retain(|token, id| {
            ![UNKNOWN_TOKEN, "<s>", "<mask>"].contains(&token.as_str())
                && !token.starts_with("<extra_id_")
                && *id != config.pad_token_id
                && !language_token_ids.contains(id)
        });
        Ok(Self {
            tokenizer,
            unknown_id: ids.get(UNKNOWN_TOKEN).copied().unwrap_or(config.pad_token_id),
            ids,
            output_tokens: output_ids.into_iter().map(|(token, id)| (id, token)).collect(),
            language_ids,
            has_language_suffix: settings.has_language_suffix,
        })
    }

    /// The tokens, such as `>>fra<<`, that choose a multilingual Marian model's target language.
    pub fn list_language_tokens(&self) -> Vec<&str> {
        let tokens = self.ids.keys().map(String::as_str);
        let mut tokens: Vec<_> =
            tokens.filter(|token| token.starts_with(">>") && token.ends_with("<<")).collect();
        tokens.sort_unstable();
        tokens
    }

    /// Encodes the text that precedes every sentence.
    pub fn encode_prefix(&self, text: &str) -> Result<Vec<u32>, String> {
        let text = text.trim();
        if !text.starts_with(">>") {
            return Ok(self.encode(&[], text, &[], 0..0)?.ids);
        }
        let id =
            self.ids.get(text).ok_or(format!("the vocabulary has no language token {text}"))?;
        Ok(vec![*id])
    }

    /// Tokenizes `sentence`, and finds the tokens that start within the byte range `word_span`.
    pub fn encode(
        &self,
        prefix: &[u32],
        sentence: &str,
        suffix: &[u32],
        word_span: Range<usize>,
    ) -> Result<TokenizedSentence, String> {
        let encoding = self.tokenizer.encode(sentence, false).map_err(|cause| cause.to_string())?;
        let ids = encoding
            .get_tokens()
            .iter()
            .map(|token| self.ids.get(token).unwrap_or(&self.unknown_id));
        let count_tokens_before = |byte_offset| {
            prefix.len() + encoding.get_offsets().partition_point(|&(start, _)| start < byte_offset)
        };
        Ok(TokenizedSentence {
            ids: prefix.iter().chain(ids).chain(suffix).copied().collect(),
            // Some tokenizers include the preceding space in the offsets of a word's first token.
            word_tokens: count_tokens_before(word_span.start.saturating_sub(1))
                ..count_tokens_before(word_span.end),
        })
    }

    pub fn decode(&self, ids: &[u32]) -> String {
        let tokens = ids.iter().filter_map(|id| self.output_tokens.get(id));
        tokens.map(String::as_str).collect::<String>().replace('▁', " ").trim().into()
    }
}

/// Reads `tokenizer.json` or a SentencePiece model.
fn read_tokenizer(path: &Path) -> Result<Tokenizer> {
    if !path.ends_with("tokenizer.json") {
        return sentencepiece::read_tokenizer(path);
    }
    let mut tokenizer: Tokenizer = read_json(path)?;
    // A saved tokenizer retains the truncation and padding settings of its last call.
    tokenizer.with_padding(None).with_truncation(None).map_err(|cause| Error::file(path, cause))?;
    Ok(tokenizer)
}

/// NLLB's language tokens, such as `fra_Latn`, are the added tokens without angle brackets.
fn list_nllb_languages(tokenizer: &Tokenizer) -> Vec<(String, u32)> {
    let added_tokens = tokenizer.get_added_vocabulary().get_vocab().clone();
    let mut languages = Vec::from_iter(added_tokens);
    languages.retain(|(token, _)| token.contains('_') && !token.starts_with('<'));
    languages.sort_unstable();
    languages
}
