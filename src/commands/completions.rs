//! `polyseme completions`

use std::io::Write;

use anyhow::Result;

/// Print a completion script for your shell
#[derive(clap::Args)]
#[command(after_help = "Example:\n  source <(polyseme completions bash)")]
pub struct Args {
    shell: clap_complete::Shell,
}

pub fn run(args: Args, mut command: clap::Command) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "polyseme", &mut script);
    Ok(std::io::stdout().write_all(&script)?)
}
