//! `polyseme probe`: word senses in neural encoders and in any system's translations.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Result, anyhow};
use clap::ArgGroup;
use polyseme_probe::{Error, ProbeConfig, ProbeDataset, ProbeMonitor, SenseDataset, run_probe};
use polyseme_util::Progress;

use super::compare::parse_named_file;
use super::progress::{Console, log_message, run_stage};

const EXAMPLES: &str = "Examples:
  polyseme probe right.tsv like.tsv --model google-t5/t5-small -o probed
  polyseme probe like.tsv --states lstm=like.npy --system lstm=like.fr --accepted fr.tsv -o probed
  polyseme probe --mucow mucow/en-de.text.txt --system ours=output.de -o scored";

/// Probe neural encoders for word senses, and score any system's sense choices
#[derive(clap::Args)]
#[command(
    after_help = EXAMPLES,
    group = ArgGroup::new("subjects").required(true).multiple(true),
    group = ArgGroup::new("judge"),
)]
pub struct Args {
    /// Labelled sentences: an optional word, the sense, the token index and the sentence
    #[arg(required_unless_present = "mucow")]
    senses: Vec<PathBuf>,
    /// A T5, Marian, M2M-100 or NLLB model: a directory, or NAME[@REVISION] on Hugging Face;
    /// may be repeated
    #[arg(long, group = "subjects")]
    model: Vec<String>,
    /// States from another toolkit, as .npy or safetensors with a row per example; may be repeated
    #[arg(long, group = "subjects", value_name = "NAME=FILE", value_parser = parse_named_file)]
    states: Vec<(String, PathBuf)>,
    /// Translations, a line per example, of the encoder so named or any system; may be repeated
    #[arg(long, group = "subjects", value_name = "NAME=FILE", value_parser = parse_named_file)]
    #[arg(requires = "judge")]
    system: Vec<(String, PathBuf)>,
    /// Judge translations by this file of senses and their accepted target words
    #[arg(long, group = "judge", value_name = "FILE")]
    accepted: Option<PathBuf>,
    /// Judge translations of this MuCoW source file, which has its key and domain files beside it
    #[arg(long, group = "judge", value_name = "FILE")]
    #[arg(conflicts_with_all = ["senses", "states", "source_lang", "target_lang", "save_states"])]
    mucow: Option<PathBuf>,
    /// The language of the sentences, for T5, M2M-100 and NLLB
    #[arg(long, value_name = "CODE", default_value = "en")]
    source_lang: String,
    /// The language that T5, M2M-100 and NLLB translate into
    #[arg(long, value_name = "CODE", default_value = "fr")]
    target_lang: String,
    /// Text to put before each sentence instead of T5's own prefix, or a token such as '>>fra<<'
    #[arg(long, value_name = "TEXT", conflicts_with = "target_lang")]
    prefix: Option<String>,
    /// Also write each model's states to DIR/states
    #[arg(long, requires = "model")]
    save_states: bool,
    /// Seed for the folds and the shuffled labels
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// The directory for report.html, results.json and the plots
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
}

pub fn run(args: Args) -> Result<()> {
    let dataset = match args.mucow {
        Some(path) => ProbeDataset::Mucow(path),
        None => ProbeDataset::Senses(SenseDataset {
            sense_paths: args.senses,
            states: args.states,
            accepted_path: args.accepted,
            source_language: args.source_lang,
            target_language: args.target_lang,
            saves_states: args.save_states,
        }),
    };
    let config = ProbeConfig {
        dataset,
        models: args.model,
        systems: args.system,
        prefix: args.prefix,
        seed: args.seed,
        output_directory: args.output,
    };
    let summary = run_probe(&config, &Console).map_err(add_flag_hint)?;
    log_message(&format!("Wrote {}", config.output_directory.join("report.html").display()));
    Ok(io::stdout().write_all(summary.as_bytes())?)
}

fn add_flag_hint(error: Error) -> anyhow::Error {
    let hint = match error {
        Error::Input(error) => return error.into(),
        Error::UnsupportedArchitecture { .. } => "export its states and pass them with --states",
        Error::MissingPrefix { .. } => "pass one with --prefix",
        Error::UnknownLanguage { .. } => "select languages with --source-lang and --target-lang",
        Error::DuplicateName(_) => "name each with NAME=FILE",
        Error::NoTranslations => "add --system NAME=FILE",
        _ => return error.into(),
    };
    anyhow!("{error}\nhint: {hint}")
}

impl ProbeMonitor for Console {
    fn run_stage<T>(
        &self,
        name: &str,
        work: impl FnOnce(Progress) -> Result<T, Error>,
    ) -> Result<T, Error> {
        run_stage(name, work)
    }

    fn log_message(&self, message: &str) {
        log_message(message);
    }
}
