//! Selects the spans to disambiguate. The other spans get context-free scores.

use polyseme_decoder::{ScorerError, Span};
use polyseme_text::Sentence;

use crate::error::Error;

/// [`Targets::FrequentWords`] selects words with a higher count than this.
const FREQUENCY_THRESHOLD: u32 = 30;

/// `AllPhrases` is phrase sense disambiguation; the others are word sense disambiguation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Targets {
    AllPhrases,
    AllWords,
    /// Words whose tag is PROPN, or begins with N or V and is not NUM.
    NounsAndVerbs,
    /// Words with more than 30 training instances.
    FrequentWords,
}

impl Targets {
    pub fn includes(self, sentence: &Sentence, span: &Span) -> Result<bool, ScorerError> {
        Ok(match self {
            Self::AllPhrases => true,
            _ if span.range.len() > 1 => false,
            Self::AllWords => true,
            Self::FrequentWords => span.candidates.source_count() > Some(FREQUENCY_THRESHOLD),
            Self::NounsAndVerbs => {
                let annotation =
                    sentence.annotations.get(span.range.start).ok_or(Error::MissingTags)?;
                annotation.tag.as_deref().is_some_and(is_noun_or_verb)
            }
        })
    }
}

fn is_noun_or_verb(tag: &str) -> bool {
    (tag.starts_with(['N', 'V', 'n', 'v']) && tag != "NUM") || tag == "PROPN"
}
