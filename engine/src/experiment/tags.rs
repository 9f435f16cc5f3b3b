//! Part-of-speech tags for the system that disambiguates nouns and verbs.

use std::borrow::Cow;

use polyseme_text::{Annotation, tag_chinese_word};

use crate::dataset::Dataset;

pub const MISSING_TAGS_REASON: &str = "it needs part-of-speech tags, which are added automatically \
    only for Chinese; give the tuning set and every test set as `word|TAG` or CoNLL-U";

/// Returns `set` if it has tags, a copy with jieba's tags if it is Chinese, and otherwise `None`.
pub fn ensure_tags(set: &Dataset) -> Option<Cow<'_, Dataset>> {
    let sentences = set.sentences.iter().map(|encoded| &encoded.input.sentence);
    let mut annotations = sentences.clone().flat_map(|sentence| &sentence.annotations);
    if annotations.any(|annotation| annotation.tag.is_some()) {
        return Some(Cow::Borrowed(set));
    }
    let words = sentences.flat_map(|sentence| &sentence.words);
    if 2 * words.clone().filter_map(|word| tag_chinese_word(word)).count() <= words.count() {
        return None;
    }
    let mut set = set.clone();
    for sentence in set.sentences.iter_mut().map(|encoded| &mut encoded.input.sentence) {
        sentence.annotations.resize(sentence.words.len(), Annotation::default());
        for (annotation, word) in sentence.annotations.iter_mut().zip(&sentence.words) {
            annotation.tag = tag_chinese_word(word).map(String::from);
        }
    }
    Some(Cow::Owned(set))
}
