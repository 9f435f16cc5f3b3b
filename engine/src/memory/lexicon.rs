//! The evidence that two words translate each other: the phrase table's one-word phrases, the
//! memory's links and co-occurrences, and spelling. A model keeps no aligner, and needs none here.

use std::sync::Arc;

use hashbrown::HashMap;
use polyseme_decoder::Models;
use polyseme_phrase_table::Candidates;
use polyseme_text::fold_spelling;
use polyseme_util::{mix, stable_hash};

use super::index::{PairIndex, iter_links};
use crate::error::Result;

/// The number of a word's latest occurrences whose links are counted.
const SAMPLE_SIZE: usize = 24;
/// The assumed count of a phrase in a table that has no counts.
pub const DEFAULT_PHRASE_COUNT: u32 = 10;
/// Rarer translations in the phrase table are ignored.
const MIN_PROBABILITY: f32 = 0.002;
const MAX_CACHED_WORD_COUNT: usize = 100_000;
/// The assumed size of a smaller corpus, in words.
const MIN_TOKEN_COUNT: f32 = 5_000.0;
/// Less similar spellings count as unrelated.
const MIN_DICE_COEFFICIENT: f32 = 0.35;
/// The likelihood ratio of two new words with the same spelling.
const SAME_SPELLING_RATIO: f32 = 300.0;
/// The fraction of a translation's count that a word of nearly its spelling gets.
const INFLECTION_WEIGHT: f32 = 0.5;
/// Comparing spellings is the main cost of an update, so rarer translations are not compared.
const MIN_INFLECTED_PROBABILITY: f32 = 0.02;
/// The value of a co-occurrence of two words that always occur together, relative to a link.
const COOCCURRENCE_WEIGHT: f32 = 0.3;

/// A word without its case and diacritics.
#[derive(Clone, Copy)]
struct Spelling {
    hash: u64,
    /// A bit for each hashed character bigram.
    bigram_bits: [u64; 4],
    bit_count: u32,
}

impl Spelling {
    fn new(word: &str) -> Self {
        let folded = if word.is_ascii() { word.to_ascii_lowercase() } else { fold_spelling(word) };
        let (mut bigram_bits, mut previous) = ([0_u64; 4], ' ');
        for character in folded.chars().chain([' ']) {
            let bit = mix(previous.into(), character.into()) as u8;
            bigram_bits[usize::from(bit / 64)] |= 1 << (bit % 64);
            previous = character;
        }
        let bit_count = bigram_bits.iter().map(|bits| bits.count_ones()).sum();
        Self { hash: stable_hash(folded.as_bytes()), bigram_bits, bit_count }
    }

    /// The Dice coefficient of the bigrams, raised to a power that suppresses chance overlaps.
    fn compute_similarity(&self, other: &Self) -> f32 {
        let blocks = self.bigram_bits.iter().zip(other.bigram_bits);
        let shared_count: u32 = blocks.map(|(left, right)| (left & right).count_ones()).sum();
        let dice = 2.0 * shared_count as f32 / (self.bit_count + other.bit_count) as f32;
        if dice < MIN_DICE_COEFFICIENT { 0.0 } else { dice.powi(3) }
    }
}

/// A source word's count, and how often it was linked to each target word.
#[derive(Clone, Default)]
struct WordCounts {
    count: f32,
    translations: Vec<(Spelling, f32)>,
}

impl WordCounts {
    /// The count of the translation `target`, or a fraction of that of a similarly spelt one.
    fn estimate_link_count(&self, target: &Spelling) -> f32 {
        let mut max_count = 0.0_f32;
        for &(ref spelling, count) in &self.translations {
            if spelling.hash == target.hash {
                max_count = max_count.max(count);
            } else if count >= MIN_INFLECTED_PROBABILITY * self.count {
                let similarity = spelling.compute_similarity(target);
                max_count = max_count.max(count * INFLECTION_WEIGHT * similarity);
            }
        }
        max_count
    }

    fn add_translation(&mut self, spelling: Spelling, count: f32) {
        match self.translations.iter_mut().find(|(other, _)| other.hash == spelling.hash) {
            Some((_, total)) => *total += count,
            None => self.translations.push((spelling, count)),
        }
    }
}

pub struct Lexicon {
    models: Models,
    table_counts: HashMap<String, Arc<WordCounts>>,
}

/// Row-major matrices with a row per source word: how much more likely the target word is given
/// the source word than without it, and the reverse.
pub struct LikelihoodRatios {
    pub forward: Vec<f32>,
    pub reverse: Vec<f32>,
}

impl Lexicon {
    pub fn new(models: &Models) -> Self {
        Self { models: models.clone(), table_counts: HashMap::new() }
    }

    fn look_up_table_counts(&mut self, word: &str) -> Result<Arc<WordCounts>> {
        if let Some(counts) = self.table_counts.get(word) {
            return Ok(counts.clone());
        }
        let (mut counts, mut candidates) = (WordCounts::default(), Candidates::default());
        for table in self.models.tables.iter().map(|feature| &feature.table) {
            let (mut phrase, word_id) = (None, table.source_id(word));
            let word_id = word_id.or_else(|| table.source_id(&word.to_lowercase()));
            table.for_each_prefix(&[word_id], |_, id| phrase = Some(id))?;
            let Some(phrase) = phrase else { continue };
            table.read_candidates(phrase, &mut candidates)?;
            let count = candidates.source_count().unwrap_or(DEFAULT_PHRASE_COUNT) as f32;
            counts.count += count;
            let probabilities = candidates.compute_context_free_probabilities();
            for (candidate, probability) in candidates.iter().zip(probabilities) {
                // A table imported without links has none, so all its words count as linked.
                let has_links = candidate.alignment().next().is_some();
                for (position, &word) in (0..).zip(candidate.words()) {
                    if !has_links || candidate.alignment().any(|link| link.target == position) {
                        let spelling = Spelling::new(table.target_word(word));
                        counts.add_translation(spelling, count * probability);
                    }
                }
            }
        }
        counts.translations.retain(|&(_, count)| count >= MIN_PROBABILITY * counts.count);
        if self.table_counts.len() == MAX_CACHED_WORD_COUNT {
            self.table_counts.clear();
        }
        Ok(self.table_counts.entry(word.into()).or_insert(counts.into()).clone())
    }

    /// A language model has about one bigram per few training words, and the Kneser-Ney unigram
    /// probability of a word is the fraction of bigrams that end with it.
    fn count_bigrams(&self) -> f32 {
        let counts = self.models.language_models.first().map_or(&[][..], |lm| lm.model.counts());
        counts.get(1).map_or(0.0, |&count| count as f32)
    }

    pub fn is_known_target(&self, word: &str) -> bool {
        self.models.tables.iter().any(|feature| feature.table.target_id(word).is_some())
    }

    fn estimate_target_count(&self, word: &str) -> f32 {
        let Some(model) = self.models.language_models.first().map(|lm| &lm.model) else {
            return 0.0;
        };
        let ids = [model.word_id(word), model.word_id(&word.to_lowercase())];
        let probabilities = (ids.into_iter().filter(|&id| id != model.unknown_id()))
            .map(|id| 10_f32.powf(model.score(&polyseme_lm::State::EMPTY, id).0));
        self.count_bigrams() * probabilities.fold(0.0, f32::max)
    }

    /// Uses the updates of `index`; the phrase table already has the counts of its corpus.
    pub fn compute_ratios(
        &mut self,
        index: &PairIndex,
        [source, target]: [&[String]; 2],
    ) -> Result<LikelihoodRatios> {
        let token_count =
            (self.count_bigrams() + index.target.words.len() as f32).max(MIN_TOKEN_COUNT);
        let describe_target = |word: &String| {
            let vocabulary = &index.target.vocabulary;
            let id = vocabulary.id(&word.to_lowercase()).or_else(|| vocabulary.id(word));
            let count = id.map_or(0, |id| index.target.counts[id as usize]) as f32;
            (Spelling::new(word), id, count + self.estimate_target_count(word))
        };
        let targets = Vec::from_iter(target.iter().map(describe_target));
        let mut ratios = LikelihoodRatios { forward: Vec::new(), reverse: Vec::new() };
        for word in source {
            let mut counts = WordCounts::clone(&*self.look_up_table_counts(word)?);
            let pairs = add_update_counts(index, &word.to_lowercase(), &mut counts);
            let source_spelling = Spelling::new(word);
            for (spelling, target_id, target_count) in &targets {
                let mut link_count = counts.estimate_link_count(spelling);
                // Co-occurrence corrects a wrong link of a rare word once the word recurs.
                let has_target = |&&pair: &&u32| {
                    target_id.is_some_and(|id| index.get_sentences(pair)[1].words.contains(&id))
                };
                let joint_count = pairs.iter().filter(has_target).count() as f32;
                link_count += COOCCURRENCE_WEIGHT * joint_count.powi(3)
                    / (target_count * counts.count).max(1.0).max(joint_count * joint_count);
                let target_count = target_count.max(link_count);
                let prior =
                    1.0 + SAME_SPELLING_RATIO * source_spelling.compute_similarity(spelling);
                let compute_ratio = |given_count: f32, emitted_count: f32| {
                    (link_count * token_count / (emitted_count + 1.0) + prior) / (given_count + 1.0)
                };
                ratios.forward.push(compute_ratio(counts.count, target_count));
                ratios.reverse.push(compute_ratio(target_count, counts.count));
            }
        }
        Ok(ratios)
    }
}

/// Adds the links of the latest updates that have `word`. Returns those pairs if they are all.
fn add_update_counts(index: &PairIndex, word: &str, counts: &mut WordCounts) -> Vec<u32> {
    let Some(id) = index.source.vocabulary.id(word) else { return Vec::new() };
    let ngram = [id];
    let occurrences = index.iter_occurrences(&ngram, SAMPLE_SIZE);
    let (mut pairs, mut linked_ids) = (Vec::new(), Vec::new());
    for occurrence in occurrences.take_while(|next| next.pair as usize >= index.corpus_pair_count) {
        let sentences = index.get_sentences(occurrence.pair);
        let positions = iter_links(sentences, occurrence.start as usize);
        linked_ids.extend(positions.map(|position| sentences[1].words[position]));
        pairs.push(occurrence.pair);
    }
    let is_complete = pairs.len() < SAMPLE_SIZE;
    let scale = if is_complete {
        1.0
    } else {
        index.source.counts[id as usize] as f32 / SAMPLE_SIZE as f32
    };
    counts.count += scale * pairs.len() as f32;
    linked_ids.sort_unstable();
    for ids in linked_ids.chunk_by(PartialEq::eq) {
        let spelling = Spelling::new(index.target.vocabulary.word(ids[0]));
        counts.add_translation(spelling, scale * ids.len() as f32);
    }
    if is_complete { pairs } else { Vec::new() }
}
