//! A pool of reusable buffers, one per concurrent call.

use std::sync::{Mutex, PoisonError};

use crate::error::Result;

#[derive(Default)]
pub(crate) struct Pool<T>(Mutex<Vec<T>>);

impl<T: Default> Pool<T> {
    /// Drops the item if `operation` fails, since it may be inconsistent or very large.
    pub fn with_item<R>(&self, operation: impl FnOnce(&mut T) -> Result<R>) -> Result<R> {
        let lock_items = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let mut item = lock_items().pop().unwrap_or_default();
        let result = operation(&mut item)?;
        lock_items().push(item);
        Ok(result)
    }
}
