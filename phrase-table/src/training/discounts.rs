//! Good-Turing smoothing of phrase pair counts.

use serde::{Deserialize, Serialize};

/// Pairs seen more often than this are not discounted.
const MAX_DISCOUNTED_COUNT: usize = 8;

/// How many distinct pairs were seen 0, 1, 2, ... times.
pub type CountsOfCounts = [u64; MAX_DISCOUNTED_COUNT + 2];

#[derive(Clone, Serialize, Deserialize)]
pub struct Discounts {
    log_factors: [f64; MAX_DISCOUNTED_COUNT + 1],
}

impl Discounts {
    /// As in Moses, the factors are non-decreasing in the count and clamped to [0.01, 1].
    pub fn estimate(pairs: &CountsOfCounts) -> Self {
        let mut factors = [0.01; MAX_DISCOUNTED_COUNT + 1];
        for count in 1..=MAX_DISCOUNTED_COUNT {
            let ratio = (pairs[count + 1] as f64 + 0.1) / (pairs[count] as f64 + 0.1);
            factors[count] =
                (ratio * (count + 1) as f64 / count as f64).clamp(factors[count - 1], 1.0);
        }
        Self { log_factors: factors.map(f64::ln) }
    }

    /// The log of the factor that smooths a joint count.
    #[inline]
    pub fn get_log_discount(&self, count: u32) -> f64 {
        self.log_factors.get(count as usize).copied().unwrap_or(0.0)
    }
}
