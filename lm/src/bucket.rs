//! The hash table of one order, as buckets of one cache line.
//!
//! The high bits of a key select its home bucket, and the low 32 bits are its fingerprint. If the
//! home bucket is full, the n-gram is stored in the next bucket with a free slot, and sets a bit in
//! the home bucket's overflow filter. Most lookups are misses, and those nearly always read one
//! cache line.

use bytemuck::{Pod, Zeroable};
use polyseme_util::prefetch;

/// A quantized log10 value is minus a byte times this.
const QUANTIZATION_STEP: f32 = 1.0 / 32.0;

/// What the slots of one order's buckets hold.
#[derive(Clone, Copy)]
pub struct BucketLayout {
    /// Whether there are back-offs and follower masks, as below the highest order.
    pub has_contexts: bool,
    /// Whether probabilities and back-offs take a byte each instead of an `f32`.
    pub is_quantized: bool,
}

impl BucketLayout {
    #[inline(always)]
    pub const fn slot_count(self) -> usize {
        match (self.has_contexts, self.is_quantized) {
            (true, false) => 4,
            (false, false) | (true, true) => 7,
            (false, true) => 11,
        }
    }

    /// The byte offsets of one slot's probability, back-off and follower mask.
    #[inline(always)]
    const fn locate_fields(self, slot: usize) -> [usize; 3] {
        let (count, width) = (self.slot_count(), if self.is_quantized { 1 } else { 4 });
        [
            4 * count + width * slot,
            (4 + width) * count + width * slot,
            (4 + 2 * width) * count + 2 * slot,
        ]
    }
}

/// The stored values of one n-gram.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Weights {
    /// Log10, as is the back-off.
    pub prob: f32,
    pub backoff: f32,
    /// The union of [`crate::key::get_follower_bit`] over the words that follow the n-gram.
    pub follower_mask: u32,
}

impl Weights {
    /// The log10 probability that represents zero, as in KenLM.
    pub const LOG_ZERO: f32 = -100.0;

    /// Maps -inf to [`Self::LOG_ZERO`] and -0 to 0. Returns `None` for NaN and +inf.
    #[inline]
    pub fn normalize_logarithm(value: f32) -> Option<f32> {
        match value {
            f32::NEG_INFINITY => Some(Self::LOG_ZERO),
            _ => value.is_finite().then_some(value + 0.0),
        }
    }

    /// Whether the n-gram can change the score of the next word.
    #[inline]
    pub fn is_context(&self) -> bool {
        self.follower_mask | self.backoff.to_bits() << 1 != 0
    }
}

/// `cells` holds one fingerprint per slot (0 if empty), then one probability per slot. Below the
/// highest order, back-offs and 16-bit follower masks follow in the same layout.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Bucket {
    cells: [u32; 14],
    overflow: u64,
}

#[inline]
pub fn get_home_index(key: u64, home_count: usize) -> usize {
    ((u128::from(key) * home_count as u128) >> 64) as usize
}

#[inline]
fn get_fingerprint(key: u64) -> u32 {
    (key as u32).max(1)
}

#[inline]
fn get_overflow_bit(key: u64) -> u64 {
    1 << (key >> 26 & 63)
}

impl Bucket {
    #[inline(always)]
    fn find_slot(&self, slot_count: usize, key: u64) -> Option<usize> {
        let matches = (0..slot_count).fold(0, |matches, slot| {
            matches | u32::from(self.cells[slot] == get_fingerprint(key)) << slot
        });
        (matches != 0).then(|| matches.trailing_zeros() as usize)
    }

    #[inline(always)]
    fn get_weights(&self, layout: BucketLayout, slot: usize) -> Weights {
        let bytes: &[u8] = bytemuck::cast_slice(&self.cells);
        let read_value = |offset: usize| match layout.is_quantized {
            true => 0.0 - f32::from(bytes[offset]) * QUANTIZATION_STEP,
            false => f32::from_bits(self.cells[offset / 4]),
        };
        let [prob, backoff, mask] = layout.locate_fields(slot);
        if !layout.has_contexts {
            return Weights { prob: read_value(prob), ..Weights::default() };
        }
        let follower_mask = bytemuck::cast_slice::<u32, u16>(&self.cells)[mask / 2].into();
        Weights { prob: read_value(prob), backoff: read_value(backoff), follower_mask }
    }

    /// The number of occupied slots, which are always the first ones.
    #[inline]
    pub fn count_occupied(&self, slots: usize) -> usize {
        self.cells[..slots].iter().filter(|&&cell| cell != 0).count()
    }

    #[inline]
    pub fn set_slot(&mut self, layout: BucketLayout, slot: usize, key: u64, weights: Weights) {
        self.cells[slot] = get_fingerprint(key);
        let [prob, backoff, mask] = layout.locate_fields(slot);
        let mut write_value = |offset: usize, value: f32| match layout.is_quantized {
            true => {
                bytemuck::cast_slice_mut(&mut self.cells)[offset] =
                    (0.5 - value / QUANTIZATION_STEP) as u8
            }
            false => self.cells[offset / 4] = value.to_bits(),
        };
        write_value(prob, weights.prob);
        if layout.has_contexts {
            write_value(backoff, weights.backoff);
            bytemuck::cast_slice_mut(&mut self.cells)[mask / 2] = weights.follower_mask as u16;
        }
    }

    pub fn mark_overflow(&mut self, key: u64) {
        self.overflow |= get_overflow_bit(key);
    }
}

/// Looks up `key`. The buckets after the first `home_count` hold only displaced entries.
/// `layout` should be a constant, so that the loops unroll.
#[inline(always)]
pub fn find(
    layout: BucketLayout,
    buckets: &[Bucket],
    home_count: usize,
    key: u64,
) -> Option<Weights> {
    let home = get_home_index(key, home_count);
    let bucket = buckets.get(home)?;
    let (bucket, slot) = match bucket.find_slot(layout.slot_count(), key) {
        Some(slot) => (bucket, slot),
        None if bucket.overflow & get_overflow_bit(key) == 0 => return None,
        None => find_displaced(&buckets[home + 1..], layout.slot_count(), key)?,
    };
    Some(bucket.get_weights(layout, slot))
}

#[cold]
fn find_displaced(
    next_buckets: &[Bucket],
    slot_count: usize,
    key: u64,
) -> Option<(&Bucket, usize)> {
    next_buckets.iter().take(4).for_each(|bucket| prefetch(bucket));
    for bucket in next_buckets {
        match bucket.find_slot(slot_count, key) {
            Some(slot) => return Some((bucket, slot)),
            None if bucket.cells[slot_count - 1] == 0 => break,
            None => {}
        }
    }
    None
}
