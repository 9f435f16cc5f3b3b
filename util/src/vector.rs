//! Slice arithmetic with a fixed summation order and no fused multiply-add, so that every CPU
//! gives the same bits. [`crate::simd`] has faster kernels without that guarantee.

use std::iter::Sum;
use std::ops::{AddAssign, Mul};

/// The dot product over the length of the shorter slice, summed in index order.
#[inline]
pub fn dot<T: Copy + Mul<Output = T> + Sum>(left: &[T], right: &[T]) -> T {
    left.iter().zip(right).map(|(&left, &right)| left * right).sum()
}

/// The dot product of two slices of equal length, in `LANES` partial sums that the compiler can
/// keep in vector registers. The remainder is added after them, in index order.
#[inline]
pub fn dot_chunked<const LANES: usize>(left: &[f32], right: &[f32]) -> f32 {
    debug_assert_eq!(left.len(), right.len());
    let (left_chunks, left_remainder) = left.as_chunks::<LANES>();
    let (right_chunks, right_remainder) = right.as_chunks::<LANES>();
    let add_chunk = |sums: [f32; LANES], (left, right): (&[f32; LANES], &[f32; LANES])| {
        std::array::from_fn(|lane| sums[lane] + left[lane] * right[lane])
    };
    let partial_sums = left_chunks.iter().zip(right_chunks).fold([0.0; LANES], add_chunk);
    let remainder = left_remainder.iter().zip(right_remainder).map(|(left, right)| left * right);
    partial_sums.into_iter().chain(remainder).sum()
}

/// `sums += scale * values`, over the length of the shorter slice.
#[inline]
pub fn add_scaled<T: Copy + Mul<Output = T> + AddAssign>(sums: &mut [T], scale: T, values: &[T]) {
    sums.iter_mut().zip(values).for_each(|(sum, &value)| *sum += scale * value);
}
