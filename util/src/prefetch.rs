//! The software prefetch instruction.

/// Starts loading the cache line at `address`, which need not be valid.
#[inline]
pub fn prefetch<T>(address: *const T) {
    // SAFETY: a prefetch is a hint that never faults, and every x86-64 has the instruction.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(address.cast());
    }
    // SAFETY: as above, for every 64-bit Arm.
    #[cfg(target_arch = "aarch64")]
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly));
    }
    let _ = address;
}
