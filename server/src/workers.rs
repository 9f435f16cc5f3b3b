//! Runs the computation of requests on a thread pool, with a bounded queue and a time limit.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::http::StatusCode;
use rayon::{ThreadPool, ThreadPoolBuilder};
use tokio::sync::{Semaphore, SemaphorePermit, mpsc};

use crate::error::{ApiError, ApiResult};
use crate::settings::Settings;

/// A request queues at most this many tasks per thread at a time, so that the tasks of a large
/// request interleave with those of later ones.
const MAX_TASKS_PER_THREAD: usize = 2;

pub struct Workers {
    /// Separate from rayon's global pool, which updates and reloads use.
    pool: ThreadPool,
    permits: Semaphore,
    timeout: Duration,
}

/// An admitted request.
pub struct Job<'a> {
    workers: &'a Workers,
    pub deadline: Instant,
    _permit: SemaphorePermit<'a>,
}

impl Workers {
    pub fn start(settings: &Settings) -> io::Result<Self> {
        let builder = ThreadPoolBuilder::new().num_threads(rayon::current_num_threads());
        Ok(Self {
            pool: builder.build().map_err(io::Error::other)?,
            permits: Semaphore::new(settings.max_request_count),
            timeout: settings.timeout,
        })
    }

    /// Fails at once if the queue is full.
    pub fn admit_job(&self) -> ApiResult<Job<'_>> {
        let permit = self.permits.try_acquire().map_err(|_| {
            ApiError::new(StatusCode::TOO_MANY_REQUESTS, "The request queue is full; retry later")
        })?;
        Ok(Job { workers: self, deadline: Instant::now() + self.timeout, _permit: permit })
    }
}

impl Job<'_> {
    /// Applies `work` to `items` in parallel. After an error, a timeout or a closed connection,
    /// the remaining items are skipped.
    pub async fn map_items<T: Send + 'static, R: Send + 'static>(
        &self,
        items: Vec<T>,
        work: impl Fn(T) -> ApiResult<R> + Send + Sync + 'static,
    ) -> ApiResult<Vec<R>> {
        let (pool, work) = (&self.workers.pool, Arc::new(work));
        let mut results = Vec::from_iter(items.iter().map(|_| None));
        let (sender, mut receiver) = mpsc::unbounded_channel();
        let submit_task = |(index, item)| {
            let (work, sender) = (work.clone(), sender.clone());
            pool.spawn(move || {
                if !sender.is_closed() {
                    let result = catch_unwind(AssertUnwindSafe(|| work(item)));
                    let _ =
                        sender.send((index, result.unwrap_or_else(|_| Err(ApiError::internal()))));
                }
            });
        };
        let mut tasks = items.into_iter().enumerate();
        tasks
            .by_ref()
            .take(MAX_TASKS_PER_THREAD * pool.current_num_threads())
            .for_each(submit_task);
        for _ in 0..results.len() {
            let message = tokio::time::timeout_at(self.deadline.into(), receiver.recv()).await;
            // `timeout_at` does not check the deadline while results are ready.
            let message = message.ok().flatten().filter(|_| Instant::now() < self.deadline);
            let (index, result): (usize, ApiResult<R>) =
                message.ok_or_else(|| self.describe_timeout())?;
            results[index] = Some(result?);
            tasks.by_ref().take(1).for_each(submit_task);
        }
        Ok(results.into_iter().flatten().collect())
    }

    pub async fn run_task<R: Send + 'static>(
        &self,
        work: impl Fn() -> ApiResult<R> + Send + Sync + 'static,
    ) -> ApiResult<R> {
        Ok(self.map_items(vec![()], move |()| work()).await?.remove(0))
    }

    fn describe_timeout(&self) -> ApiError {
        let timeout = self.workers.timeout;
        let message = format!("The request exceeded the time limit of {timeout:?}; send less text");
        ApiError::new(StatusCode::SERVICE_UNAVAILABLE, message)
    }
}
