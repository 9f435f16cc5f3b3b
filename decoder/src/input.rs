//! A sentence to translate, with the user's markup.

use std::ops::Range;

use polyseme_text::Sentence;

use crate::constraints::Constraints;
use crate::error::{Error, Result};
use crate::limits::MAX_DISTORTION;

#[derive(Clone, Debug, Default)]
pub struct Input {
    pub sentence: Sentence,
    pub forced: Vec<ForcedTranslation>,
    pub forced_mode: ForcedMode,
    pub constraints: Constraints,
}

/// A translation that the user specifies for a span.
#[derive(Clone, Debug, PartialEq)]
pub struct ForcedTranslation {
    pub source: Range<usize>,
    pub words: Vec<String>,
    /// Its logarithm is divided equally among the first phrase table's scores.
    pub probability: f32,
}

/// How other translation options that overlap a forced span are treated; Moses' `-xml-input`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ForcedMode {
    /// They compete with it.
    Inclusive,
    /// They are dropped.
    #[default]
    Exclusive,
    /// They are kept only if they cover the span and contain its first forced translation.
    Constraint,
}

impl ForcedTranslation {
    /// Whether `words` contains this translation as a contiguous subsequence.
    pub(crate) fn occurs_in<Word: PartialEq<String>>(&self, words: &[Word]) -> bool {
        self.words.is_empty() || words.windows(self.words.len()).any(|window| window == self.words)
    }
}

impl ForcedMode {
    /// Sets `restrictions` to the first forced translation of each marked span that restricts the
    /// options for `span`. `sorted_forced` must be stably sorted by source span.
    pub(crate) fn find_restrictions<'a>(
        self,
        sorted_forced: &[&'a ForcedTranslation],
        span: &Range<usize>,
        restrictions: &mut Vec<&'a ForcedTranslation>,
    ) {
        restrictions.clear();
        if self == Self::Inclusive {
            return;
        }
        let start = sorted_forced
            .partition_point(|forced| forced.source.start + MAX_DISTORTION <= span.start);
        let before_end =
            sorted_forced[start..].iter().take_while(|forced| forced.source.start < span.end);
        restrictions.extend(before_end.filter(|forced| forced.source.end > span.start));
        restrictions.dedup_by_key(|forced| forced.source.clone());
    }

    /// Whether `span`, which overlaps all of `restrictions`, may have options that are not forced.
    pub(crate) fn allows_span(
        self,
        restrictions: &[&ForcedTranslation],
        span: &Range<usize>,
    ) -> bool {
        restrictions.iter().all(|ForcedTranslation { source, .. }| {
            self == Self::Constraint && span.start <= source.start && source.end <= span.end
        })
    }
}

impl From<Sentence> for Input {
    fn from(sentence: Sentence) -> Self {
        Self { sentence, ..Self::default() }
    }
}

impl Input {
    /// Fails if the markup is invalid for the sentence.
    pub fn validate(&self) -> Result<()> {
        let length = self.sentence.words.len();
        let mut spans =
            self.forced.iter().map(|forced| &forced.source).chain(&self.constraints.zones);
        if let Some(span) = spans.find(|span| span.is_empty() || span.end > length) {
            return Err(Error::Mismatch(format!(
                "the marked span {span:?} is empty or outside the sentence of {length} words"
            )));
        }
        if self.forced.iter().any(|forced| forced.source.len() > MAX_DISTORTION) {
            return Err(Error::Mismatch(format!(
                "a marked span is longer than {MAX_DISTORTION} words; split it"
            )));
        }
        Ok(())
    }
}
