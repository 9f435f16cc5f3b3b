//! Reductions over the references of one sentence.

use super::symbols::Symbol;

/// Selects the first row with the highest `score`, given one row per reference.
pub fn select_best_row<const STATISTIC_COUNT: usize>(
    rows: impl Iterator<Item = [f64; STATISTIC_COUNT]>,
    score: fn(&[f64]) -> f64,
) -> [f64; STATISTIC_COUNT] {
    let best = rows.reduce(|best, row| if score(&row) > score(&best) { row } else { best });
    best.expect("there is a reference")
}

pub fn compute_mean_length(references: &[Vec<Symbol>]) -> f64 {
    references.iter().map(Vec::len).sum::<usize>() as f64 / references.len() as f64
}
