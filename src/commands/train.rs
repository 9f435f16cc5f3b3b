//! `polyseme train`

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::Result;
use bytesize::ByteSize;
use clap::builder::{PossibleValue, TypedValueParser};
use clap::value_parser;
use indicatif::HumanCount;
use polyseme::preprocessing::Preprocessing;
use polyseme::training::{self, Classifier, DEFAULT_MAX_LENGTH, Options, Summary};
use polyseme_eval::escape_control_characters;
use polyseme_phrase_table::{DEFAULT_MAX_PHRASE_LEN, MAX_TRAINED_PHRASE_LEN};
use polyseme_text::Language;

use super::arguments::{create_count_parser, create_enum_parser, parse_memory_size};
use super::extra_corpora::ExtraCorpora;
use super::progress::{Console, log_message, quote_for_shell};
use super::source::{CorpusArgs, SourceArgs};

/// Train a translator on a parallel corpus
///
/// Files may be compressed, and `-` is standard input. If a run is interrupted, the same command
/// resumes it.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  polyseme train corpus.fr corpus.en -o model
  polyseme train bible.zul bible.en --corpus news.tsv --corpus-weights 1,3 --tune -o model
  polyseme train memory.tmx --src-lang de --tgt-lang en --lm-text news.en.gz -o model")]
pub struct Args {
    /// The source text, a sentence per line; or both sides, as a TSV, CSV, `|||`, TMX, PO or XLIFF file
    corpus: PathBuf,
    /// The translations of CORPUS, line for line
    #[arg(value_name = "TGT", conflicts_with = "columns")]
    target: Option<PathBuf>,
    /// The model's directory; a model in it is replaced once the new one is complete
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    #[command(flatten)]
    pairs: CorpusArgs,
    #[command(flatten)]
    extra_corpora: ExtraCorpora,
    /// What a pair of each corpus counts for, CORPUS first, such as 1,5 [default: equal]
    #[arg(long, value_name = "WEIGHTS", value_delimiter = ',')]
    corpus_weights: Vec<f32>,
    /// A bilingual word list, as TSV, CSV or TBX; may be repeated
    #[arg(long, value_name = "FILE")]
    word_list: Vec<PathBuf>,
    /// Also tune, on pairs held out of a provisional model; the final model has all pairs
    #[arg(long)]
    tune: bool,
    /// Split the text on spaces and otherwise leave it alone, now and when translating
    #[arg(long)]
    tokenized: bool,
    /// Use these source-target links (`0-0 1-2`, a line per pair) instead of aligning
    #[arg(long, value_name = "FILE", requires = "tokenized")]
    alignment: Option<PathBuf>,
    /// Return a training segment's own translation when it recurs [default: for TMX, PO and XLIFF]
    #[arg(long)]
    translation_memory: bool,
    /// The classifier that picks translations by context
    #[arg(long, value_name = "NAME", default_value = "network", value_parser = create_classifier_parser())]
    classifier: Classifier,
    /// Train the ensemble only for the phrases of this source text; may be repeated
    #[arg(long, value_name = "FILE")]
    phrases_of: Vec<PathBuf>,
    #[command(flatten)]
    source: SourceArgs,
    /// Target-language text for a second language model; may be repeated
    #[arg(long, value_name = "FILE")]
    lm_text: Vec<PathBuf>,
    /// The longest n-gram of the language model
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = value_parser!(u8).range(1..=polyseme_lm::MAX_ORDER as i64))]
    lm_order: u8,
    /// Drop n-grams seen this often or less, from 1-grams up [default: 0,0,0,1 from 2 million words]
    #[arg(long, value_name = "COUNTS", value_delimiter = ',')]
    lm_prune: Vec<u64>,
    /// Keep the rare phrase pairs and n-grams of a large corpus, and exact scores: a much larger model
    #[arg(long)]
    full: bool,
    /// Translations kept per phrase; 0 keeps all [default: 40, or 30 from 2 million words]
    #[arg(long, value_name = "N")]
    candidates: Option<usize>,
    /// The most words in a phrase
    #[arg(long, value_name = "N", default_value_t = DEFAULT_MAX_PHRASE_LEN, value_parser = create_count_parser(MAX_TRAINED_PHRASE_LEN))]
    max_phrase_length: usize,
    /// Filter out pairs with more words than this on a side
    #[arg(long, value_name = "N", default_value_t = DEFAULT_MAX_LENGTH as u16, value_parser = value_parser!(u16).range(1..=1000))]
    max_length: u16,
    /// Memory to work within, such as 8G; the rest goes to disk [default: half of the machine's]
    #[arg(long, value_name = "SIZE", value_parser = parse_memory_size)]
    memory: Option<usize>,
}

fn create_classifier_parser() -> impl TypedValueParser<Value = Classifier> {
    let classifiers = [
        (Classifier::Network, "network", "A small recurrent network shared by all phrases"),
        (
            Classifier::Ensemble,
            "ensemble",
            "The ensemble of Carpuat and Wu (2007), one for each phrase",
        ),
        (Classifier::None, "none", "No sense model: translations ignore context"),
    ];
    create_enum_parser(
        classifiers
            .map(|(classifier, name, help)| (classifier, PossibleValue::new(name).help(help))),
    )
}

pub fn run(args: Args) -> Result<()> {
    let start_time = Instant::now();
    let options = Options {
        corpus: args.corpus,
        target: args.target,
        pairs: args.pairs.to_options(),
        extra_corpora: args.extra_corpora.0,
        corpus_weights: args.corpus_weights,
        word_lists: args.word_list,
        tune: args.tune,
        tokenized: args.tokenized,
        alignment: args.alignment,
        source: args.source.to_options(),
        lm_texts: args.lm_text,
        lm_order: args.lm_order.into(),
        lm_prune: args.lm_prune,
        max_length: args.max_length.into(),
        max_phrase_length: args.max_phrase_length,
        candidates: args.candidates,
        classifier: args.classifier,
        phrases_of: args.phrases_of,
        translation_memory: args.translation_memory,
        full: args.full,
        memory_budget: args.memory.unwrap_or_else(training::compute_default_budget),
    };
    let summary = training::train(&options, &args.output, &Console)?;
    log_message(&format_summary(&summary, &args.output, start_time.elapsed().as_secs_f64()));
    Ok(())
}

fn format_summary(summary: &Summary, directory: &Path, seconds: f64) -> String {
    let format_count = |count: usize| HumanCount(count as u64);
    let pair_count = format_count(summary.pair_count);
    let [source_word_count, target_word_count] = summary.word_counts.map(format_count);
    let filtered = match summary.filter_counts.total() {
        0 => "none".into(),
        total => format!("{} ({})", format_count(total), summary.filter_counts),
    };
    let mut text = match &summary.preprocessing {
        Preprocessing::Tokenized => "tokenised, and left as it is".into(),
        Preprocessing::Raw { source, target } => format!(
            "raw, {} to {}",
            format_language(&source.language, "--src-lang"),
            format_language(&target.language, "--tgt-lang")
        ),
    };
    if let Some(selection) = &summary.selection {
        text += &format!(", from {}", escape_control_characters(selection));
    }
    let (model, size) = (quote_for_shell(directory), ByteSize(summary.byte_count).display().si());
    let translate = format!("  polyseme translate {model} INPUT");
    let next_steps = match summary.is_tuned {
        true => format!("Next, translate:\n{translate}"),
        false => format!(
            "Next, translate, or first tune on about 1,000 pairs that were not trained on:
{translate}
  polyseme tune {model} SOURCE REFERENCE
Without such pairs, train with --tune."
        ),
    };
    format!(
        "\nTrained {model} ({size}) in {seconds:.1} s
  Pairs:    {pair_count}, with {source_word_count} source and {target_word_count} target words
  Filtered: {filtered}
  Text:     {text}

{next_steps}"
    )
}

fn format_language(language: &Language, flag: &str) -> String {
    if *language == Language::undetermined() {
        return format!("an unnamed language (general rules; see {flag})");
    }
    language.to_string()
}
