//! The merged n-best lists of all iterations, with their features and metric statistics.

use std::hash::{Hash, Hasher};

use polyseme_eval::MetricScorer;
use polyseme_util::vector::add_scaled;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHasher};

use crate::generator::Hypothesis;
use crate::vectors::{argmax, compute_variance};

/// Sums are taken over chunks of this many sentences, and then over the chunks in order, so that
/// they do not depend on the number of threads.
pub const CHUNK_SIZE: usize = 32;
/// Feature values that differ by less than this are equal up to rounding error.
const RESOLUTION: f32 = 1.0 / 1024.0;

/// A column-major matrix with one row per hypothesis, so that passes over a list vectorise.
#[derive(Clone)]
pub struct Columns(Vec<Vec<f32>>);

impl Columns {
    pub fn iter(&self) -> impl Iterator<Item = &[f32]> {
        self.0.iter().map(Vec::as_slice)
    }

    /// Sets `output` to each hypothesis' weighted sum.
    pub fn compute_weighted_sums(&self, weights: &[f64], output: &mut Vec<f32>) {
        output.clear();
        output.resize(self.0[0].len(), 0.0);
        for (column, &weight) in self.0.iter().zip(weights).filter(|(_, weight)| **weight != 0.0) {
            output.iter_mut().zip(column).for_each(|(sum, value)| *sum += weight as f32 * value);
        }
    }

    /// Adds a multiple of one hypothesis' values to `sum`.
    #[inline]
    pub fn add_row(&self, hypothesis: usize, factor: f64, sum: &mut [f64]) {
        for (sum, column) in sum.iter_mut().zip(&self.0) {
            *sum += factor * f64::from(column[hypothesis]);
        }
    }

    fn extend(&mut self, row_count: usize, value: impl Fn(usize, usize) -> f32) {
        for (index, column) in self.0.iter_mut().enumerate() {
            column.reserve_exact(row_count);
            column.extend((0..row_count).map(|row| value(row, index)));
        }
    }
}

/// The hypotheses of one sentence.
#[derive(Clone)]
pub struct NBestList {
    /// Relative to `origin`, the features of the first hypothesis, to limit `f32` rounding error.
    pub features: Columns,
    pub statistics: Columns,
    origin: Vec<f32>,
    /// Maps the fingerprint of each hypothesis to its row index.
    row_indices: FxHashMap<u64, usize>,
}

impl NBestList {
    /// Appends the `hypotheses` that are not in the list yet, and returns their number.
    pub fn merge(
        &mut self,
        sentence: usize,
        hypotheses: &[Hypothesis],
        scorer: &MetricScorer,
    ) -> usize {
        if self.origin.is_empty() {
            self.origin.clone_from(&hypotheses[0].features);
        }
        let added: Vec<_> =
            hypotheses.iter().filter(|hypothesis| self.register(hypothesis)).collect();
        let statistics = scorer
            .score_sentence(sentence, added.iter().map(|hypothesis| hypothesis.text.as_str()));
        self.statistics.extend(added.len(), |row, column| statistics.row(row)[column] as f32);
        self.features.extend(added.len(), |row, column| {
            let offset = added[row].features[column] - self.origin[column];
            if offset.abs() < RESOLUTION { 0.0 } else { offset }
        });
        added.len()
    }

    /// Assigns the next row index to `hypothesis` if it is new, and returns whether it is.
    fn register(&mut self, hypothesis: &Hypothesis) -> bool {
        let next_index = self.row_indices.len();
        *self.row_indices.entry(compute_fingerprint(hypothesis)).or_insert(next_index) == next_index
    }

    fn truncate(&mut self, length: usize) {
        self.row_indices.retain(|_, index| *index < length);
        let columns = self.features.0.iter_mut().chain(&mut self.statistics.0);
        columns.for_each(|column| column.truncate(length));
    }

    /// The index of the 1-best hypothesis under `weights`. Writes every model score to `scores`.
    pub fn find_best(&self, weights: &[f64], scores: &mut Vec<f32>) -> usize {
        self.features.compute_weighted_sums(weights, scores);
        argmax(scores.iter().copied())
    }
}

fn compute_fingerprint(hypothesis: &Hypothesis) -> u64 {
    let mut hasher = FxHasher::default();
    hypothesis.text.hash(&mut hasher);
    hypothesis.features.iter().for_each(|value| hasher.write_i64((value / RESOLUTION) as i64));
    hasher.finish()
}

pub struct Pool {
    pub lists: Vec<NBestList>,
    pub feature_count: usize,
    /// The number of the metric's statistics.
    pub statistic_count: usize,
}

impl Pool {
    pub fn new(sentence_count: usize, feature_count: usize, statistic_count: usize) -> Self {
        let list = NBestList {
            features: Columns(vec![Vec::new(); feature_count]),
            statistics: Columns(vec![Vec::new(); statistic_count]),
            origin: Vec::new(),
            row_indices: FxHashMap::default(),
        };
        Self { lists: vec![list; sentence_count], feature_count, statistic_count }
    }

    pub fn get_list_lengths(&self) -> Vec<usize> {
        self.lists.iter().map(|list| list.row_indices.len()).collect()
    }

    /// Removes the hypotheses that were merged since `get_list_lengths` returned `lengths`.
    pub fn truncate_lists(&mut self, lengths: &[usize]) {
        self.lists.iter_mut().zip(lengths).for_each(|(list, &length)| list.truncate(length));
    }

    /// Sums a vector of `length` values over the sentences. `add` receives the sentence index, its
    /// list, a scratch buffer and the accumulator.
    pub fn sum(
        &self,
        length: usize,
        add: impl Fn(usize, &NBestList, &mut Vec<f32>, &mut [f64]) + Sync,
    ) -> Vec<f64> {
        let chunk_sums =
            self.lists.par_chunks(CHUNK_SIZE).enumerate().map(|(chunk_index, lists)| {
                let (mut sum, mut buffer) = (vec![0.0; length], Vec::new());
                for (sentence, list) in (chunk_index * CHUNK_SIZE..).zip(lists) {
                    add(sentence, list, &mut buffer, &mut sum);
                }
                sum
            });
        let mut total = vec![0.0; length];
        chunk_sums.collect::<Vec<_>>().iter().for_each(|sum| add_scaled(&mut total, 1.0, sum));
        total
    }

    /// The index of each sentence's 1-best hypothesis under `weights`.
    pub fn find_one_best(&self, weights: &[f64]) -> Vec<usize> {
        self.lists
            .par_iter()
            .map_init(Vec::new, |scores, list| list.find_best(weights, scores))
            .collect()
    }

    /// The summed statistics of one hypothesis per sentence.
    pub fn sum_statistics(&self, one_best_indices: &[usize]) -> Vec<f64> {
        self.sum(self.statistic_count, |sentence, list, _, sum| {
            list.statistics.add_row(one_best_indices[sentence], 1.0, sum);
        })
    }

    /// Each feature's standard deviation within the lists where it varies; 0 if it never does.
    pub fn compute_standard_deviations(&self) -> Vec<f64> {
        let sums = self.sum(2 * self.feature_count, |_, list, _, sums| {
            for (sums, column) in sums.chunks_mut(2).zip(list.features.iter()) {
                let column_variance = compute_variance(column);
                sums[0] += column_variance;
                sums[1] += f64::from(column_variance > 0.0);
            }
        });
        sums.chunks(2).map(|sums| (sums[0] / sums[1].max(1.0)).sqrt()).collect()
    }
}
