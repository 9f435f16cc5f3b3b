//! The parameters of estimation.

use std::path::PathBuf;

use polyseme_storage::{Error, Result};

use crate::order::MAX_ORDER;

#[derive(Clone, Debug)]
pub struct EstimationOptions {
    /// From 1 to [`MAX_ORDER`].
    pub order: usize,
    /// Per order, n-grams seen this often or less are dropped. The thresholds must not decrease,
    /// and the last one holds for all higher orders.
    pub prune: Vec<u64>,
    /// Whether to round the log10 probabilities and back-offs above the unigrams to multiples of
    /// 1/32, which take a byte each.
    pub is_quantized: bool,
    /// The memory budget in bytes, excluding the corpora. Data beyond it spills to
    /// `temporary_directory`. The model does not depend on it.
    pub memory_budget: usize,
    pub temporary_directory: PathBuf,
}

impl Default for EstimationOptions {
    fn default() -> Self {
        Self {
            order: 5,
            prune: Vec::new(),
            is_quantized: false,
            memory_budget: 2 << 30,
            temporary_directory: std::env::temp_dir(),
        }
    }
}

impl EstimationOptions {
    /// Fails if an option is invalid.
    pub fn validate(&self) -> Result<()> {
        let message = if !(1..=MAX_ORDER).contains(&self.order) {
            format!("invalid language model order {}: expected from 1 to {MAX_ORDER}", self.order)
        } else if self.prune.len() > self.order {
            format!("a model of order {0} takes at most {0} pruning thresholds", self.order)
        } else if !self.prune.is_sorted() {
            "pruning thresholds go from 1-grams up and must not decrease, as in 0,0,1".into()
        } else {
            return Ok(());
        };
        Err(Error::Invalid(message))
    }

    pub(super) fn get_prune_threshold(&self, order: usize) -> u64 {
        self.prune.get(order - 1).or(self.prune.last()).copied().unwrap_or(0)
    }
}
