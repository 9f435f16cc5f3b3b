use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use polyseme_eval::{CorpusScores, Output, References, WORDNET_INSTALL_HINT};

use super::{progress, scoring};

/// Score a translation against references
#[derive(clap::Args)]
#[command(after_help = "Example:\n  polyseme eval output.en reference.en --metrics bleu,chrf")]
pub struct Args {
    /// The system's output: one sentence per line, or the JSON lines of `translate`
    #[arg(value_name = "HYP")]
    hypothesis: PathBuf,
    /// Reference translations, one file per reference
    #[arg(value_name = "REF", required = true)]
    references: Vec<PathBuf>,
    #[command(flatten)]
    scoring: scoring::Args,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

pub fn run(args: Args) -> Result<()> {
    let references = References::read(&args.references)?;
    let outputs = Output::read_all(&args.hypothesis, &references)?;
    let options = args.scoring.build_options(&references);
    let scores =
        CorpusScores::compute(&outputs, &references, &args.scoring.select_metrics(), &options)?;
    let text = match args.format {
        Format::Text => scores.format_text(),
        Format::Json => {
            if !scores.is_complete() {
                progress::log_message(WORDNET_INSTALL_HINT);
            }
            scores.format_json()
        }
    };
    Ok(std::io::stdout().write_all(text.as_bytes())?)
}
