//! Builds a tokenizer from a SentencePiece model, for checkpoints without `tokenizer.json`.

use std::path::Path;

use polyseme_storage::WithPath;
use prost::Message;
use tokenizers::Tokenizer;
use tokenizers::models::bpe::{BPE, Vocab};
use tokenizers::models::unigram::Unigram;
use tokenizers::normalizers::Precompiled;
use tokenizers::pre_tokenizers::metaspace::Metaspace;
use tokenizers::pre_tokenizers::sequence::Sequence;
use tokenizers::pre_tokenizers::whitespace::WhitespaceSplit;

use crate::{Error, Result};

const UNIGRAM_MODEL: i32 = 1;
const BPE_MODEL: i32 = 2;
const UNKNOWN_PIECE: i32 = 2;

/// The fields of SentencePiece's `ModelProto` that affect tokenization.
#[derive(Message)]
struct ModelProto {
    #[prost(message, repeated, tag = "1")]
    pieces: Vec<Piece>,
    #[prost(message, optional, tag = "2")]
    trainer: Option<TrainerSpec>,
    #[prost(message, optional, tag = "3")]
    normalizer: Option<NormalizerSpec>,
}

#[derive(Message)]
struct Piece {
    #[prost(string, tag = "1")]
    text: String,
    #[prost(float, tag = "2")]
    score: f32,
    #[prost(int32, tag = "3")]
    piece_type: i32,
}

#[derive(Message)]
struct TrainerSpec {
    #[prost(int32, optional, tag = "3")]
    algorithm: Option<i32>,
    #[prost(bool, tag = "35")]
    byte_fallback: bool,
}

#[derive(Message)]
struct NormalizerSpec {
    #[prost(bytes = "vec", tag = "2")]
    character_map: Vec<u8>,
}

pub fn read_tokenizer(path: &Path) -> Result<Tokenizer> {
    build_tokenizer(&std::fs::read(path).with_path(path)?)
        .map_err(|cause| Error::file(path, format!("cannot use this SentencePiece model: {cause}")))
}

fn build_tokenizer(bytes: &[u8]) -> tokenizers::Result<Tokenizer> {
    let model = ModelProto::decode(bytes)?;
    let trainer = model.trainer.unwrap_or_default();
    let unknown_id = model.pieces.iter().position(|piece| piece.piece_type == UNKNOWN_PIECE);
    let unknown_id = unknown_id.ok_or("no piece has the type UNKNOWN")?;
    let mut tokenizer = match trainer.algorithm.unwrap_or(UNIGRAM_MODEL) {
        UNIGRAM_MODEL => {
            let pieces = model.pieces.into_iter().map(|piece| (piece.text, piece.score.into()));
            Tokenizer::new(Unigram::from(
                pieces.collect(),
                Some(unknown_id),
                trainer.byte_fallback,
            )?)
        }
        BPE_MODEL => Tokenizer::new(build_bpe(&model.pieces, unknown_id, trainer.byte_fallback)?),
        _ => return Err("expected a unigram or BPE model".into()),
    };
    let character_map = model.normalizer.unwrap_or_default().character_map;
    if !character_map.is_empty() {
        tokenizer.with_normalizer(Some(Precompiled::from(&character_map)?))?;
    }
    let steps = vec![WhitespaceSplit.into(), Metaspace::default().into()];
    tokenizer.with_pre_tokenizer(Some(Sequence::new(steps)));
    Ok(tokenizer)
}

/// SentencePiece stores no merge list: it merges the adjacent pair whose concatenation has the
/// highest score. So every split of a piece into two pieces is a merge, ranked by that score.
fn build_bpe(pieces: &[Piece], unknown_id: usize, byte_fallback: bool) -> tokenizers::Result<BPE> {
    let vocabulary: Vocab = pieces.iter().map(|piece| piece.text.clone()).zip(0..).collect();
    let mut ranked_pieces = Vec::from_iter(pieces);
    ranked_pieces.sort_by(|left, right| right.score.total_cmp(&left.score));
    let merges = ranked_pieces
        .iter()
        .flat_map(|Piece { text, .. }| {
            text.char_indices().skip(1).map(|(index, _)| text.split_at(index))
        })
        .filter(|&(left, right)| vocabulary.contains_key(left) && vocabulary.contains_key(right))
        .map(|(left, right)| (left.to_owned(), right.to_owned()))
        .collect();
    BPE::builder()
        .vocab_and_merges(vocabulary, merges)
        .unk_token(pieces[unknown_id].text.clone())
        .fuse_unk(true)
        .byte_fallback(byte_fallback)
        .build()
}
