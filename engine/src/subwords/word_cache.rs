//! Remembers a result per word. Several extensions ask about each word, and words recur.

use std::sync::{Arc, Mutex};

use hashbrown::HashMap;

/// A full cache is emptied. This bounds it to about 20 MB.
const MAX_WORD_COUNT: usize = 10_000;

pub struct WordCache<T>(Mutex<HashMap<String, Arc<T>>>);

impl<T> Default for WordCache<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> WordCache<T> {
    /// `compute` runs without the lock, so two threads may both compute a word's value.
    pub fn get_or_compute(&self, word: &str, compute: impl FnOnce() -> T) -> Arc<T> {
        let lock_values = || self.0.lock().expect("no thread panics with the lock");
        if let Some(value) = lock_values().get(word) {
            return value.clone();
        }
        let value = Arc::new(compute());
        let mut values = lock_values();
        if values.len() >= MAX_WORD_COUNT {
            values.clear();
        }
        values.insert(word.into(), value.clone());
        value
    }
}
