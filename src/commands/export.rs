//! `polyseme export`

use std::path::PathBuf;

use anyhow::Result;
use polyseme::model::INI_FILE;
use polyseme::{Model, moses};

use super::progress::{log_message, quote_for_shell, run_stage};

/// Write a model as Moses' text tables, an ARPA file and a moses.ini
///
/// The weights are the baseline's, as Moses cannot use the sense model.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  polyseme export model -o for-moses")]
pub struct Args {
    /// A directory made by `train` or `import`
    model: PathBuf,
    /// A new directory, or one that `export` made
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Write only the phrases that this source text needs; may be repeated
    #[arg(long, value_name = "FILE")]
    phrases_of: Vec<PathBuf>,
}

pub fn run(args: Args) -> Result<()> {
    let model = Model::open(&args.model)?;
    let messages =
        run_stage("Exporting", |_| moses::export(&model, &args.phrases_of, &args.output))?;
    messages.iter().for_each(|message| log_message(message));
    log_message(&format!(
        "Next:\n  cd {} && moses -f {} < INPUT",
        quote_for_shell(&args.output),
        INI_FILE
    ));
    Ok(())
}
