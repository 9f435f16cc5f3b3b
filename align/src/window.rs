//! The limit on the sentence length that the HMMs process at once.

/// The maximum number of words per side. The cost of inference is cubic in it.
pub const WINDOW: usize = 200;
