//! A parallel map whose results are consumed in order.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Condvar, Mutex, PoisonError, mpsc};

use rayon::prelude::*;

/// How many results per thread may wait for a slow earlier task. This bounds memory.
const MAX_PENDING_PER_THREAD: usize = 256;

/// Runs `work` on all threads and passes its results to `consume` in the order of `tasks`, each as
/// soon as possible. Returns the error of the earliest task that fails.
pub fn map_in_order<Task: Send, Output: Send, E: Send>(
    tasks: impl Iterator<Item = Task> + Send,
    work: impl Fn(Task) -> Result<Output, E> + Sync,
    consume: impl FnMut(Output) -> Result<(), E> + Send,
) -> Result<(), E> {
    let capacity = MAX_PENDING_PER_THREAD * rayon::current_num_threads();
    let buffer = Mutex::new(ReorderBuffer {
        next_index: 0,
        pending: VecDeque::new(),
        consume,
        error: None,
        is_closed: false,
    });
    let lock_buffer = || buffer.lock().unwrap_or_else(PoisonError::into_inner);
    let buffer_advanced = Condvar::new();
    tasks.enumerate().par_bridge().all(|(index, task)| {
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            let result = work(task);
            let guard = buffer_advanced.wait_while(lock_buffer(), |buffer| {
                !buffer.is_closed && index >= buffer.next_index + capacity
            });
            guard.unwrap_or_else(PoisonError::into_inner).insert(index, result)
        }));
        // After a panic, threads that wait for this task must not wait forever.
        if outcome.is_err() {
            lock_buffer().is_closed = true;
        }
        buffer_advanced.notify_all();
        outcome.unwrap_or_else(|payload| resume_unwind(payload))
    });
    buffer.into_inner().unwrap_or_else(PoisonError::into_inner).error.map_or(Ok(()), Err)
}

/// [`map_in_order`] for `items` that may block on a pipe: an error is returned at once, even while
/// a thread is still waiting for the next item.
pub fn stream_in_order<Item: Send, Output: Send, E: Send + 'static>(
    items: impl Iterator<Item = Item> + Send + 'static,
    work: impl Fn(Item) -> Result<Output, E> + Send + Sync + 'static,
    mut consume: impl FnMut(Output) -> Result<(), E> + Send + 'static,
) -> Result<(), E> {
    let (error_sender, error_receiver) = mpsc::channel();
    let driver = std::thread::spawn(move || {
        let consume_or_report = |result: Result<Output, E>| {
            result.and_then(&mut consume).map_err(|error| drop(error_sender.send(error)))
        };
        map_in_order(items, |item| Ok(work(item)), consume_or_report).ok();
    });
    match error_receiver.recv() {
        Ok(error) => Err(error),
        Err(mpsc::RecvError) => driver.join().map_err(|payload| resume_unwind(payload)),
    }
}

struct ReorderBuffer<Output, E, Consume> {
    /// The task index of `pending[0]`.
    next_index: usize,
    pending: VecDeque<Option<Result<Output, E>>>,
    consume: Consume,
    error: Option<E>,
    is_closed: bool,
}

impl<Output, E, Consume: FnMut(Output) -> Result<(), E>> ReorderBuffer<Output, E, Consume> {
    /// Stores a result and consumes all that are now in order. Returns false after a failure.
    fn insert(&mut self, index: usize, result: Result<Output, E>) -> bool {
        let offset = index - self.next_index;
        self.pending.resize_with(self.pending.len().max(offset + 1), || None);
        self.pending[offset] = Some(result);
        while !self.is_closed
            && let Some(result) = self.pending.pop_front_if(|slot| slot.is_some()).flatten()
        {
            self.next_index += 1;
            self.error = result.and_then(&mut self.consume).err();
            self.is_closed = self.error.is_some();
        }
        !self.is_closed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_arrive_in_order_up_to_the_first_error() {
        let (sender, receiver) = mpsc::channel();
        let work = |number: usize| if number == 3000 { Err("bad item") } else { Ok(2 * number) };
        let consume = move |output| sender.send(output).map_err(|_| "closed");
        assert_eq!(stream_in_order(0.., work, consume), Err("bad item"));
        assert!(receiver.iter().eq((0..3000).map(|number| 2 * number)));
    }

    #[test]
    fn an_error_is_returned_while_the_input_blocks() {
        let (sender, receiver) = mpsc::channel();
        sender.send(1).unwrap();
        assert_eq!(stream_in_order(receiver.into_iter(), Err::<(), _>, Ok), Err(1));
    }

    #[test]
    fn a_panic_reaches_the_caller() {
        let work = |number: usize| if number == 0 { panic!("bad item") } else { Ok::<_, ()>(()) };
        assert!(catch_unwind(|| map_in_order(0.., work, Ok)).is_err());
    }
}
