//! Progress reporting for long jobs.

use polyseme_util::Progress;

use crate::error::Result;

/// Observes training and experiments.
pub trait Monitor {
    /// Runs `work`, the stage called `name`. Returning an error instead cancels the job.
    fn run_stage<T>(&self, name: &str, work: impl FnOnce(Progress) -> Result<T>) -> Result<T>;

    fn log(&self, message: &str);
}
