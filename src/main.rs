//! The `polyseme` program: parses the command line, runs one command and reports its error.

mod cli;
mod commands;
mod hints;

use std::io::ErrorKind;
use std::process::ExitCode;

fn main() -> ExitCode {
    match cli::run_command_line() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => report_error(error),
    }
}

fn report_error(mut error: anyhow::Error) -> ExitCode {
    if let Some(usage_error) = error.downcast_ref::<clap::Error>() {
        usage_error.exit();
    }
    match hints::find_output_error(&error).map(std::io::Error::kind) {
        Some(ErrorKind::BrokenPipe) => return ExitCode::SUCCESS,
        Some(ErrorKind::StorageFull) => error = error.context("standard output"),
        _ => {}
    }
    eprintln!("error: {error:#}");
    if let Some(hint) = hints::find_hint(&error) {
        eprintln!("hint: {hint}");
    }
    ExitCode::FAILURE
}
