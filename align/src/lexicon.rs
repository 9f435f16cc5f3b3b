//! Translation probabilities in both directions, from one table of link counts.
//!
//! `p(f | e)` interpolates three estimates: word link counts, stem link counts, and the unigram
//! frequency of `f`. Counts are discounted and the removed mass goes to the next estimate, which
//! stops rare words from acting as garbage collectors. All probabilities are divided by the
//! frequency of `f`, which leaves posteriors unchanged and gives unknown words a score.

use polyseme_text::Vocab;
use polyseme_util::stable_hash;
use rayon::prelude::*;

use crate::counts::{NULL_WORD, PairCount};
use crate::pair_table::PairTable;
use crate::side_vocabulary::{SideVocabulary, extract_stem};

/// A count `c` is multiplied by `c / (c + DISCOUNT)`.
const DISCOUNT: f32 = 0.5;
/// Smaller discounted counts are left out of the tables.
const MIN_DISCOUNTED_COUNT: f32 = 0.003;
/// The prior weights, in pseudo-counts, of the back-off estimates for a word, for a stem, and for a
/// word's NULL alignment rate.
const WORD_PRIOR: f32 = 10.0;
const STEM_PRIOR: f32 = 3.0;
const NULL_PRIOR: f32 = 3.0;
/// The odds of aligning an average word to NULL.
const NULL_ODDS: f32 = 0.2;
/// A floor that keeps every link and NULL alignment possible.
const MIN_SCORE: f32 = 1e-4;

/// The per-word terms of link scores.
#[derive(Clone, Copy)]
pub struct WordParameters {
    /// The rows or columns of the word and of its stem in the tables.
    pub ids: [u32; 2],
    /// Equal for stems that are spelled alike in the two languages. Never 0, which is padding.
    pub stem_hash: u32,
    pub jump_class: u8,
    /// As a conditioning word: the weights of the word count and of the stem count.
    pub weights: [f32; 2],
    /// As a conditioning word: the score of an unseen link.
    pub floor: f32,
    /// As an emitted word: the inverse relative frequencies of the word and of its stem.
    pub inverse_frequencies: [f32; 2],
    /// The score of aligning the word to NULL.
    pub null_score: f32,
}

/// The marginal counts of one word or stem.
#[derive(Clone, Copy, Default)]
struct Marginals {
    frequency: f32,
    linked: f32,
    /// `linked` after discounting.
    discounted: f32,
    null_count: f32,
}

/// The counts of words, or of stems.
struct CountTable {
    table: PairTable,
    /// Indexed by side, then id. The id after the vocabulary's last represents unknown words.
    marginals: [Vec<Marginals>; 2],
}

impl CountTable {
    fn new(counts: &[PairCount], sizes: [usize; 2]) -> Self {
        let mut marginals = sizes.map(|size| vec![Marginals::default(); size + 1]);
        let mut cells = Vec::new();
        for &PairCount { source, target, count } in counts {
            if source == NULL_WORD {
                marginals[1][target as usize].null_count += count;
            } else if target == NULL_WORD {
                marginals[0][source as usize].null_count += count;
            } else {
                let mut discounted = count * count / (count + DISCOUNT);
                if discounted > MIN_DISCOUNTED_COUNT {
                    cells.push(PairCount { source, target, count: discounted });
                } else {
                    discounted = 0.0;
                }
                for (marginals, id) in marginals.iter_mut().zip([source, target]) {
                    marginals[id as usize].linked += count;
                    marginals[id as usize].discounted += discounted;
                }
            }
        }
        Self { table: PairTable::new(sizes[0] + 1, &cells), marginals }
    }
}

pub struct Lexicon {
    words: CountTable,
    stems: CountTable,
    token_counts: [f32; 2],
    null_rates: [f32; 2],
}

impl Lexicon {
    /// `counts` are sorted and without repeats.
    pub fn new(vocabularies: &[SideVocabulary; 2], counts: &[PairCount]) -> Self {
        let sizes = |vocab: fn(&SideVocabulary) -> &Vocab| {
            vocabularies.each_ref().map(|vocabulary| vocab(vocabulary).len())
        };
        let (mut words, mut stems) = rayon::join(
            || CountTable::new(counts, sizes(|vocabulary| &vocabulary.words)),
            || {
                CountTable::new(
                    &aggregate_stem_counts(vocabularies, counts),
                    sizes(|vocabulary| &vocabulary.stems),
                )
            },
        );
        for (side, vocabulary) in vocabularies.iter().enumerate() {
            for (word, &frequency) in vocabulary.frequencies.iter().enumerate() {
                words.marginals[side][word].frequency = frequency as f32;
                stems.marginals[side][vocabulary.stem_ids[word] as usize].frequency +=
                    frequency as f32;
            }
        }
        let total = |side: usize, field: fn(&Marginals) -> f32| {
            1.0 + words.marginals[side]
                .iter()
                .map(|marginal| f64::from(field(marginal)))
                .sum::<f64>() as f32
        };
        let token_counts = [0, 1].map(|side| total(side, |marginal| marginal.frequency));
        let null_rates = [0, 1].map(|side| {
            total(side, |marginal| marginal.null_count)
                / total(side, |marginal| marginal.null_count + marginal.linked)
        });
        Self { words, stems, token_counts, null_rates }
    }

    /// The tables of word counts and of stem counts, with a row per source id.
    #[inline(always)]
    pub fn tables(&self) -> [&PairTable; 2] {
        [&self.words.table, &self.stems.table]
    }

    /// Computes the parameters of every word in `vocabs`, including words unseen in training.
    pub fn compute_word_parameters(
        &self,
        vocabularies: &[SideVocabulary; 2],
        vocabs: [&Vocab; 2],
    ) -> [Vec<WordParameters>; 2] {
        [0, 1].map(|side| {
            let ids = (0..vocabs[side].len() as u32).into_par_iter();
            ids.map(|id| self.compute_parameters(side, &vocabularies[side], vocabs[side].word(id)))
                .collect()
        })
    }

    fn compute_parameters(
        &self,
        side: usize,
        vocabulary: &SideVocabulary,
        text: &str,
    ) -> WordParameters {
        let find = |vocab: &Vocab, text: &str| vocab.id(text).unwrap_or(vocab.len() as u32);
        let stem_text = extract_stem(text);
        let ids = [find(&vocabulary.words, text), find(&vocabulary.stems, &stem_text)];
        let word = self.words.marginals[side][ids[0] as usize];
        let stem = self.stems.marginals[side][ids[1] as usize];

        let (word_total, stem_total) = (word.linked + WORD_PRIOR, stem.linked + STEM_PRIOR);
        let backoff_mass = |total: f32, discounted: f32| (1.0 - discounted / total).max(1e-6);
        let stem_mass = backoff_mass(word_total, word.discounted);
        let mean_rate = self.null_rates[side];
        let null_rate = (word.null_count + NULL_PRIOR * mean_rate)
            / (word.null_count + word.linked + NULL_PRIOR);
        WordParameters {
            ids,
            stem_hash: stable_hash(stem_text.as_bytes()) as u32 | 1,
            jump_class: vocabulary.classes.get(ids[0] as usize).copied().unwrap_or(0),
            weights: [1.0 / word_total, stem_mass / stem_total],
            floor: (stem_mass * backoff_mass(stem_total, stem.discounted)).max(MIN_SCORE),
            inverse_frequencies: [word, stem]
                .map(|marginal| self.token_counts[side] / marginal.frequency.max(1.0)),
            null_score: (NULL_ODDS * (null_rate / mean_rate)).max(MIN_SCORE),
        }
    }
}

fn aggregate_stem_counts(
    vocabularies: &[SideVocabulary; 2],
    counts: &[PairCount],
) -> Vec<PairCount> {
    let links = counts.iter().filter(|pair| pair.source != NULL_WORD && pair.target != NULL_WORD);
    let mut stems: Vec<_> = links
        .map(|pair| PairCount {
            source: vocabularies[0].stem_ids[pair.source as usize],
            target: vocabularies[1].stem_ids[pair.target as usize],
            count: pair.count,
        })
        .collect();
    stems.par_sort_by_key(PairCount::key);
    stems.dedup_by(|next, previous| {
        let is_duplicate = next.key() == previous.key();
        if is_duplicate {
            previous.count += next.count;
        }
        is_duplicate
    });
    stems
}
