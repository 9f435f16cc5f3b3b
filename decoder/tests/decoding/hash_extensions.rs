//! Extensions whose feature values are hashes of their inputs, which the oracle can recompute.

use std::fmt::Debug;
use std::sync::Arc;

use polyseme_decoder::{
    ExtensionFeature, History, HistoryScorer, OptionSource, ProposedOption, Rescorer, ScorerError,
    SenseFeature, SenseFeatureKind, SenseScorer, SenseScores, Sentence, Span, TargetWord,
    Translation,
};
use polyseme_util::stable_hash;

/// A pseudorandom score in (-3.34, 0].
pub fn hash_to_score(key: impl Debug) -> f32 {
    (stable_hash(format!("{key:?}").as_bytes()) % 1000) as f32 / -300.0
}

/// Has one feature of each of `kinds`, which are distinct.
#[derive(Clone)]
pub struct HashScorer {
    pub id: usize,
    pub kinds: Vec<SenseFeatureKind>,
}

impl SenseScorer for HashScorer {
    fn features(&self) -> Vec<SenseFeature> {
        let declare_feature = |&kind| SenseFeature {
            name: format!("{kind:?}{}", self.id),
            kind,
            default_weight: 1.0,
        };
        self.kinds.iter().map(declare_feature).collect()
    }

    fn score(
        &self,
        sentence: &Sentence,
        spans: &[Span],
        scores: &mut SenseScores,
    ) -> Result<(), ScorerError> {
        for (span_index, span) in spans.iter().enumerate() {
            for (index, candidate) in span.candidates.iter().enumerate() {
                let words = candidate.words().iter().map(|&word| span.table.target_word(word));
                let key = (self.id, &span.range, Vec::from_iter(words).join(" "));
                scores.candidate_mut(span_index, index).fill(hash_to_score(key));
            }
        }
        let length = sentence.words.len();
        for from in 0..=length {
            for to in 0..length {
                scores.jump_mut(from, to).fill(hash_to_score((self.id, (from, to))));
            }
            for right in from + 1..length {
                scores.inversion_mut(from, right).fill(hash_to_score((self.id, [from, right])));
            }
        }
        scores.set_history_scorer(Arc::new(HashHistoryScorer));
        Ok(())
    }
}

#[derive(Debug)]
pub struct HashHistoryScorer;

impl HistoryScorer for HashHistoryScorer {
    fn get_word_id(&self, word: &str) -> u32 {
        stable_hash(word.as_bytes()) as u32 / 2
    }

    fn score_words(&self, queries: &[(History, TargetWord)], values: &mut [f32]) {
        for ((history, word), value) in queries.iter().zip(values) {
            *value = hash_to_score((history.words, history.source_end, word.id, word.position));
        }
    }
}

/// Proposes an option with two features for about a third of the spans of up to three words.
#[derive(Clone)]
pub struct HashOptionSource {
    pub id: usize,
}

impl OptionSource for HashOptionSource {
    fn features(&self) -> Vec<ExtensionFeature> {
        (0..2)
            .map(|index| ExtensionFeature::new(&format!("Source{}.{index}", self.id), 1.0))
            .collect()
    }

    fn propose_options(
        &self,
        sentence: &Sentence,
        _: &[Span],
    ) -> Result<Vec<ProposedOption>, ScorerError> {
        let mut options = Vec::new();
        for length in 1..=3 {
            for (start, words) in sentence.words.windows(length).enumerate() {
                let score = |salt: usize| hash_to_score((self.id, start, words, salt));
                if score(2) > -1.1 {
                    options.push(ProposedOption {
                        source: start..start + length,
                        // The second word is in no table, so the target identifies the option.
                        words: vec!["x".into(), format!("proposed{}", self.id)],
                        alignment: Vec::new(),
                        feature_values: vec![score(0), score(1)],
                        is_guess: score(3) > -2.5,
                    });
                }
            }
        }
        Ok(options)
    }
}

/// Has one feature, a hash of the target string.
#[derive(Clone)]
pub struct HashRescorer {
    pub id: usize,
    pub n_best_size: usize,
}

impl Rescorer for HashRescorer {
    fn features(&self) -> Vec<ExtensionFeature> {
        vec![ExtensionFeature::new(&format!("Rescorer{}", self.id), 1.0)]
    }

    fn n_best_size(&self) -> usize {
        self.n_best_size
    }

    fn score(&self, _: &Sentence, list: &[Translation]) -> Result<Vec<Vec<f32>>, ScorerError> {
        let texts = list.iter().map(|translation| Vec::from_iter(translation.words()).join(" "));
        Ok(texts.map(|text| vec![hash_to_score((self.id, text))]).collect())
    }
}
