//! The natural logarithm of a count, from a lookup table for small counts, which nearly all are.

use std::sync::LazyLock;

const TABLE_SIZE: usize = 1024;

#[inline]
pub fn ln(count: u32) -> f64 {
    static TABLE: LazyLock<[f64; TABLE_SIZE]> =
        LazyLock::new(|| std::array::from_fn(|count| (count as f64).ln()));
    TABLE.get(count as usize).copied().unwrap_or_else(|| f64::from(count).ln())
}
