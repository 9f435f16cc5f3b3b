//! Runs the engine without the GIL, while the calling thread handles signals and reports progress.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;

use polyseme_engine::Result;
use polyseme_engine::training::Monitor;
use polyseme_util::Progress;
use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;

use crate::arguments::check_range;
use crate::errors::convert_error;

const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// Set when a signal handler or the reporter raises an exception.
#[derive(Clone, Default)]
pub struct Cancellation(Arc<AtomicBool>);

impl Cancellation {
    /// Unwinds to [`JobSettings::run`] if the job is cancelled. The engine's progress callbacks
    /// cannot return an error, and unwinding runs the same destructors as an error would.
    pub fn check(&self) {
        if self.0.load(Relaxed) {
            resume_unwind(Box::new("cancelled"));
        }
    }
}

enum Event {
    StageStarted(String),
    StageFinished,
    Message(String),
}

/// The handle of the running work.
pub struct Job<'a> {
    cancellation: &'a Cancellation,
    /// The bits of the current stage's completed fraction.
    fraction_bits: &'a AtomicU64,
    events: Sender<Event>,
}

impl Monitor for Job<'_> {
    fn run_stage<T>(&self, name: &str, work: impl FnOnce(Progress) -> Result<T>) -> Result<T> {
        self.cancellation.check();
        self.fraction_bits.store(0, Relaxed);
        let _ = self.events.send(Event::StageStarted(name.into()));
        let result = work(&|fraction| {
            self.cancellation.check();
            self.fraction_bits.store(fraction.to_bits(), Relaxed);
        })?;
        let _ = self.events.send(Event::StageFinished);
        Ok(result)
    }

    fn log(&self, message: &str) {
        let _ = self.events.send(Event::Message(message.into()));
    }
}

#[derive(Default, FromPyObject)]
pub struct JobSettings {
    /// `None` selects one thread per core.
    threads: Option<i64>,
    /// A `polyseme._progress.ProgressReporter`.
    reporter: Option<Py<PyAny>>,
}

impl JobSettings {
    pub fn single_threaded() -> Self {
        Self { threads: Some(1), reporter: None }
    }

    /// Each job has its own thread pool, because a global pool's threads do not survive `fork`.
    pub fn run<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&Job) -> Result<T> + Send,
    ) -> PyResult<T> {
        self.run_with_cancellation(py, &Cancellation::default(), work)
    }

    /// [`run`](Self::run), for work whose other parts already share `cancellation`.
    pub fn run_with_cancellation<T: Send>(
        &self,
        py: Python,
        cancellation: &Cancellation,
        work: impl FnOnce(&Job) -> Result<T> + Send,
    ) -> PyResult<T> {
        let thread_count = check_range("threads", self.threads, 1..=4096)?.unwrap_or(0);
        let fraction_bits = &AtomicU64::new(0);
        let (mut outcome, mut exception) = (None, None);
        py.detach(|| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(thread_count).build()?;
            let (events, receiver) = mpsc::channel();
            pool.in_place_scope(|scope| {
                scope.spawn(|_| {
                    let job = Job { cancellation, fraction_bits, events };
                    outcome = Some(catch_unwind(AssertUnwindSafe(|| work(&job))));
                });
                while exception.is_none() {
                    let event = match receiver.recv_timeout(POLL_INTERVAL) {
                        Err(RecvTimeoutError::Disconnected) => return,
                        result => result.ok(),
                    };
                    let fraction = f64::from_bits(fraction_bits.load(Relaxed));
                    exception = Python::attach(|py| self.report_event(py, event, fraction)).err();
                }
                cancellation.0.store(true, Relaxed);
            });
            Ok::<_, rayon::ThreadPoolBuildError>(())
        })
        .map_err(|error| PyOSError::new_err(error.to_string()))?;
        exception.map_or(Ok(()), Err)?;
        let result =
            outcome.expect("the scope has ended").unwrap_or_else(|panic| resume_unwind(panic));
        result.map_err(|error| convert_error(py, &error))
    }

    fn report_event(&self, py: Python, event: Option<Event>, fraction: f64) -> PyResult<()> {
        py.check_signals()?;
        let Some(reporter) = &self.reporter else { return Ok(()) };
        match event {
            Some(Event::StageStarted(name)) => reporter.call_method1(py, "start_stage", (name,)),
            Some(Event::StageFinished) => reporter.call_method0(py, "finish_stage"),
            Some(Event::Message(message)) => reporter.call_method1(py, "log_message", (message,)),
            None => reporter.call_method1(py, "set_fraction", (fraction,)),
        }
        .map(drop)
    }
}
