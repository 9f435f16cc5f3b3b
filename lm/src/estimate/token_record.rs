//! The unit that estimation sorts: a token with its context.

use bytemuck::{Pod, Zeroable};

use crate::order::MAX_CONTEXT;

/// One token of the text.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct TokenRecord {
    /// The preceding words, nearest first.
    pub context: [u32; MAX_CONTEXT],
    pub word: u32,
    /// The probability of `word` in the most recently visited context.
    pub lower_prob: f32,
}
