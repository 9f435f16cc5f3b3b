//! Encodes a line of raw source text, and records what its translation must get back.

use polyseme_decoder::Constraints;
use polyseme_text::{
    CodeClass, MarkedToken, SourceCasing, is_delimiter, is_unnumbered_placeholder, split_words,
};

use super::side::RawSide;
use super::tags::TagTree;
use super::vocabulary::SourceVocabulary;

/// A line of raw text, encoded.
#[derive(Clone, Debug)]
pub(crate) struct RawSource {
    pub words: Vec<SourceWord>,
    /// For each segment of the line, the index of its first word.
    pub segment_starts: Vec<usize>,
    pub tags: TagTree,
    pub casing: SourceCasing,
    pub leading_space: String,
    pub trailing_space: String,
}

#[derive(Clone, Debug)]
pub(crate) struct SourceWord {
    /// What the decoder looks up.
    pub lookup_form: String,
    /// The token with the case and the spacing marks that it has in the line.
    pub written_form: String,
    /// The code as written, if the token is a class.
    pub code: Option<(String, CodeClass)>,
    /// Its one-word translations with their probabilities, if the line has tags to project.
    pub translations: Vec<(String, f32)>,
}

impl RawSource {
    /// `segments` are the parts of `line` between its markup tags.
    pub(super) fn encode(
        line: &str,
        segments: &[&str],
        side: &RawSide,
        vocabulary: &SourceVocabulary,
    ) -> Self {
        let mut segments = segments.to_vec();
        if let Some(first) = segments.first_mut() {
            *first = first.trim_start();
        }
        if let Some(last) = segments.last_mut() {
            *last = last.trim_end();
        }
        let masked = side.tokenizer.mask_line(&segments);
        let mut truecased: Vec<_> = split_words(&masked.words).collect();
        let casing = side.truecaser.apply_to_source(
            &mut truecased,
            &side.tokenizer,
            |word| vocabulary.contains(word),
            |word| vocabulary.is_reliable(word),
        );
        let create_word = |(written, word): (&str, &str)| SourceWord {
            lookup_form: find_known_variant(MarkedToken::parse(word), vocabulary)
                .unwrap_or_else(|| word.into()),
            written_form: written.into(),
            code: None,
            translations: match masked.tags.is_empty() {
                true => Vec::new(),
                false => vocabulary.look_up_translations(word),
            },
        };
        let mut words: Vec<_> =
            split_words(&masked.words).zip(truecased).map(create_word).collect();
        for code in &masked.codes {
            let word = &mut words[code.word_index];
            word.code = Some((code.text.into(), code.class));
            let literal = MarkedToken { text: code.text, ..MarkedToken::parse(&word.written_form) };
            if side.orthography.is_none()
                && let Some(known_form) = find_known_variant(literal, vocabulary)
            {
                word.lookup_form = known_form;
            }
        }
        let (leading_space, rest) = line.split_at(line.len() - line.trim_start().len());
        Self {
            words,
            tags: TagTree::new(&masked.tags),
            segment_starts: masked.segment_starts,
            casing,
            leading_space: leading_space.into(),
            trailing_space: rest[rest.trim_end().len()..].into(),
        }
    }

    pub fn collect_lookup_forms(&self) -> Vec<String> {
        self.words.iter().map(|word| word.lookup_form.clone()).collect()
    }

    /// Adds the limits on reordering that quotation marks, brackets, codes and tags need.
    pub fn add_constraints(&self, constraints: &mut Constraints) {
        // A gap has the index of the word after it.
        let mut wall_gaps = Vec::new();
        let mut previous_unnumbered = None;
        for (index, word) in self.words.iter().enumerate() {
            let token = MarkedToken::parse(&word.written_form);
            let is_separator = match &word.code {
                Some((_, class)) => matches!(class, CodeClass::Escape | CodeClass::Entity),
                None => is_delimiter(token.text),
            };
            let is_code = word.code.is_some();
            wall_gaps.extend((is_separator || is_code && token.left.is_some()).then_some(index));
            wall_gaps
                .extend((is_separator || is_code && token.right.is_some()).then_some(index + 1));
            // One wall anywhere between two unnumbered placeholders keeps their order.
            if word.is_unnumbered_placeholder()
                && let Some(previous) = previous_unnumbered.replace(index)
            {
                wall_gaps.push((previous + index).div_ceil(2));
            }
        }
        self.tags.add_constraints(self.words.len(), &mut wall_gaps, &mut constraints.zones);
        constraints.walls.extend(wall_gaps.iter().filter_map(|gap| gap.checked_sub(1)));
    }
}

impl SourceWord {
    pub fn get_translation_probability(&self, target_word: &str) -> f32 {
        let entry = self.translations.iter().find(|(translation, _)| translation == target_word);
        entry.map_or(0.0, |&(_, probability)| probability)
    }

    pub fn is_unnumbered_placeholder(&self) -> bool {
        matches!(&self.code, Some((text, CodeClass::Placeholder)) if is_unnumbered_placeholder(text))
    }
}

/// Returns `token` with as many of its spacing marks as the vocabulary has it with.
fn find_known_variant(token: MarkedToken, vocabulary: &SourceVocabulary) -> Option<String> {
    let MarkedToken { left, text, right } = token;
    let variants = [(left, right), (left, None), (None, right), (None, None)].into_iter();
    variants
        .map(|(left, right)| MarkedToken { left, text, right }.to_string())
        .find(|variant| vocabulary.contains(variant))
}
