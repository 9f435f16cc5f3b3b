//! `polyseme import`

use std::path::PathBuf;

use anyhow::Result;
use polyseme::moses;

use super::progress::{log_message, quote_for_shell, run_stage};

/// Compile a Moses or Pharaoh model, so that it starts at once
///
/// The directory also gets a moses.ini that names the compiled files, for `polyseme -f`.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  polyseme import moses.ini -o model")]
pub struct Args {
    /// The configuration; as in Moses, its paths start from the working directory
    ini: PathBuf,
    /// The model's directory; a model in it is replaced once the new one is complete
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// Translations kept per phrase; 0 keeps all, as -f does
    #[arg(long, value_name = "N", default_value_t = 0)]
    candidates: usize,
}

pub fn run(args: Args) -> Result<()> {
    let messages =
        run_stage("Compiling", |_| moses::import(&args.ini, &args.output, args.candidates))?;
    messages.iter().for_each(|message| log_message(message));
    log_message(&format!(
        "Next, translate tokenised text:\n  polyseme translate {} INPUT",
        quote_for_shell(&args.output)
    ));
    Ok(())
}
