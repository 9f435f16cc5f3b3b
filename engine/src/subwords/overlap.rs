//! Scores every translation option by the character n-grams that it shares with the likely
//! translations of its source words, so that the forms of a target word support each other.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use hashbrown::HashMap;
use polyseme_decoder::{
    ProposedOption, ScorerError, SenseFeature, SenseScorer, SenseScores, Sentence, Span,
};
use polyseme_phrase_table::log_score;
use polyseme_text::Link;
use polyseme_util::vector::add_scaled;
use smallvec::SmallVec;

use super::guesser::SubwordGuesser;
use super::lexicon::Lexicon;
use super::ngrams::for_each_ngram;
use super::word_options::find_extraction_counts;

const FEATURES: [(&str, f32); 6] = [
    ("Letters", 0.03),
    ("OverlapMatches", 0.5),
    ("OverlapNeighbors", 0.25),
    ("OverlapPrecision", 0.08),
    ("OverlapRecall", 0.55),
    ("OverlapCoverage", 0.3),
];
const NGRAM_LENGTHS: RangeInclusive<usize> = 4..=4;
/// Added to a precision, so that its logarithm is finite.
const PRECISION_FLOOR: f32 = 0.02;
/// Added to both n-gram counts of a recall.
const RECALL_SMOOTHING: f32 = 0.1;
/// A link of an option that is no guess counts as a translation of at least this probability,
/// whether or not the corpus has it.
const TRUSTED_LINK_PROBABILITY: f32 = 0.6;

type Values = [f32; FEATURES.len()];

pub struct OverlapScorer {
    pub lexicon: Arc<Lexicon>,
    pub guesser: Arc<SubwordGuesser>,
}

/// Expected numbers of a target word's n-grams that are in a source word's translation.
#[derive(Clone, Copy, Default)]
struct Matches {
    smoothed: f32,
    /// According to the words that are spelt like the source word.
    neighbors: f32,
}

/// The matches of one sentence's words with the target words of its options.
#[derive(Default)]
struct MatchTable<'a> {
    /// By n-gram hash: the source positions that expect it.
    expected_ngrams: HashMap<u32, SmallVec<[(usize, Matches); 2]>>,
    /// By source position: the expected number of n-grams in the word's translation.
    expected_counts: Vec<f32>,
    row_indices: HashMap<&'a str, usize>,
    /// By row: the number of letters and of n-grams.
    target_sizes: Vec<[f32; 2]>,
    /// A row per target word, and a column per source position.
    matches: Vec<Matches>,
}

impl<'a> MatchTable<'a> {
    fn new(OverlapScorer { lexicon, guesser }: &OverlapScorer, words: &[String]) -> Self {
        let mut table = Self { expected_counts: vec![0.0; words.len()], ..Self::default() };
        for (position, word) in words.iter().enumerate() {
            let estimate = lexicon.translations.estimate_translations(word);
            // Similar words share the stem but not the affixes, which a guess from the parts has.
            let guesses = (estimate.count == 0.0).then(|| guesser.list_guesses(word));
            let guess = guesses.as_ref().and_then(|guesses| guesses.first());
            let confidence = guess.map_or(0.0, |guess| guess.confidence);
            if let Some(guess) = guess {
                let probabilities = Matches { smoothed: confidence, neighbors: 0.0 };
                table.add_translation(position, &guess.target, probabilities);
            }
            for entry in &estimate.entries {
                let smoothed = (1.0 - confidence) * entry.probability;
                let neighbors = (1.0 - confidence) * entry.neighbor_probability;
                table.add_translation(
                    position,
                    lexicon.translations.get_target(entry),
                    Matches { smoothed, neighbors },
                );
            }
        }
        table
    }

    /// Each n-gram of `target` is expected at `position` with the `probabilities`.
    fn add_translation(&mut self, position: usize, target: &str, probabilities: Matches) {
        for word in target.split_terminator(' ') {
            for_each_ngram(word, NGRAM_LENGTHS, |hash| {
                let entries = self.expected_ngrams.entry(hash).or_default();
                if entries.last().is_none_or(|entry| entry.0 != position) {
                    entries.push((position, Matches::default()));
                }
                let (_, matches) = entries.last_mut().expect("an entry was added");
                matches.smoothed += probabilities.smoothed;
                matches.neighbors += probabilities.neighbors;
                self.expected_counts[position] += probabilities.smoothed;
            });
        }
    }

    /// Returns the row of the target `word`, which is computed on first use.
    fn find_row(&mut self, word: &'a str) -> usize {
        *self.row_indices.entry(word).or_insert_with(|| {
            let (start, mut ngram_count) = (self.matches.len(), 0.0);
            self.matches.resize(start + self.expected_counts.len(), Matches::default());
            for_each_ngram(word, NGRAM_LENGTHS, |hash| {
                ngram_count += 1.0;
                for &(position, matches) in self.expected_ngrams.get(&hash).into_iter().flatten() {
                    self.matches[start + position].smoothed += matches.smoothed;
                    self.matches[start + position].neighbors += matches.neighbors;
                }
            });
            self.target_sizes.push([word.chars().count() as f32, ngram_count]);
            self.target_sizes.len() - 1
        })
    }

    fn score_option(
        &mut self,
        span: &Range<usize>,
        words: impl Iterator<Item = &'a str>,
        trusted_links: &[Link],
    ) -> Values {
        let [mut letters, mut match_total, mut neighbor_total, mut coverage] = [0.0; 4];
        // Products, so that each needs one logarithm.
        let [mut precision, mut recall] = [1.0_f64; 2];
        let mut source_matches = SmallVec::<[f32; 8]>::from_elem(0.0, span.len());
        let mut rows = SmallVec::<[usize; 8]>::new();
        for (target, word) in (0..).zip(words) {
            let row = self.find_row(word);
            let [letter_count, ngram_count] = self.target_sizes[row];
            let cells = &self.matches[row * self.expected_counts.len()..][span.clone()];
            // An n-gram is expected once, so a repetition of a word matches nothing.
            let cells = if rows.contains(&row) { &[] } else { cells };
            rows.push(row);
            let mut sum = Matches::default();
            for (source, (cell, source_sum)) in (0..).zip(cells.iter().zip(&mut source_matches)) {
                let smoothed = match trusted_links.contains(&Link { source, target }) {
                    true => cell.smoothed.max(TRUSTED_LINK_PROBABILITY * ngram_count),
                    false => cell.smoothed,
                };
                *source_sum += smoothed;
                sum.smoothed += smoothed;
                sum.neighbors += cell.neighbors;
            }
            letters += letter_count;
            match_total += sum.smoothed.min(ngram_count);
            neighbor_total += sum.neighbors.min(ngram_count);
            precision *= f64::from((sum.smoothed / ngram_count).min(1.0) + PRECISION_FLOOR);
        }
        for (match_count, expected) in
            source_matches.iter().zip(&self.expected_counts[span.clone()])
        {
            let fraction =
                ((match_count + RECALL_SMOOTHING) / (expected + RECALL_SMOOTHING)).min(1.0);
            coverage += fraction;
            recall *= f64::from(fraction);
        }
        [letters, match_total, neighbor_total, log_score(precision), log_score(recall), coverage]
    }
}

impl SenseScorer for OverlapScorer {
    fn features(&self) -> Vec<SenseFeature> {
        FEATURES.map(|(name, weight)| SenseFeature::per_candidate(name, weight)).into()
    }

    fn score(
        &self,
        sentence: &Sentence,
        spans: &[Span],
        scores: &mut SenseScores,
    ) -> Result<(), ScorerError> {
        self.score_with_proposals(sentence, spans, &[], scores)
    }

    fn score_with_proposals(
        &self,
        sentence: &Sentence,
        spans: &[Span],
        proposals: &[Vec<ProposedOption>],
        scores: &mut SenseScores,
    ) -> Result<(), ScorerError> {
        let mut table = MatchTable::new(self, &sentence.words);
        for (span_index, span) in spans.iter().enumerate() {
            for (index, candidate) in span.candidates.iter().enumerate() {
                let words = candidate.words().iter().map(|&id| span.table.target_word(id));
                let values = table.score_option(&span.range, words, &[]);
                scores.candidate_mut(span_index, index).copy_from_slice(&values);
            }
        }
        // The decoder's copy of an OOV word scores 0, so guesses are scored relative to it.
        let counts = find_extraction_counts(sentence, spans);
        let score_copy = |position: usize| match counts[position] {
            None => table.score_option(
                &(position..position + 1),
                [&*sentence.words[position]].into_iter(),
                &[],
            ),
            Some(_) => Values::default(),
        };
        let copy_values = Vec::from_iter((0..counts.len()).map(score_copy));
        for (source_index, options) in proposals.iter().enumerate() {
            for (index, option) in options.iter().enumerate() {
                let (trusted_links, copies) = match option.is_guess {
                    true => (&[][..], &copy_values[option.source.clone()]),
                    false => (&option.alignment[..], &[][..]),
                };
                let words = option.words.iter().map(String::as_str);
                let mut values = table.score_option(&option.source, words, trusted_links);
                copies.iter().for_each(|copy| add_scaled(&mut values, -1.0, copy));
                scores.proposal_mut(source_index, index).copy_from_slice(&values);
            }
        }
        Ok(())
    }
}
