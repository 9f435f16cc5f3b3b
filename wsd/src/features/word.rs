//! The network's input features of a word: its form, affixes and annotations.

use polyseme_storage::Result;
use polyseme_storage::model_file::{ModelFile, ModelFileWriter};
use polyseme_text::Annotation;
use polyseme_util::stable_hash;
use rustc_hash::FxHashMap;

use super::affixes::{get_prefix, get_suffix, is_single_character_affix};

const SECTION_NAME: &str = "features";
/// Features with a lower training count are dropped, because they would only overfit.
const MIN_COUNT: u64 = 2;

/// Maps word features to embedding indices. The features are the form, a prefix, suffixes and,
/// where annotated, the tag, lemma and dependency relation.
pub struct WordFeatureVocabulary {
    /// Sorted. A feature's index is the index of its hash.
    hashes: Vec<u64>,
}

fn hash_features<'a>(
    word: &'a str,
    annotation: Option<&'a Annotation>,
) -> impl Iterator<Item = u64> {
    let has_short_affixes = word.starts_with(is_single_character_affix);
    let (prefix_length, suffix_length) = if has_short_affixes { (1, 1) } else { (5, 3) };
    let values = [
        Some(word),
        Some(get_prefix(word, prefix_length)),
        Some(get_suffix(word, suffix_length)),
        (!has_short_affixes).then(|| get_suffix(word, 1)),
        annotation.and_then(|annotation| annotation.tag.as_deref()),
        annotation.and_then(|annotation| annotation.lemma.as_deref()),
        annotation.and_then(|annotation| annotation.relation.as_deref()),
    ];
    (values.into_iter().zip(0..))
        .filter_map(|(value, template)| Some(stable_hash(value?.as_bytes()).wrapping_add(template)))
}

impl WordFeatureVocabulary {
    /// Builds the vocabulary from all tokens of the training text.
    pub fn from_tokens<'a>(
        tokens: impl IntoIterator<Item = (&'a str, Option<&'a Annotation>)>,
    ) -> Self {
        let mut counts = FxHashMap::<u64, u64>::default();
        for (word, annotation) in tokens {
            hash_features(word, annotation).for_each(|hash| *counts.entry(hash).or_default() += 1);
        }
        counts.retain(|_, count| *count >= MIN_COUNT);
        let mut hashes: Vec<u64> = counts.into_keys().collect();
        hashes.sort_unstable();
        Self { hashes }
    }

    pub fn feature_count(&self) -> usize {
        self.hashes.len()
    }

    /// The indices of the word's in-vocabulary features. A word with none is in effect masked.
    pub fn encode_word<'a>(
        &'a self,
        word: &'a str,
        annotation: Option<&'a Annotation>,
    ) -> impl Iterator<Item = u32> {
        hash_features(word, annotation)
            .filter_map(|hash| Some(self.hashes.binary_search(&hash).ok()? as _))
    }

    pub fn write(&self, writer: &mut ModelFileWriter) -> Result<()> {
        writer.write_section(SECTION_NAME, &self.hashes)
    }

    /// Reads the vocabulary of a network that has `expected_count` input features.
    pub fn read(model_file: &ModelFile, expected_count: usize) -> Result<Self> {
        let hashes = model_file.read_section::<u64>(SECTION_NAME)?.to_vec();
        if hashes.len() != expected_count {
            return Err(model_file.corrupted(format!(
                "section `{SECTION_NAME}` has {} values, expected {expected_count}",
                hashes.len()
            )));
        }
        Ok(Self { hashes })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn oov_words_have_affix_and_tag_features() {
        let verb = Annotation { tag: Some("VERB".into()), ..Annotation::default() };
        let tokens = [("mangé", Some(&verb)), ("火车", None), ("학교", None)].repeat(2);
        let vocabulary = WordFeatureVocabulary::from_tokens(tokens);
        assert_eq!(vocabulary.encode_word("changé", None).count(), 2);
        assert_eq!(vocabulary.encode_word("汽车", None).count(), 1);
        assert_eq!(vocabulary.encode_word("학생", None).count(), 1);
        assert_eq!(vocabulary.encode_word("court", None).count(), 0);
        assert_eq!(vocabulary.encode_word("court", Some(&verb)).count(), 1);
    }
}
