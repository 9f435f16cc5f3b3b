//! The progress of long work: a bar with a time estimate on a terminal, plain lines elsewhere.

use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use polyseme::training::Monitor;
use polyseme_util::Progress;

const STEP_COUNT: u64 = 1000;
const SECONDS_BETWEEN_LINES: u64 = 30;

/// Reports the engine's progress through [`run_stage`] and [`log_message`].
pub struct Console;

impl Monitor for Console {
    fn run_stage<T>(
        &self,
        name: &str,
        work: impl FnOnce(Progress) -> polyseme::Result<T>,
    ) -> polyseme::Result<T> {
        run_stage(name, work)
    }

    fn log(&self, message: &str) {
        log_message(message);
    }
}

/// Runs `work` as a stage named like "Aligning words", and prints its duration.
pub fn run_stage<T, E>(name: &str, work: impl FnOnce(Progress) -> Result<T, E>) -> Result<T, E> {
    let style = ProgressStyle::with_template("{msg:32} {bar:24} {percent:>3}%, {eta} left");
    let bar = ProgressBar::new(STEP_COUNT)
        .with_style(style.expect("the template is well-formed"))
        .with_message(name.to_owned());
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(250));
    }
    let printed_line_count = AtomicU64::new(0);
    let result = work(&|fraction| {
        bar.set_position((fraction * STEP_COUNT as f64) as u64);
        let due_line_count = bar.elapsed().as_secs() / SECONDS_BETWEEN_LINES;
        if bar.is_hidden()
            && fraction > 0.0
            && printed_line_count.fetch_max(due_line_count, Ordering::Relaxed) < due_line_count
        {
            let remaining =
                HumanDuration(bar.elapsed().mul_f64((1.0 / fraction - 1.0).clamp(0.0, 1e4)));
            log_message(&format!("{name}: {:.0}%, about {remaining} left", 100.0 * fraction));
        }
    });
    bar.finish_and_clear();
    if result.is_ok() {
        log_message(&format!("{name}: done in {:.1} s", bar.elapsed().as_secs_f64()));
    }
    result
}

/// Writes a line to standard error. A closed pipe does not stop the work.
pub fn log_message(line: &str) {
    let _ = writeln!(io::stderr(), "{line}");
}

pub fn log_warning(message: &str) {
    log_message(&format!("warning: {message}"));
}

/// Quotes a path for a suggested command.
pub fn quote_for_shell(path: &Path) -> String {
    shlex::try_quote(&path.to_string_lossy()).expect("a path holds no NUL").into()
}
