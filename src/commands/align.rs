//! `polyseme align`

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::builder::TypedValueParser;
use polyseme_align::{Aligner, Heuristic};
use polyseme_storage::OverwritePolicy;
use polyseme_storage::model_file::ModelFileWriter;
use polyseme_text::{Corpus, Pairs, Text, format_links};

use super::arguments::create_enum_parser;
use super::progress::run_stage;
use super::source::CorpusArgs;

/// Align the words of a tokenised parallel corpus
///
/// Writes one line for each pair, such as `0-0 1-2 2-1`: source and target positions, counted from
/// 0. Words are separated by spaces, so run raw text through `polyseme tokenize` first.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  polyseme align corpus.fr corpus.en --save fr-en.aligner > corpus.links
  polyseme align new.fr new.en --load fr-en.aligner > new.links")]
pub struct Args {
    /// The source side, or both sides as a TSV, CSV, `|||`, TMX, PO or XLIFF file
    source: PathBuf,
    /// The target side, line for line
    #[arg(conflicts_with = "columns")]
    target: Option<PathBuf>,
    #[command(flatten)]
    pairs: CorpusArgs,
    /// The symmetrisation heuristic. `forward` gives each target word at most one link, and
    /// `reverse` each source word
    #[arg(long, value_name = "NAME", value_parser = create_heuristic_parser())]
    #[arg(default_value = Heuristic::default().name())]
    heuristic: Heuristic,
    /// Save the trained aligner to this file
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Replace the --save file even if it is not a saved aligner
    #[arg(long, requires = "save")]
    force: bool,
    /// Use a saved aligner instead of training one
    #[arg(long, value_name = "FILE", conflicts_with = "save")]
    load: Option<PathBuf>,
}

fn create_heuristic_parser() -> impl TypedValueParser<Value = Heuristic> {
    create_enum_parser(Heuristic::ALL.map(|heuristic| (heuristic, heuristic.name().into())))
}

pub fn run(args: Args) -> Result<()> {
    if let Some(path) = &args.save {
        let inputs = args.target.iter().chain([&args.source]);
        OverwritePolicy::new(args.force)
            .with_inputs(inputs)
            .check(path, &Aligner::output_kind())?;
        ModelFileWriter::check_destination(path)?;
    }
    let loaded = args.load.map(Aligner::open).transpose()?;
    let pairs = Pairs::open(&args.source, args.target.as_deref(), &args.pairs.to_options())?;
    let [source, target] = pairs.sides;
    let encode_text = |text: Text| text.lines().collect::<Corpus>();
    let (source, target) = rayon::join(|| encode_text(source), || encode_text(target));

    let corpus_name = || format!("the corpus {}", args.source.display());
    let aligner = match loaded {
        Some(aligner) => aligner,
        None => {
            run_stage("Training the aligner", |progress| Aligner::train(&source, &target, progress))
                .with_context(corpus_name)?
        }
    };
    args.save.map(|path| aligner.save(path)).transpose()?;
    let alignments = run_stage("Aligning words", |progress| {
        aligner.align(&source, &target, args.heuristic, progress)
    })
    .with_context(corpus_name)?;

    let (mut output, mut line) = (io::BufWriter::new(io::stdout().lock()), String::new());
    for links in alignments.iter() {
        line.clear();
        format_links(links.iter().copied(), &mut line);
        writeln!(output, "{line}")?;
    }
    Ok(output.flush()?)
}
