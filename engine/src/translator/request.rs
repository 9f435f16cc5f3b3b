//! What a caller asks of a translator.

use std::time::Instant;

use polyseme_decoder::NBest;

use crate::input::SourceSentence;
use crate::preprocessing::Markup;

#[derive(Clone, Debug, Default)]
pub struct Request {
    /// Plain text, or an annotated sentence with its document context.
    pub source: SourceSentence,
    pub markup: Markup,
    pub options: TranslateOptions,
}

/// The defaults give the best translation at the model's beam, with no time limit.
#[derive(Clone, Copy, Debug, Default)]
pub struct TranslateOptions {
    pub beam: Option<usize>,
    pub n_best: Option<NBest>,
    /// The search fails once this time has passed.
    pub deadline: Option<Instant>,
    /// Return every span's candidates with their probabilities.
    pub spans: bool,
    /// Return the search graph.
    pub graph: bool,
    /// Return the confidence of the translation and of each of its phrases.
    pub confidence: bool,
}

impl Request {
    pub fn new(source: impl Into<SourceSentence>) -> Self {
        Self { source: source.into(), ..Self::default() }
    }
}
