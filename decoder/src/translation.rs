//! Translations and search graph arcs.

use std::ops::Range;
use std::sync::Arc;

use polyseme_text::Link;

#[derive(Clone, Debug, Default)]
pub struct Translation {
    /// In target order.
    pub phrases: Vec<Arc<Phrase>>,
    /// The unweighted values, laid out as in [`FeatureLayout`](crate::FeatureLayout).
    pub features: Vec<f32>,
    /// Their weighted sum.
    pub score: f32,
}

/// A source span and its translation.
#[derive(Clone, Debug, PartialEq)]
pub struct Phrase {
    pub source: Range<usize>,
    pub words: Vec<String>,
    /// Positions are relative to `source` and `words`.
    pub alignment: Vec<Link>,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// Indices into the spans of [`PreparedSentence::with_spans`](crate::PreparedSentence::with_spans)
    /// and into that span's candidates.
    Table { span: usize, candidate: usize },
    /// Indices into [`PreparedSentence::proposed_options`](crate::PreparedSentence::proposed_options)
    /// and that option source's list.
    OptionSource { source_index: usize, option_index: usize },
    /// An index into [`PreparedSentence::adapted_options`](crate::PreparedSentence::adapted_options).
    Adapted { option_index: usize },
    /// A forced translation from the markup.
    Forced,
    /// A copied or dropped OOV word.
    Unknown,
}

/// An arc of the search graph. State 0 is the start and the highest state is the goal. Arcs are
/// sorted by `to`, and `from < to`. The scores on a path sum to its model score.
#[derive(Clone, Debug)]
pub struct GraphArc {
    pub from: usize,
    pub to: usize,
    pub phrase: Arc<Phrase>,
    pub score: f32,
}

impl Translation {
    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.phrases.iter().flat_map(|phrase| phrase.words.iter().map(String::as_str))
    }
}
