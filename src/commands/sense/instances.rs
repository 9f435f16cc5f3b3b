//! `polyseme sense instances`

use std::io::BufWriter;
use std::path::PathBuf;

use anyhow::Result;
use polyseme::Model;
use polyseme::training::{self, Options};

use crate::commands::progress::Console;
use crate::commands::source::{CorpusArgs, FormatArgs};

/// Export a corpus's labelled instances as a lexical sample
///
/// A line holds, between tabs: the source phrase, its translation there, the index of its first
/// word, the tokenised sentence, the pair's number, and any longer translations that also fit.
#[derive(clap::Args)]
#[command(after_help = "Example:
  polyseme sense instances model corpus.fr corpus.en --words > instances.tsv")]
pub struct Args {
    /// A directory made by `train` or `import`; its phrase table gives the phrases and their senses
    model: PathBuf,
    /// The source text, a sentence per line; or both sides, as a TSV, CSV, `|||`, TMX, PO or XLIFF file
    corpus: PathBuf,
    /// The translations of CORPUS, line for line
    #[arg(value_name = "TGT")]
    target: Option<PathBuf>,
    /// Use these source-target links (`0-0 1-2`, a line per pair) instead of aligning
    #[arg(long, value_name = "FILE")]
    alignment: Option<PathBuf>,
    #[command(flatten)]
    pairs: CorpusArgs,
    #[command(flatten)]
    format: FormatArgs,
    /// Only single words, the targets of WSD
    #[arg(long)]
    words: bool,
}

pub fn run(args: Args) -> Result<()> {
    let model = Model::open(&args.model)?;
    let options = Options {
        alignment: args.alignment,
        source: args.format.to_options(None),
        pairs: args.pairs.to_options(),
        ..Options::new(args.corpus, args.target)
    };
    let max_phrase_length = if args.words { 1 } else { usize::MAX };
    let mut output = BufWriter::new(std::io::stdout());
    Ok(training::write_instances(&model, &options, max_phrase_length, &Console, &mut output)?)
}
