//! The three discounts of an order, from its counts of counts.

/// The discounts for adjusted counts of 0, 1, 2, and 3 or more.
pub struct Discounts([f64; 4]);

impl Discounts {
    pub const FALLBACK: Self = Self([0.0, 0.5, 1.0, 1.5]);

    #[inline]
    pub fn get(&self, adjusted_count: u64) -> f64 {
        self.0[adjusted_count.min(3) as usize]
    }
}

/// Counts the n-grams of one order.
#[derive(Clone, Default)]
pub struct CountOfCounts {
    /// The number of n-grams with each adjusted count. The last bin is for counts above 4.
    histogram: [u64; 6],
    /// The number of n-grams that pruning retains.
    pub retained_count: usize,
}

impl CountOfCounts {
    #[inline]
    pub fn add(&mut self, adjusted_count: u64, is_retained: bool) {
        self.histogram[adjusted_count.min(5) as usize] += 1;
        self.retained_count += usize::from(is_retained);
    }

    pub fn merge(&mut self, other: &Self) {
        self.histogram.iter_mut().zip(other.histogram).for_each(|(sum, count)| *sum += count);
        self.retained_count += other.retained_count;
    }

    /// Equation 26 of Chen and Goodman, or `None` if a discount is not positive.
    pub fn estimate_discounts(&self) -> Option<Discounts> {
        let n = self.histogram.map(|count| count as f64);
        let y = n[1] / (n[1] + 2.0 * n[2]);
        let discount = |k: usize| k as f64 - (k + 1) as f64 * y * n[k + 1] / n[k];
        let is_valid = (1..=3).all(|k| discount(k) > 0.0);
        is_valid.then(|| Discounts([0.0, discount(1), discount(2), discount(3)]))
    }
}
