//! Finds the word pairs that are transliterations, and aligns their letters.
//!
//! Each source letter is spelt as up to [`MAX_SPELLING_LENGTH`] target letters. EM fits a mixture of
//! that model and one in which the spellings are independent of the source, after Sajjad, Fraser and
//! Schmid (2012).

use hashbrown::HashMap;

use super::ngrams::list_character_bounds;

const MAX_SPELLING_LENGTH: usize = 3;
const ITERATION_COUNT: usize = 8;
/// Subtracted from each count, so that no pair can explain itself.
const DISCOUNT: f64 = 0.8;
/// The weight of the independent model as a prior of each letter's spellings.
const PRIOR_COUNT: f64 = 2.0;
const MIN_POSTERIOR: f64 = 0.9;

/// A source letter and its spelling, which starts `start` letters into the target word.
struct Edge<'a> {
    letter_index: usize,
    start: usize,
    length: usize,
    letter: char,
    spelling: &'a str,
}

/// All monotone alignments of one pair. Edges are ordered by source letter.
struct Lattice<'a> {
    edges: Vec<Edge<'a>>,
    /// One more than the number of target letters.
    width: usize,
    state_count: usize,
}

impl<'a> Lattice<'a> {
    fn new(source: &str, target: &'a str) -> Self {
        let (bounds, mut edges) = (list_character_bounds(target), Vec::new());
        let (letter_count, width) = (source.chars().count(), bounds.len());
        for (letter_index, letter) in source.chars().enumerate() {
            for start in 0..width.min(letter_index * MAX_SPELLING_LENGTH + 1) {
                for length in 0..(MAX_SPELLING_LENGTH + 1).min(width - start) {
                    let spelling = &target[bounds[start]..bounds[start + length]];
                    edges.push(Edge { letter_index, start, length, letter, spelling });
                }
            }
        }
        Self { edges, width, state_count: (letter_count + 1) * width }
    }

    fn get_states(&self, edge: &Edge) -> (usize, usize) {
        let from = edge.letter_index * self.width + edge.start;
        (from, from + self.width + edge.length)
    }

    /// The forward-backward algorithm. Returns the pair's probability and each edge's posterior.
    fn compute_posteriors(&self, get_probability: impl Fn(&Edge) -> f64) -> (f64, Vec<f64>) {
        let mut values = Vec::from_iter(self.edges.iter().map(get_probability));
        let (mut forward, mut backward) =
            (vec![0.0; self.state_count], vec![0.0; self.state_count]);
        (forward[0], backward[self.state_count - 1]) = (1.0, 1.0);
        for (edge, probability) in self.edges.iter().zip(&values) {
            let (from, to) = self.get_states(edge);
            forward[to] += forward[from] * probability;
        }
        let total = forward[self.state_count - 1].max(f64::MIN_POSITIVE);
        for (edge, value) in self.edges.iter().zip(&mut values).rev() {
            let (from, to) = self.get_states(edge);
            let suffix = *value * backward[to];
            backward[from] += suffix;
            *value = forward[from] * suffix / total;
        }
        (total, values)
    }

    /// The spelling of each source letter, on the path with the greatest sum of `posteriors`.
    fn find_best_path(&self, posteriors: &[f64]) -> Vec<&'a str> {
        let mut best = vec![(f64::NEG_INFINITY, None); self.state_count];
        best[0].0 = 0.0;
        for (edge, posterior) in self.edges.iter().zip(posteriors) {
            let (from, to) = self.get_states(edge);
            if best[from].0 + posterior > best[to].0 {
                best[to] = (best[from].0 + posterior, Some(edge));
            }
        }
        let last = best[self.state_count - 1].1;
        let path = std::iter::successors(last, |edge| best[self.get_states(edge).0].1);
        let mut spellings = Vec::from_iter(path.map(|edge| edge.spelling));
        spellings.reverse();
        spellings
    }
}

/// Expected counts of spellings.
#[derive(Default)]
struct Counts<'a> {
    by_letter: HashMap<(char, &'a str), f64>,
    letters: HashMap<char, f64>,
    /// Of the independent model, in all pairs.
    spellings: HashMap<&'a str, f64>,
    spelling_total: f64,
}

impl Counts<'_> {
    fn get_independent_probability(&self, edge: &Edge) -> f64 {
        // Until there are counts, one letter is the likeliest spelling.
        let initial = [0.1, 0.03, 2e-4, 2e-6][edge.length];
        (self.spellings.get(edge.spelling).unwrap_or(&0.0) + initial) / (self.spelling_total + 1.0)
    }

    fn get_probability(&self, edge: &Edge) -> f64 {
        let count = self.by_letter.get(&(edge.letter, edge.spelling)).unwrap_or(&0.0);
        let letter_count = self.letters.get(&edge.letter).unwrap_or(&0.0);
        let discounted = (count - DISCOUNT).max(count * count / (count + 1.0) * (1.0 - DISCOUNT));
        (discounted + PRIOR_COUNT * self.get_independent_probability(edge))
            / ((letter_count - DISCOUNT).max(0.0) + PRIOR_COUNT)
    }
}

/// For each pair of words, returns the spelling of each source letter if it is a transliteration.
pub fn align_letters(pairs: &[[String; 2]]) -> Vec<Option<Vec<&str>>> {
    let (mut counts, mut prior, mut alignments) = (Counts::default(), 0.5, Vec::new());
    for iteration in 1..=ITERATION_COUNT {
        let (mut next, mut posterior_sum) = (Counts::default(), 0.0);
        for [source, target] in pairs {
            let lattice = Lattice::new(source, target);
            let (probability, posteriors) =
                lattice.compute_posteriors(|edge| counts.get_probability(edge));
            let (independent, _) =
                lattice.compute_posteriors(|edge| counts.get_independent_probability(edge));
            let posterior =
                prior * probability / (prior * probability + (1.0 - prior) * independent);
            posterior_sum += posterior;
            for (edge, &count) in lattice.edges.iter().zip(&posteriors) {
                if count > 1e-4 {
                    *next.by_letter.entry((edge.letter, edge.spelling)).or_default() +=
                        posterior * count;
                    *next.letters.entry(edge.letter).or_default() += posterior * count;
                    *next.spellings.entry(edge.spelling).or_default() += count;
                    next.spelling_total += count;
                }
            }
            if iteration == ITERATION_COUNT {
                let spellings =
                    (posterior >= MIN_POSTERIOR).then(|| lattice.find_best_path(&posteriors));
                alignments.push(spellings.filter(|spellings| !spellings.is_empty()));
            }
        }
        (counts, prior) = (next, (posterior_sum + 1.0) / (pairs.len() as f64 + 2.0));
    }
    alignments
}
