//! The ensemble's features of a target: bags of words, positional words and tags, local
//! collocations and syntactic relations.

use std::fmt;
use std::ops::Range;

use polyseme_text::Sentence;
use polyseme_util::hash_words;

use super::affixes::{get_suffix, is_single_character_affix};
use super::window::expand_span;

/// Window sizes, in words on each side of the target. The widest is bounded so that extraction
/// takes linear time on very long sentences.
const WIDE_WINDOW: usize = 50;
const LOCAL_WINDOW: usize = 5;
const POSITIONAL_WINDOW: isize = 3;
/// The first and last offset of each collocation. The target is at offset 0.
const COLLOCATIONS: [(isize, isize); 7] =
    [(-2, -1), (-1, 1), (1, 2), (-3, -1), (-2, 1), (-1, 2), (1, 3)];
/// The token at positions outside the sentence.
const PADDING_TOKEN: &str = "␃";
/// Indexed by the two lowest bits of a [`FeatureHash`].
const FEATURE_VALUES: [f32; 4] = [0.25, 0.6, 0.6, 1.0];

/// Identifies a context feature. The two lowest bits select its value.
pub type FeatureHash = u32;

/// The feature's value in an instance's feature vector. Features far from the target have less.
#[inline]
pub fn get_feature_value(feature: FeatureHash) -> f32 {
    FEATURE_VALUES[feature as usize & 3]
}

/// An instantiated feature template. `Display` describes it to users.
#[derive(Clone, Copy)]
pub struct ContextFeature<'a> {
    template: Template,
    /// The position of the first token relative to the target, for positional templates.
    offset: isize,
    tokens: &'a [&'a str],
}

/// The discriminants are hashed into stored models, so the order is fixed.
#[derive(Clone, Copy)]
enum Template {
    PreviousSentenceBag,
    WideBag,
    LocalBag,
    Word,
    Suffix,
    Tag,
    Collocation,
    Head,
    Dependent,
}

impl ContextFeature<'_> {
    pub fn compute_hash(self) -> FeatureHash {
        let seed = (self.template as u64) << 8 | u64::from(self.offset as u8);
        let value_index = match self.template {
            Template::PreviousSentenceBag => 0,
            Template::WideBag => 1,
            Template::LocalBag | Template::Suffix => 2,
            Template::Word if self.offset.abs() > 1 => 2,
            _ => 3,
        };
        (hash_words(seed, self.tokens) >> 32) as u32 & !3 | value_index
    }
}

impl fmt::Display for ContextFeature<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let text = self.tokens.join(" ");
        let position = match self.offset {
            0 => "itself".into(),
            ..0 => format!("{} to the left", -self.offset),
            _ => format!("{} to the right", self.offset),
        };
        match self.template {
            Template::PreviousSentenceBag => write!(formatter, "{text} (in an earlier sentence)"),
            Template::WideBag => write!(formatter, "{text} (in the sentence)"),
            Template::LocalBag => write!(formatter, "{text} (nearby)"),
            Template::Word => write!(formatter, "{text} ({position})"),
            Template::Suffix => write!(formatter, "-{text} ({position})"),
            Template::Tag => write!(formatter, "tag {text} ({position})"),
            Template::Collocation => write!(formatter, "{text} (from {position})"),
            Template::Head => write!(formatter, "{text} (its head)"),
            Template::Dependent => write!(formatter, "{text} (its dependent)"),
        }
    }
}

/// Extracts the context features of any span of one sentence.
pub struct ContextFeatureExtractor<'a> {
    sentence: &'a Sentence,
    /// Lowercased, as is `previous_sentence_words`.
    words: Vec<String>,
    previous_sentence_words: Vec<String>,
}

impl<'a> ContextFeatureExtractor<'a> {
    pub fn new(sentence: &'a Sentence) -> Self {
        let lowercase = |word: &String| word.to_lowercase();
        let previous_sentence_words = (sentence.previous_sentences.iter())
            .flat_map(|words| words.iter().rev().take(WIDE_WINDOW))
            .map(lowercase)
            .collect();
        let words = sentence.words.iter().map(lowercase).collect();
        Self { sentence, words, previous_sentence_words }
    }

    /// The features of the target at `span`, sorted and deduplicated.
    pub fn extract_features(&self, span: &Range<usize>) -> Vec<FeatureHash> {
        let mut hashes = Vec::with_capacity(64);
        self.for_each_feature(span, |feature| hashes.push(feature.compute_hash()));
        hashes.sort_unstable();
        hashes.dedup();
        hashes
    }

    pub fn for_each_feature(&self, span: &Range<usize>, mut visit: impl FnMut(ContextFeature)) {
        let annotations = &self.sentence.annotations;
        let mut emit =
            |template, offset, tokens: &[&str]| visit(ContextFeature { template, offset, tokens });
        for word in &self.previous_sentence_words {
            emit(Template::PreviousSentenceBag, 0, &[word]);
        }
        for position in self.iter_window(span, WIDE_WINDOW) {
            emit(Template::WideBag, 0, &[self.get_lemma(position)]);
        }
        for position in self.iter_window(span, LOCAL_WINDOW) {
            emit(Template::LocalBag, 0, &[self.get_lemma(position)]);
        }

        let get_position = |offset: isize| {
            let origin = if offset > 0 { span.end - 1 } else { span.start };
            origin.checked_add_signed(offset).filter(|&position| position < self.words.len())
        };
        let get_word =
            |offset| get_position(offset).map_or(PADDING_TOKEN, |position| &self.words[position]);
        for offset in -POSITIONAL_WINDOW..=POSITIONAL_WINDOW {
            let word = get_word(offset);
            emit(Template::Word, offset, &[word]);
            if offset.abs() == 1 {
                let suffix_length = if word.ends_with(is_single_character_affix) { 1 } else { 2 };
                emit(Template::Suffix, offset, &[get_suffix(word, suffix_length)]);
            }
            let annotation = get_position(offset).and_then(|position| annotations.get(position));
            if let Some(tag) = annotation.and_then(|annotation| annotation.tag.as_deref()) {
                emit(Template::Tag, offset, &[tag]);
            }
        }
        for (first, last) in COLLOCATIONS {
            let get_token = |offset| if offset == 0 { "…" } else { get_word(offset) };
            let tokens = [0, 1, 2, 3].map(|index| get_token(first + index));
            emit(Template::Collocation, first, &tokens[..=last.abs_diff(first)]);
        }

        for position in self.iter_window(span, WIDE_WINDOW).chain(span.clone()) {
            let Some(annotation) = annotations.get(position) else { continue };
            let Some(head) = annotation.head else { continue };
            let (template, related_position) =
                match (span.contains(&position), span.contains(&head)) {
                    (true, false) => (Template::Head, head),
                    (false, true) => (Template::Dependent, position),
                    _ => continue,
                };
            let relation = annotation.relation.as_deref().unwrap_or("dep");
            emit(template, 0, &[relation]);
            emit(template, 0, &[relation, self.get_lemma(related_position)]);
        }
    }

    /// The positions outside `span` that are at most `margin` from it.
    fn iter_window(
        &self,
        span: &Range<usize>,
        margin: usize,
    ) -> impl Iterator<Item = usize> + use<> {
        let window = expand_span(span, margin, self.words.len());
        (window.start..span.start).chain(span.end..window.end)
    }

    /// Falls back to the word if it has no lemma annotation.
    fn get_lemma(&self, position: usize) -> &str {
        let annotation = self.sentence.annotations.get(position);
        let lemma = annotation.and_then(|annotation| annotation.lemma.as_deref());
        lemma.or(self.words.get(position).map(String::as_str)).unwrap_or(PADDING_TOKEN)
    }
}

#[cfg(test)]
mod tests {
    use polyseme_text::Annotation;

    use super::*;

    #[test]
    fn extracts_bag_positional_collocation_and_dependency_features() {
        let mut sentence = Sentence::from_tokenized("Banks lend money");
        sentence.previous_sentences.push(["Rates".to_owned()].into());
        sentence.annotations = vec![Annotation::default(); 3];
        sentence.annotations[0] = Annotation {
            tag: Some("NOUN".into()),
            lemma: Some("bank".into()),
            head: Some(1),
            relation: Some("nsubj".into()),
        };
        let mut descriptions = Vec::new();
        ContextFeatureExtractor::new(&sentence)
            .for_each_feature(&(1..2), |feature| descriptions.push(feature.to_string()));
        for expected in [
            "rates (in an earlier sentence)",
            "bank (in the sentence)",
            "money (1 to the right)",
            "tag NOUN (1 to the left)",
            "banks … money (from 1 to the left)",
            "nsubj bank (its dependent)",
        ] {
            assert!(descriptions.contains(&expected.into()), "{expected}: {descriptions:?}");
        }
    }
}
