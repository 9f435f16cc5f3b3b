//! The top-level command line, and the dispatch to each command.

use std::num::NonZeroUsize;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

#[cfg(feature = "probe")]
use crate::commands::probe;
use crate::commands::{
    align, compare, completions, demo, eval, experiment, explain, export, import, lm, moses, sense,
    serve, start_threads, tokenize, train, translate, tune, update,
};

/// Phrase-based machine translation that picks translations by context
#[derive(Parser)]
#[command(
    version,
    after_help = "Examples:\n  polyseme demo\n  polyseme -f moses.ini < input   (in place of Moses, with its flags)"
)]
struct Cli {
    /// Worker threads; results are the same for any number [default: all cores]
    #[arg(long, global = true, value_name = "N", display_order = 100)]
    threads: Option<NonZeroUsize>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Demo(demo::Args),
    Tune(tune::Args),
    Translate(translate::Args),
    Serve(serve::Args),
    Train(train::Args),
    Update(update::Args),
    Explain(explain::Args),
    Sense(sense::Args),
    Lm(lm::Args),
    Align(align::Args),
    Tokenize(tokenize::Args),
    Eval(eval::Args),
    Compare(compare::Args),
    Experiment(experiment::Args),
    #[cfg(feature = "probe")]
    Probe(probe::Args),
    Import(import::Args),
    Export(export::Args),
    Completions(completions::Args),
}

/// Runs the process's command line, which is either Polyseme's own or Moses'.
pub fn run_command_line() -> Result<()> {
    let arguments = std::env::args_os().skip(1).map(|argument| argument.to_string_lossy().into());
    let arguments: Vec<String> = arguments.collect();
    if moses::is_moses_command_line(&arguments) {
        moses::run(&arguments)
    } else {
        Cli::parse().run()
    }
}

impl Cli {
    fn run(self) -> Result<()> {
        start_threads(self.threads)?;
        match self.command {
            Command::Demo(args) => demo::run(args),
            Command::Tune(args) => tune::run(args),
            Command::Translate(args) => translate::run(args),
            Command::Serve(args) => serve::run(args),
            Command::Train(args) => train::run(args),
            Command::Update(args) => update::run(args),
            Command::Explain(args) => explain::run(args),
            Command::Sense(args) => sense::run(args),
            Command::Lm(args) => lm::run(args),
            Command::Align(args) => align::run(args),
            Command::Tokenize(args) => tokenize::run(args),
            Command::Eval(args) => eval::run(args),
            Command::Compare(args) => compare::run(args),
            Command::Experiment(args) => experiment::run(args),
            #[cfg(feature = "probe")]
            Command::Probe(args) => probe::run(args),
            Command::Import(args) => import::run(args),
            Command::Export(args) => export::run(args),
            Command::Completions(args) => completions::run(args, Self::command()),
        }
    }
}
