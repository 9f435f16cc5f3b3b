//! `polyseme lm convert`

use std::path::PathBuf;

use anyhow::Result;
use polyseme_lm::{LanguageModel, OutputFormat};

use super::output::OutputArgs;

/// Convert an ARPA or KenLM file to the memory-mapped binary format, or a model to ARPA
#[derive(clap::Args)]
#[command(after_help = "Example:\n  polyseme lm convert en.arpa.gz -o en.lm")]
pub struct Args {
    /// A Polyseme, ARPA or KenLM file
    model: PathBuf,
    #[command(flatten)]
    output: OutputArgs,
}

pub fn run(Args { model, output }: Args) -> Result<()> {
    match output.check(std::slice::from_ref(&model))? {
        OutputFormat::Binary => Ok(LanguageModel::compile(model, &output.path).map(drop)?),
        format => output.write_arpa(format, || Ok(LanguageModel::open(model)?)),
    }
}
