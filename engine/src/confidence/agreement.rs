//! How far the decoder's other good translations share the spelling of its best.

use polyseme_decoder::{Decoder, NBest, PreparedSentence, SearchRequest, Translation};
use polyseme_util::mix;

use crate::error::Result;

const N_BEST: NBest = NBest { count: 10, distinct: true };
/// Turns a difference of model scores under the default weights into a log probability.
const SCORE_SCALE: f32 = 0.5;
const NGRAM_LENGTH: usize = 3;

/// The probability and the sorted n-gram hashes of each entry of an n-best list.
pub struct Alternatives(Vec<(f32, Vec<u64>)>);

impl Alternatives {
    /// Searches with the beam and the deadline of `request`.
    pub fn search(
        decoder: &Decoder,
        sentence: &PreparedSentence,
        request: SearchRequest,
    ) -> Result<Self> {
        let request = SearchRequest { n_best: Some(N_BEST), graph: false, ..request };
        let (n_best, layout) = (decoder.search(sentence, &request)?.n_best, decoder.features());
        let scale = SCORE_SCALE * layout.compute_l1_norm(layout.default_weights())
            / layout.compute_l1_norm(decoder.weights()).max(f32::EPSILON);
        let compute_weight = |entry: &Translation| (scale * (entry.score - n_best[0].score)).exp();
        let total_weight: f32 = n_best.iter().map(compute_weight).sum();
        let describe_entry =
            |entry| (compute_weight(entry) / total_weight, hash_ngrams(entry.words()));
        Ok(Self(n_best.iter().map(describe_entry).collect()))
    }

    /// The expected fraction of the character n-grams of `words` that an alternative has.
    pub fn compute_agreement<'a>(&self, words: impl Iterator<Item = &'a str>) -> f32 {
        let ngrams = hash_ngrams(words);
        let expected_counts = self.0.iter().map(|(probability, other)| {
            let shared = ngrams.iter().filter(|ngram| other.binary_search(ngram).is_ok());
            probability * shared.count() as f32
        });
        expected_counts.sum::<f32>() / ngrams.len().max(1) as f32
    }
}

/// Ignores case, and sorts the result.
fn hash_ngrams<'a>(words: impl Iterator<Item = &'a str>) -> Vec<u64> {
    let characters = words.flat_map(|word| " ".chars().chain(word.chars())).chain([' ']);
    let characters = Vec::from_iter(characters.flat_map(char::to_lowercase));
    let hash_ngram = |ngram: &[char]| ngram.iter().fold(0, |hash, &next| mix(hash, next.into()));
    let mut hashes = Vec::from_iter(characters.windows(NGRAM_LENGTH).map(hash_ngram));
    hashes.sort_unstable();
    hashes
}
