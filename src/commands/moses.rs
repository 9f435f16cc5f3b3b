//! `polyseme -f moses.ini ...`: the decoder under Moses' and Pharaoh's command lines.

use std::io::{self, Write};

use anyhow::Result;
use clap::error::ErrorKind;
use polyseme::moses::{Error, Frontend, LineOutput, Parameters, Setup};
use polyseme_util::stream_in_order;

use super::arguments::start_threads;
use super::progress::log_message;
use super::streaming::SkippedSentences;

/// Whether `arguments` start with a flag rather than a command, and name an ini file.
pub fn is_moses_command_line(arguments: &[String]) -> bool {
    let is_config_flag = |argument: &String| {
        ["-f", "--f", "-config", "--config", "-version"].contains(&argument.as_str())
    };
    arguments.first().is_some_and(|first| first.starts_with('-'))
        && arguments.iter().any(is_config_flag)
}

pub fn run(arguments: &[String]) -> Result<()> {
    let flags = Parameters::from_arguments(arguments)
        .map_err(|error| clap::Error::raw(ErrorKind::InvalidValue, format!("{error}\n")))?;
    if flags.contains("version") {
        return Ok(writeln!(io::stdout(), "polyseme {}", env!("CARGO_PKG_VERSION"))?);
    }
    let mut parameters = flags.merge_with_ini()?;
    let uses_all_cores =
        parameters.get::<String>("threads")?.is_none_or(|threads| threads == "all");
    start_threads(if uses_all_cores { None } else { parameters.get("threads")? })?;

    let setup = Setup::new(&mut parameters)?;
    setup.warnings.iter().for_each(|warning| log_message(warning));
    if parameters.is_enabled("show-weights")? {
        return Ok(io::stdout().write_all(setup.format_weights().as_bytes())?);
    }

    let (frontend, lines, mut output_files) = Frontend::open(&setup, &parameters)?;
    let (path, skipped) = (lines.path().to_owned(), SkippedSentences::default());
    let reporter = skipped.clone();
    let work = move |(index, line): (usize, polyseme_storage::Result<String>)| -> Result<_, Error> {
        let locate_error = |error: polyseme::Error| error.at_line(&path, index + 1);
        let LineOutput { texts, warning } =
            frontend.translate_line(index, &line?).map_err(locate_error)?;
        match warning.map(locate_error) {
            Some(error) if error.is_sentence_limit() => reporter.report(&error),
            Some(error) => log_message(&format!("{error}; its tags are read as words")),
            None => {}
        }
        Ok(texts)
    };
    stream_in_order(lines.enumerate(), work, move |texts| {
        output_files.write_texts(&texts, &mut io::stdout())
    })?;
    skipped.check()
}
