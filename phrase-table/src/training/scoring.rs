//! Scores the translations of one source phrase.

use super::instance::Instance;
use super::options::PairFilter;
use super::prefetch::PREFETCH_BATCH_SIZE;
use super::statistics::CorpusStatistics;
use super::traversal::{self, Occurrence};
use crate::candidates::{Candidates, log_score, set_link_bits};
use crate::compiled::Codebook;
use crate::logarithm::ln;
use crate::pruning::is_prunable;

/// p(f|e), lex(f|e), p(e|f) and lex(e|f).
pub const SCORE_COUNT: usize = 4;

/// How often a pair had each orientation, backward and forward.
type OrientationCounts = [[u32; 3]; 2];

pub struct PhraseScorer<'a> {
    corpus: &'a CorpusStatistics<'a>,
    pair_filter: Option<PairFilter<'a>>,
    /// The hash of each occurrence's links, and its index.
    alignments: Vec<(u64, usize)>,
}

impl<'a> PhraseScorer<'a> {
    pub fn new(corpus: &'a CorpusStatistics<'a>, pair_filter: Option<PairFilter<'a>>) -> Self {
        Self { corpus, pair_filter, alignments: Vec::new() }
    }

    /// Adds a candidate for each distinct target phrase among the occurrences of `phrase`.
    pub fn score(
        &mut self,
        phrase: &[u32],
        occurrences: &[Occurrence],
        candidates: &mut Candidates,
    ) {
        let CorpusStatistics { source, target, target_counts, .. } = *self.corpus;
        let source_weight = self.corpus.sum_weights(occurrences);
        let log_source_count = source_weight.map_or(ln(occurrences.len() as u32), f64::ln);
        let (corpus, is_pruned) = (self.corpus, candidates.is_pruned);
        let pairs = traversal::group_by_pair(occurrences).filter(|pair| {
            !(is_pruned && is_prunable(phrase.len(), pair.len() as u32))
                || corpus.is_protected(&pair[0])
        });
        let mut prefetch_cursor = pairs.clone();
        for (index, pair) in pairs.enumerate() {
            if index % PREFETCH_BATCH_SIZE == 0 {
                prefetch_cursor
                    .by_ref()
                    .take(PREFETCH_BATCH_SIZE)
                    .for_each(|pair| self.corpus.prefetch_pair(&pair[0]));
            }
            let first = Instance::new(self.corpus, &pair[0], phrase.len());
            let words = &target.words()[first.target.clone()];
            if self.pair_filter.is_some_and(|pair_filter| !pair_filter(phrase, words)) {
                continue;
            }
            let mut orientations = OrientationCounts::default();
            count_orientations(&mut orientations, &first);
            let best = self.select_alignments(&first, pair, &mut orientations);
            let (inverse, direct) =
                best.as_ref().map_or((&first, &first), |best| (&best.0, &best.1));

            let (count, target_count) =
                (pair.len() as u32, target_counts.count(first.target.clone()));
            let (log_count, log_target_count) = match self.corpus.sum_weights(pair) {
                None => (ln(count), ln(target_count)),
                // The target phrase's other occurrences are not at hand, and count as 1 each.
                Some(weight) => (weight.ln(), (weight + f64::from(target_count - count)).ln()),
            };
            let log_count = log_count + target_counts.discounts.get_log_discount(count);
            let scores: [f32; SCORE_COUNT] = [
                (log_count - log_target_count) as f32,
                compute_lexical_weight(&source.weights[inverse.source.clone()]),
                (log_count - log_source_count) as f32,
                compute_lexical_weight(&target.weights[direct.target.clone()]),
            ];
            set_link_bits(
                candidates.push(words, &scores, count, target_count),
                words.len(),
                direct.links(),
            );
            candidates.reordering[0]
                .push(Some(compute_reordering_scores(orientations).as_flattened()));
        }
    }

    /// Counts the orientations of a pair's later occurrences. If their links differ, returns
    /// instances with the most frequent alignment, for lex(f|e) and for lex(e|f).
    #[inline]
    fn select_alignments(
        &mut self,
        first: &Instance,
        pair: &[Occurrence],
        orientations: &mut OrientationCounts,
    ) -> Option<(Instance<'a>, Instance<'a>)> {
        if pair.len() == 1 {
            return None;
        }
        let corpus = self.corpus;
        let instance = |index: usize| Instance::new(corpus, &pair[index], first.source.len());
        self.alignments.clear();
        self.alignments.push((first.hash_links(), 0));
        for index in 1..pair.len() {
            if index % PREFETCH_BATCH_SIZE == 1 {
                pair[index..]
                    .iter()
                    .take(PREFETCH_BATCH_SIZE)
                    .for_each(|next| corpus.prefetch_links(next));
            }
            let instance = instance(index);
            count_orientations(orientations, &instance);
            self.alignments.push((instance.hash_links(), index));
        }
        self.alignments.sort_unstable_by_key(|&(hash, _)| hash);
        let variants = || self.alignments.chunk_by(|a, b| a.0 == b.0);
        let max_count =
            variants().map(<[_]>::len).max().filter(|&max_count| max_count < pair.len())?;
        let most_frequent = || {
            variants().filter(|group| group.len() == max_count).map(|group| instance(group[0].1))
        };
        let inverse = most_frequent()
            .max_by_key(|tied| tied.compute_tie_break_key(|link| (link.source, link.target)));
        inverse.zip(
            most_frequent()
                .max_by_key(|tied| tied.compute_tie_break_key(|link| (link.target, link.source))),
        )
    }
}

#[inline]
fn count_orientations(counts: &mut OrientationCounts, instance: &Instance) {
    for (counts, orientation) in counts.iter_mut().zip(instance.orientations) {
        counts[orientation as usize] += 1;
    }
}

#[inline]
fn compute_lexical_weight(factors: &[f32]) -> f32 {
    log_score(factors.iter().copied().map(f64::from).product())
}

/// Log relative frequencies, with add-0.5 smoothing.
#[inline]
fn compute_reordering_scores(counts: OrientationCounts) -> [[f32; 3]; 2] {
    let log_total = ln(2 * counts[0].iter().sum::<u32>() + 3);
    counts.map(|counts| counts.map(|count| (ln(2 * count + 1) - log_total) as f32))
}

/// A codebook of the reordering scores of all pairs seen up to three times.
pub fn build_codebook() -> Codebook {
    let enumerate_splits = |total: u32| {
        (0..=total).flat_map(move |monotone| {
            (0..=total - monotone).map(move |swap| [monotone, swap, total - monotone - swap])
        })
    };
    let counts = (1..=3).flat_map(|total| {
        enumerate_splits(total).flat_map(move |backward| {
            enumerate_splits(total).map(move |forward| [backward, forward])
        })
    });
    Codebook::new(6, &Vec::from_iter(counts.flat_map(compute_reordering_scores).flatten()))
}
