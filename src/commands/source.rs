//! The arguments that describe source text and corpora.

use std::io::Cursor;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use clap::builder::{PossibleValue, TypedValueParser};
use polyseme::input::{InputFormat, SourceOptions};
use polyseme_text::{Language, Lines, PairOptions};

use super::arguments::create_enum_parser;

#[derive(clap::Args)]
pub struct FormatArgs {
    /// How the source is written [default: conllu for a name ending in .conllu, otherwise as the
    /// model was trained, or text]
    #[arg(long, value_name = "FORMAT", value_parser = create_format_parser())]
    input_format: Option<InputFormat>,
}

#[derive(clap::Args)]
pub struct SourceArgs {
    #[command(flatten)]
    format: FormatArgs,
    /// The name of each sentence's document, a line per sentence, so that previous sentences count
    /// as context
    #[arg(long, value_name = "FILE")]
    docs: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct CorpusArgs {
    /// The source language, such as fr, yor or pt-BR [default: the model's, or the file's ending
    /// or header]
    #[arg(long, value_name = "L")]
    src_lang: Option<Language>,
    /// The target language [default: likewise]
    #[arg(long, value_name = "L")]
    tgt_lang: Option<Language>,
    /// The source and target columns of a one-file corpus, counted from 1, such as 2,1
    #[arg(long, value_name = "S,T", value_parser = parse_columns)]
    columns: Option<[usize; 2]>,
}

impl FormatArgs {
    pub fn to_options(&self, documents: Option<PathBuf>) -> SourceOptions {
        SourceOptions { format: self.input_format, documents }
    }
}

impl SourceArgs {
    pub fn to_options(&self) -> SourceOptions {
        self.format.to_options(self.docs.clone())
    }
}

impl CorpusArgs {
    pub fn to_options(&self) -> PairOptions {
        PairOptions {
            languages: [self.src_lang.clone(), self.tgt_lang.clone()],
            columns: self.columns,
        }
    }
}

fn create_format_parser() -> impl TypedValueParser<Value = InputFormat> {
    let formats = [
        (InputFormat::Text, "text", "A sentence per line"),
        (
            InputFormat::Tagged,
            "tagged",
            "A sentence per line, each word as word|TAG or word|TAG|lemma",
        ),
        (InputFormat::Conllu, "conllu", "CoNLL-U, with tags, lemmas and dependencies"),
    ];
    create_enum_parser(
        formats.map(|(format, name, help)| (format, PossibleValue::new(name).help(help))),
    )
}

fn parse_columns(text: &str) -> Result<[usize; 2], &'static str> {
    let parse_index = |number: &str| Some(number.trim().parse::<NonZeroUsize>().ok()?.get() - 1);
    (text.split_once(','))
        .and_then(|(source, target)| Some([parse_index(source)?, parse_index(target)?]))
        .filter(|[source, target]| source != target)
        .ok_or("give two different numbers from 1 up, such as 2,1")
}

/// Reads a sentence from the command line, or standard input for `-`.
pub fn open_sentence_argument(sentence: &str) -> Result<Lines> {
    Ok(match sentence {
        "-" => Lines::open("-")?,
        _ => Lines::new("the sentence", Cursor::new(format!("{sentence}\n")))?,
    })
}
