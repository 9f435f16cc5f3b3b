//! `polyseme lm`

mod build;
mod convert;
mod output;
mod query;

use anyhow::Result;
use clap::Subcommand;

/// Build, convert and query n-gram language models
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  polyseme lm build train.en -o en.lm\n  polyseme lm query en.lm test.en"
)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Build(build::Args),
    Convert(convert::Args),
    Query(query::Args),
}

pub fn run(args: Args) -> Result<()> {
    match args.command {
        Command::Build(args) => build::run(args),
        Command::Convert(args) => convert::run(args),
        Command::Query(args) => query::run(args),
    }
}
