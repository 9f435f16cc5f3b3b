//! `polyseme serve`

use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use polyseme_server::Settings;
use polyseme_text::Language;

use super::arguments::create_count_parser;
use super::progress::log_message;

/// Translate over HTTP, with LibreTranslate's API and a web page
///
/// If the environment variable POLYSEME_API_KEY is set, requests must send that key as `api_key`.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  polyseme serve model
  polyseme serve fr-en en-fr --port 8080 --learn")]
pub struct Args {
    /// Model directories, one per language pair; each is reopened when it is retrained or tuned
    #[arg(value_name = "MODEL", required = true)]
    models: Vec<PathBuf>,
    /// The address to listen on; any but a loopback address needs POLYSEME_API_KEY
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1")]
    host: IpAddr,
    /// The port to listen on; 0 selects a free one
    #[arg(long, value_name = "N", default_value_t = 5000)]
    port: u16,
    /// Accept corrections, and store them in the model as `update` does
    #[arg(long)]
    learn: bool,
    /// Terms and the translations to enforce, as in `translate`; it needs a single MODEL
    #[arg(long, value_name = "FILE")]
    glossary: Option<PathBuf>,
    /// The time limit for receiving a request, and for translating it
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = create_count_parser(86_400))]
    timeout: usize,
    /// Refuse requests while this many are running or queued
    #[arg(long, value_name = "N", default_value_t = 256, value_parser = create_count_parser(100_000))]
    max_requests: usize,
    /// The source language of a model that names none, such as a --tokenized one [default: und]
    #[arg(long, value_name = "L")]
    src_lang: Option<Language>,
    /// The target language, likewise
    #[arg(long, value_name = "L")]
    tgt_lang: Option<Language>,
}

pub fn run(args: Args) -> Result<()> {
    ensure!(
        args.glossary.is_none() || args.models.len() == 1,
        "a glossary belongs to one language pair, so --glossary needs a single MODEL"
    );
    // A panic's message may quote a user's text, so only its location is logged.
    std::panic::set_hook(Box::new(|panic| {
        let location = panic.location().map(ToString::to_string).unwrap_or_default();
        log_message(&format!("internal error at {location}"));
    }));
    let settings = Settings {
        model_directories: args.models,
        glossary: args.glossary,
        address: SocketAddr::new(args.host, args.port),
        api_key: std::env::var("POLYSEME_API_KEY").ok().filter(|key| !key.is_empty()),
        accepts_suggestions: args.learn,
        timeout: Duration::from_secs(args.timeout as u64),
        max_request_count: args.max_requests,
        default_languages: [args.src_lang, args.tgt_lang]
            .map(|language| language.unwrap_or_else(Language::undetermined)),
        log: log_message,
    };
    Ok(polyseme_server::serve(settings)?)
}
