//! Predicts the affixes that the target language attaches to a copied name or number, as in
//! `uMandela`, `wezi-2019` and `Bolivia-pe`.

use hashbrown::HashMap;
use polyseme_storage::Result;
use polyseme_storage::model_file::{ModelFile, ModelFileWriter};
use polyseme_text::{Corpus, WordShape, fold_spelling};
use polyseme_util::{hash_words, log_softmax, mix};

use super::spelling_index::keep_largest;

/// The number of hashed (feature, affix) pairs.
const WEIGHT_COUNT: usize = 1 << 17;
const MAX_AFFIX_COUNT: usize = 64;
const MIN_AFFIX_FREQUENCY: usize = 3;
const MAX_AFFIX_LETTERS: usize = 10;
/// A language in which fewer copies have an affix gets no model.
const MIN_AFFIXED_FRACTION: f64 = 0.1;
const EPOCH_COUNT: usize = 3;
const LEARNING_RATE: f32 = 0.3;

/// A prefix and a suffix.
pub type Affix = [String; 2];

/// Two multinomial logistic regressions in one table: with and without the neighbouring words.
#[derive(Default)]
pub struct AffixModel {
    /// The first is empty. There are none if the target language copies words unchanged.
    affixes: Vec<Affix>,
    weights: Vec<f32>,
}

/// Whether `word` is a name, an acronym or a number.
pub fn is_name_or_number(word: &str) -> bool {
    word.chars().all(char::is_alphanumeric)
        && word.starts_with(|first: char| first.is_uppercase() || first.is_numeric())
        && word.chars().nth(1).is_some()
}

fn describe_shape(word: &str) -> &'static str {
    match WordShape::classify(word) {
        _ if word.starts_with(char::is_numeric) => "number",
        _ if !is_name_or_number(word) => "other",
        WordShape::Plain => "name",
        _ => "acronym",
    }
}

fn extract_features(words: &[impl AsRef<str>], position: usize, uses_context: bool) -> Vec<u64> {
    let get_word = |offset| {
        let index = position.checked_add_signed(offset);
        index.and_then(|index| words.get(index)).map_or("", AsRef::as_ref)
    };
    let (word, shape) = (get_word(0), describe_shape(get_word(0)));
    let folded = fold_spelling(word);
    let first = folded.matches(|_| true).next().unwrap_or_default();
    let last = folded.rmatches(|_| true).next().unwrap_or_default();
    let (previous_shape, next_shape) = (describe_shape(get_word(-1)), describe_shape(get_word(1)));
    let templates = [
        ["", ""],
        [shape, ""],
        [shape, first],
        [shape, last],
        [word, ""],
        [get_word(-1), ""],
        [get_word(-1), shape],
        [get_word(-1), get_word(-2)],
        [get_word(-2), ""],
        [get_word(1), ""],
        [previous_shape, shape],
        [previous_shape, next_shape],
    ];
    let template_count = if uses_context { templates.len() } else { 5 };
    (templates[..template_count].iter().zip(0..))
        .map(|(values, index)| hash_words(mix(index, uses_context.into()), values))
        .collect()
}

/// The affixes of a feature have consecutive weights, which share cache lines.
fn get_weight_index(feature: u64, affix_index: usize) -> usize {
    ((feature >> 32) as usize + affix_index) % WEIGHT_COUNT
}

/// Returns the affix with which a word of `target` copies `word`; the shortest of several.
fn find_affix<'a>(word: &str, target: impl Iterator<Item = &'a str>) -> Option<Affix> {
    let is_affix = |text: &str| {
        text.chars().count() <= MAX_AFFIX_LETTERS
            && !text.contains(|letter: char| letter.is_numeric() || letter.is_uppercase())
    };
    let affixes = target.filter_map(|target_word| target_word.split_once(word));
    // A prefix is capitalised at the start of a sentence.
    let affixes = affixes.map(|(prefix, suffix)| [prefix.to_lowercase(), suffix.into()]);
    affixes
        .filter(|affix| affix.iter().all(|text| is_affix(text)))
        .filter(|affix| {
            matches!(&affix.concat()[..], "") || affix.concat().contains(char::is_alphabetic)
        })
        .min_by_key(|[prefix, suffix]| prefix.len() + suffix.len())
}

impl AffixModel {
    pub fn train(source: &Corpus, target: &Corpus) -> Self {
        let (mut examples, mut counts) = (Vec::new(), HashMap::<Affix, usize>::new());
        for (source_ids, target_ids) in source.sentences.iter().zip(target.sentences.iter()) {
            let words = Vec::from_iter(source_ids.iter().map(|&id| source.vocab.word(id)));
            for (position, word) in words.iter().enumerate() {
                let target_words = target_ids.iter().map(|&id| target.vocab.word(id));
                if is_name_or_number(word)
                    && let Some(affix) = find_affix(word, target_words)
                {
                    *counts.entry(affix.clone()).or_default() += 1;
                    let features =
                        [false, true].map(|flag| extract_features(&words, position, flag));
                    examples.push((features, affix));
                }
            }
        }
        let unaffixed_count = counts.remove(&Affix::default()).unwrap_or(0);
        if unaffixed_count as f64 >= (1.0 - MIN_AFFIXED_FRACTION) * examples.len() as f64 {
            return Self::default();
        }
        let mut ranked = Vec::from_iter(counts);
        ranked.retain(|&(_, count)| count >= MIN_AFFIX_FREQUENCY);
        ranked.sort_by(|left, right| right.1.cmp(&left.1).then(left.0.cmp(&right.0)));
        let affixes = [Affix::default()].into_iter().chain(ranked.into_iter().map(|entry| entry.0));
        let mut model = Self {
            affixes: affixes.take(MAX_AFFIX_COUNT).collect(),
            weights: vec![0.0; WEIGHT_COUNT],
        };

        // AdaGrad.
        let mut squared_sums = vec![1.0_f32; WEIGHT_COUNT];
        let mut rng = fastrand::Rng::with_seed(0);
        for _ in 0..EPOCH_COUNT {
            rng.shuffle(&mut examples);
            for (feature_sets, affix) in &examples {
                let Some(label) = model.affixes.iter().position(|other| other == affix) else {
                    continue;
                };
                for features in feature_sets {
                    for (index, score) in
                        model.compute_log_probabilities(features).iter().enumerate()
                    {
                        let gradient = score.exp() - f32::from(index == label);
                        for &feature in features {
                            let index = get_weight_index(feature, index);
                            squared_sums[index] += gradient * gradient;
                            model.weights[index] -=
                                LEARNING_RATE * gradient / squared_sums[index].sqrt();
                        }
                    }
                }
            }
        }
        model
    }

    fn compute_log_probabilities(&self, features: &[u64]) -> Vec<f32> {
        let sum_weights = |index| {
            features.iter().map(|&feature| self.weights[get_weight_index(feature, index)]).sum()
        };
        let mut scores = Vec::from_iter((0..self.affixes.len()).map(sum_weights));
        log_softmax(&mut scores);
        scores
    }

    /// The `count` likeliest affixes of the word at `position`, with their log odds against none.
    pub fn predict_affixes(
        &self,
        words: &[String],
        position: usize,
        uses_context: bool,
        count: usize,
    ) -> impl Iterator<Item = (&Affix, f32)> {
        let scores =
            self.compute_log_probabilities(&extract_features(words, position, uses_context));
        let mut log_odds = Vec::from_iter(
            (0..).zip(&scores).skip(1).map(|(index, score)| (index, score - scores[0])),
        );
        keep_largest(&mut log_odds, count);
        log_odds.into_iter().map(|(index, log_odds)| (&self.affixes[index as usize], log_odds))
    }

    pub fn is_empty(&self) -> bool {
        self.affixes.is_empty()
    }

    pub fn write(&self, writer: &mut ModelFileWriter) -> Result<()> {
        writer.write_metadata(&self.affixes)?;
        writer.write_section("affix weights", &self.weights)
    }

    pub fn read(file: &ModelFile) -> Result<Self> {
        let model = Self {
            affixes: file.read_metadata()?,
            weights: file.read_section("affix weights")?.to_vec(),
        };
        if !model.is_empty() && model.weights.len() != WEIGHT_COUNT {
            return Err(file.corrupted(format!(
                "section `affix weights` has {} values, expected {WEIGHT_COUNT}",
                model.weights.len()
            )));
        }
        Ok(model)
    }
}
