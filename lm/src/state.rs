//! The language model state.

use polyseme_util::mix;

use crate::order::MAX_CONTEXT;

/// The most recent words that can still affect a score. Equal states give every continuation the
/// same score, so hypotheses with equal states can be recombined.
///
/// Index `i` of each array describes the context of the last `i + 1` words. Elements from
/// [`len`](Self::len) on are zero.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C, align(64))]
pub struct State {
    pub(crate) words: [u32; MAX_CONTEXT],
    pub(crate) backoffs: [f32; MAX_CONTEXT],
    pub(crate) follower_mask: [u16; MAX_CONTEXT],
    pub(crate) len: u32,
}

const _: () = assert!(size_of::<State>() == 64);

impl State {
    /// No context: the next word is scored as a unigram.
    pub const EMPTY: Self = Self {
        words: [0; MAX_CONTEXT],
        backoffs: [0.0; MAX_CONTEXT],
        follower_mask: [0; MAX_CONTEXT],
        len: 0,
    };

    /// The number of context words that can still affect a score.
    #[inline]
    pub fn len(&self) -> usize {
        self.len as usize
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// A hash of the context words, with all 64 bits well mixed.
    #[inline]
    pub fn hash_key(&self) -> u64 {
        let [first, second, third]: [u64; 3] = bytemuck::cast(self.words);
        mix(mix(first, second), third ^ u64::from(self.len) << 61)
    }
}
