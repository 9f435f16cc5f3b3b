//! The integer vector instructions of the quantized matrix product, chosen at run time.

use bytemuck::{Pod, cast};

use super::matrix::LANES;

/// Operations on vectors of [`LANES`] 32-bit lanes. They are exact, so every instruction set gives
/// the same result.
pub trait IntegerSimd: Copy {
    type Vector: Pod;

    fn splat(self, lane: i32) -> Self::Vector;

    /// Treats each lane of `left` and `right` as two `i16`, and adds both products to `sums`.
    fn add_pair_products(
        self,
        sums: Self::Vector,
        left: Self::Vector,
        right: Self::Vector,
    ) -> Self::Vector;

    /// `output += sums * row_scale * column_scales`.
    #[inline(always)]
    fn add_scaled_sums(
        self,
        output: &mut [f32; LANES],
        sums: Self::Vector,
        row_scale: f32,
        column_scales: &[f32; LANES],
    ) {
        let sums: [i32; LANES] = cast(sums);
        let previous = *output;
        *output = std::array::from_fn(|lane| {
            previous[lane] + sums[lane] as f32 * row_scale * column_scales[lane]
        });
    }
}

/// Code that is generic over the instruction set. `run` must be `#[inline(always)]`.
pub trait IntegerKernel {
    fn run<S: IntegerSimd>(self, simd: S);
}

/// Runs `kernel` with the widest instructions that the CPU has.
pub fn dispatch_kernel(kernel: impl IntegerKernel) {
    #[cfg(target_arch = "x86_64")]
    match pulp::Arch::new() {
        pulp::Arch::V4(simd) => {
            return simd.vectorize(
                #[inline(always)]
                move || kernel.run(simd),
            );
        }
        pulp::Arch::V3(simd) => {
            return simd.vectorize(
                #[inline(always)]
                move || kernel.run(simd),
            );
        }
        _ => {}
    }
    kernel.run(Portable);
}

/// Plain loops, which the compiler vectorizes for the target's baseline instructions.
#[derive(Clone, Copy)]
pub struct Portable;

impl IntegerSimd for Portable {
    type Vector = [i32; LANES];

    #[inline(always)]
    fn splat(self, lane: i32) -> Self::Vector {
        [lane; LANES]
    }

    #[inline(always)]
    fn add_pair_products(
        self,
        sums: Self::Vector,
        left: Self::Vector,
        right: Self::Vector,
    ) -> Self::Vector {
        let multiply_pair = |left: i32, right: i32| {
            i32::from(left as i16) * i32::from(right as i16) + (left >> 16) * (right >> 16)
        };
        std::array::from_fn(|lane| sums[lane] + multiply_pair(left[lane], right[lane]))
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::{__m256, __m256i, __m512i};

    use bytemuck::cast;
    use pulp::x86::{V3, V4};

    use super::{IntegerSimd, LANES};

    /// AVX2.
    impl IntegerSimd for V3 {
        type Vector = [__m256i; 2];

        #[inline(always)]
        fn splat(self, lane: i32) -> Self::Vector {
            [self.avx._mm256_set1_epi32(lane); 2]
        }

        #[inline(always)]
        fn add_pair_products(
            self,
            sums: Self::Vector,
            left: Self::Vector,
            right: Self::Vector,
        ) -> Self::Vector {
            let avx2 = self.avx2;
            [
                avx2._mm256_add_epi32(sums[0], avx2._mm256_madd_epi16(left[0], right[0])),
                avx2._mm256_add_epi32(sums[1], avx2._mm256_madd_epi16(left[1], right[1])),
            ]
        }

        /// Converts each half of `sums` in its register.
        #[inline(always)]
        fn add_scaled_sums(
            self,
            output: &mut [f32; LANES],
            sums: Self::Vector,
            row_scale: f32,
            column_scales: &[f32; LANES],
        ) {
            let (avx, column_scales) = (self.avx, cast::<_, [__m256; 2]>(*column_scales));
            let mut totals: [__m256; 2] = cast(*output);
            for half in 0..2 {
                let values = avx._mm256_mul_ps(
                    avx._mm256_cvtepi32_ps(sums[half]),
                    avx._mm256_set1_ps(row_scale),
                );
                totals[half] =
                    avx._mm256_add_ps(totals[half], avx._mm256_mul_ps(values, column_scales[half]));
            }
            *output = cast(totals);
        }
    }

    /// AVX-512.
    impl IntegerSimd for V4 {
        type Vector = __m512i;

        #[inline(always)]
        fn splat(self, lane: i32) -> Self::Vector {
            self.avx512f._mm512_set1_epi32(lane)
        }

        #[inline(always)]
        fn add_pair_products(
            self,
            sums: Self::Vector,
            left: Self::Vector,
            right: Self::Vector,
        ) -> Self::Vector {
            self.avx512f._mm512_add_epi32(sums, self.avx512bw._mm512_madd_epi16(left, right))
        }
    }
}
