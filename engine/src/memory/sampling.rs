//! Finds the latest occurrences of a sentence's phrases, and the pairs that are most like it.

use std::cmp::Reverse;

use ordered_float::OrderedFloat;
use serde::Serialize;

use super::index::{MAX_CHAIN_ORDER, Occurrence, PairIndex};

/// In words, on either side.
pub const MAX_PHRASE_LENGTH: usize = 10;
/// The number of a phrase's latest occurrences that its translations are extracted from.
pub const SAMPLE_SIZE: usize = 10;
const NEAR_MATCH_COUNT: usize = 6;
/// A near match that is at least this similar lends all its phrases, however old it is.
const MIN_LENDING_SIMILARITY: f32 = 0.3;
/// The id of a source word that the memory lacks.
const UNKNOWN_ID: u32 = u32::MAX;

/// The pair of the translation memory that is most like a sentence.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct MemoryMatch {
    pub source: String,
    pub target: String,
    /// 1 minus the edit distance in words divided by the longer sentence's length, ignoring case.
    pub similarity: f32,
    /// Whether the translation is this pair's, with the sentence's own numbers and codes.
    #[serde(rename = "exact")]
    pub is_exact: bool,
}

/// An occurrence of the sentence's words `start..start + length`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Sample {
    pub start: u32,
    pub length: u32,
    pub occurrence: Occurrence,
}

#[derive(Clone, Copy)]
pub struct NearMatch {
    pub pair: u32,
    pub similarity: f32,
}

pub struct SentenceSamples {
    /// Sorted. Those of the training corpus are all from near matches.
    pub samples: Vec<Sample>,
    /// Most similar first.
    pub near_matches: Vec<NearMatch>,
}

/// With `is_held_out`, pairs with the same source words are ignored.
pub fn sample_sentence(index: &PairIndex, words: &[String], is_held_out: bool) -> SentenceSamples {
    let find_id = |word: &String| index.source.vocabulary.id(&word.to_lowercase());
    let ids = Vec::from_iter(words.iter().map(|word| find_id(word).unwrap_or(UNKNOWN_ID)));
    let mut samples = sample_phrases(index, &ids);
    if is_held_out {
        samples.retain(|sample| index.get_sentences(sample.occurrence.pair)[0].words != ids);
    }
    let near_matches = find_near_matches(index, &ids, &samples);
    samples.retain(|sample| sample.occurrence.pair as usize >= index.corpus_pair_count);
    for near_match in near_matches.iter().filter(|next| next.similarity >= MIN_LENDING_SIMILARITY) {
        let (pair, pair_words) = (near_match.pair, index.get_sentences(near_match.pair)[0].words);
        for start in 0..ids.len() {
            for pair_start in (0..pair_words.len()).filter(|&next| pair_words[next] == ids[start]) {
                let occurrence = Occurrence { pair, start: pair_start as u32 };
                let lengths = 1..=count_common_words(&ids[start..], &pair_words[pair_start..]);
                samples.extend(lengths.map(|length| Sample {
                    start: start as u32,
                    length,
                    occurrence,
                }));
            }
        }
    }
    samples.sort_unstable();
    samples.dedup();
    SentenceSamples { samples, near_matches }
}

fn count_common_words(left: &[u32], right: &[u32]) -> u32 {
    let pairs = left.iter().zip(right).take(MAX_PHRASE_LENGTH);
    pairs.take_while(|(left, right)| left == right).count() as u32
}

fn sample_phrases(index: &PairIndex, ids: &[u32]) -> Vec<Sample> {
    let mut samples = Vec::new();
    for start in 0..ids.len() {
        for order in 1..=MAX_CHAIN_ORDER.min(ids.len() - start) {
            let (ngram, previous_count) = (&ids[start..start + order], samples.len());
            if ngram[order - 1] == UNKNOWN_ID {
                break;
            }
            // A chain also holds the n-grams whose hashes collide.
            let occurrences = index.iter_occurrences(ngram, 2 * SAMPLE_SIZE);
            for occurrence in occurrences.take(SAMPLE_SIZE) {
                let mut max_length = order as u32;
                if order == MAX_CHAIN_ORDER {
                    let pair_words = index.get_sentences(occurrence.pair)[0].words;
                    max_length =
                        count_common_words(&ids[start..], &pair_words[occurrence.start as usize..]);
                }
                let lengths = order as u32..=max_length;
                samples.extend(lengths.map(|length| Sample {
                    start: start as u32,
                    length,
                    occurrence,
                }));
            }
            if samples.len() == previous_count {
                break;
            }
        }
    }
    samples
}

/// Ranks the sampled pairs by the rare words that they share with the sentence, and then the best
/// of them by edit distance.
fn find_near_matches(index: &PairIndex, ids: &[u32], samples: &[Sample]) -> Vec<NearMatch> {
    let compute_rarity = |&id: &u32| {
        let count = index.source.counts.get(id as usize);
        count.map_or(0.0, |&count| (1.0 + index.pair_count() as f32 / count as f32).ln())
    };
    let rarities = Vec::from_iter(ids.iter().map(compute_rarity));
    let mut overlaps = hashbrown::HashMap::<u32, (f32, u32)>::with_capacity(samples.len());
    // Samples come by ascending start, so each word counts once per pair.
    for &Sample { start, length, occurrence } in samples {
        let (score, covered_end) = overlaps.entry(occurrence.pair).or_default();
        for position in start.max(*covered_end)..start + length {
            (*score, *covered_end) = (*score + rarities[position as usize], position + 1);
        }
    }
    let mut ranked = Vec::from_iter(overlaps.into_iter().map(|(pair, (score, _))| {
        let length = index.get_sentences(pair)[0].words.len().max(ids.len());
        Reverse((OrderedFloat(score / length as f32), pair))
    }));
    if ranked.len() > NEAR_MATCH_COUNT {
        ranked.select_nth_unstable(NEAR_MATCH_COUNT);
        ranked.truncate(NEAR_MATCH_COUNT);
    }
    let mut near_matches = Vec::from_iter(ranked.into_iter().map(|Reverse((_, pair))| NearMatch {
        pair,
        similarity: compute_similarity(ids, index.get_sentences(pair)[0].words),
    }));
    near_matches.sort_unstable_by_key(|next| Reverse((OrderedFloat(next.similarity), next.pair)));
    near_matches
}

fn compute_similarity(left: &[u32], right: &[u32]) -> f32 {
    let mut distances = Vec::from_iter(0..=right.len());
    for (left_index, left_word) in left.iter().enumerate() {
        let mut diagonal = std::mem::replace(&mut distances[0], left_index + 1);
        for (right_index, right_word) in right.iter().enumerate() {
            let substitution = diagonal + usize::from(left_word != right_word);
            diagonal = distances[right_index + 1];
            distances[right_index + 1] = substitution.min(diagonal.min(distances[right_index]) + 1);
        }
    }
    1.0 - distances[right.len()] as f32 / left.len().max(right.len()) as f32
}
