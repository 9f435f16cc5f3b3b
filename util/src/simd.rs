//! Run-time selection of the CPU's widest vector instructions, and `f32` kernels that use them.
//!
//! Only code that is inlined into [`vectorized`] or a [`simd_fn!`](crate::simd_fn) body is compiled
//! for those instructions, so mark what they call `#[inline(always)]`. The kernels' rounding
//! depends on the instruction set; that of [`crate::vector`] does not.

pub use pulp::{Arch, Simd, WithSimd};

/// Runs `body`, auto-vectorized for the instruction set detected at run time.
#[inline(always)]
pub fn vectorized<T>(body: impl FnOnce() -> T) -> T {
    Arch::new().dispatch(body)
}

/// Defines a function whose first parameter, which callers omit, is the [`Simd`] instruction set
/// detected at run time.
///
/// ```
/// polyseme_util::simd_fn! {
///     fn compute_norm<'a>(simd, values: &'a [f32]) -> f32 {
///         polyseme_util::simd::dot(simd, values, values).sqrt()
///     }
/// }
/// assert_eq!(compute_norm(&[3.0, 4.0]), 5.0);
/// ```
#[macro_export]
macro_rules! simd_fn {
    (
        $(#[$attribute:meta])*
        $visibility:vis fn $name:ident<$lifetime:lifetime>(
            $simd:ident, $($parameter:ident: $type:ty),* $(,)?
        ) -> $output:ty $body:block
    ) => {
        $(#[$attribute])*
        $visibility fn $name<$lifetime>($($parameter: $type),*) -> $output {
            struct Arguments<$lifetime> { $($parameter: $type),* }
            impl<$lifetime> $crate::simd::WithSimd for Arguments<$lifetime> {
                type Output = $output;

                #[inline(always)]
                fn with_simd<S: $crate::simd::Simd>(self, $simd: S) -> $output {
                    let Self { $($parameter),* } = self;
                    $body
                }
            }
            $crate::simd::Arch::new().dispatch(Arguments { $($parameter),* })
        }
    };
}

/// The dot product of two short slices of equal length.
#[inline(always)]
pub fn dot<S: Simd>(simd: S, left: &[f32], right: &[f32]) -> f32 {
    sum_products::<S, 1, false>(simd, left, right)
}

/// Like [`dot`], for hundreds of elements: four accumulators hide the multiply-add latency.
#[inline(always)]
pub fn dot_unrolled<S: Simd>(simd: S, left: &[f32], right: &[f32]) -> f32 {
    sum_products::<S, 4, false>(simd, left, right)
}

/// The squared Euclidean distance between two slices of equal length.
#[inline(always)]
pub fn squared_distance<S: Simd>(simd: S, left: &[f32], right: &[f32]) -> f32 {
    sum_products::<S, 4, true>(simd, left, right)
}

/// Sums `left * right`, or `(left - right)²` if `IS_DISTANCE`.
#[inline(always)]
fn sum_products<S: Simd, const ACCUMULATORS: usize, const IS_DISTANCE: bool>(
    simd: S,
    left: &[f32],
    right: &[f32],
) -> f32 {
    debug_assert_eq!(left.len(), right.len());
    let (left_chunks, _) = S::as_simd_f32s(left).0.as_chunks::<ACCUMULATORS>();
    let (right_chunks, _) = S::as_simd_f32s(right).0.as_chunks::<ACCUMULATORS>();
    let mut accumulators = [simd.splat_f32s(0.0); ACCUMULATORS];
    for (left, right) in left_chunks.iter().zip(right_chunks) {
        for ((sum, &left), &right) in accumulators.iter_mut().zip(left).zip(right) {
            *sum = if IS_DISTANCE {
                let difference = simd.sub_f32s(left, right);
                simd.mul_add_e_f32s(difference, difference, *sum)
            } else {
                simd.mul_add_e_f32s(left, right, *sum)
            };
        }
    }
    let mut lane_sums = accumulators[0];
    for &accumulator in &accumulators[1..] {
        lane_sums = simd.add_f32s(lane_sums, accumulator);
    }
    let mut sum = simd.reduce_sum_f32s(lane_sums);
    let remainder_start = size_of_val(left_chunks) / size_of::<f32>();
    for (left, right) in left[remainder_start..].iter().zip(&right[remainder_start..]) {
        sum += if IS_DISTANCE { (left - right) * (left - right) } else { left * right };
    }
    sum
}

/// `sums += scale * values`, for slices of equal length.
#[inline(always)]
pub fn add_scaled<S: Simd>(simd: S, sums: &mut [f32], scale: f32, values: &[f32]) {
    debug_assert_eq!(sums.len(), values.len());
    let (sum_vectors, sum_remainder) = S::as_mut_simd_f32s(sums);
    let (value_vectors, value_remainder) = S::as_simd_f32s(values);
    let scales = simd.splat_f32s(scale);
    for (sum, &value) in sum_vectors.iter_mut().zip(value_vectors) {
        *sum = simd.mul_add_e_f32s(scales, value, *sum);
    }
    for (sum, value) in sum_remainder.iter_mut().zip(value_remainder) {
        *sum += scale * value;
    }
}
