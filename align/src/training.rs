//! Expectation maximisation with agreement: a link's count is the product of its two posteriors.

use polyseme_text::Corpus;
use polyseme_util::Progress;
use rayon::prelude::*;

use crate::counts::{CountAccumulator, CountShards, NULL_WORD, PairCount};
use crate::jumps::{JumpCounts, JumpModel};
use crate::lexicon::Lexicon;
use crate::posteriors::{AlignmentModel, Posteriors};
use crate::side_vocabulary::SideVocabulary;
use crate::window::WINDOW;

/// The approximate number of word pairs per task.
const TASK_CELLS: usize = 200_000;
/// The number of tasks whose counts are buffered before they are summed.
const BATCH_TASKS: usize = 64;
/// Jumps have few parameters, and are counted in a sample of about this many pairs of words.
const JUMP_CELLS: usize = 20_000_000;
/// Smaller expected counts are dropped.
const MIN_COUNT: f32 = 0.02;

/// The sufficient statistics of a trained aligner.
#[derive(Default)]
pub struct Statistics {
    pub links: Vec<PairCount>,
    /// Indexed by conditioning side.
    pub jumps: [JumpCounts; 2],
}

type Pair<'a> = [&'a [u32]; 2];

#[derive(Clone)]
struct Iteration {
    uses_jumps: bool,
    /// The iteration reads every `stride`th sentence pair.
    stride: usize,
}

/// The early iterations need to learn only frequent words, so they use a sample of a large corpus.
fn create_schedule(cells: usize) -> Vec<Iteration> {
    let iterations = |count, uses_jumps, budget: usize| {
        std::iter::repeat_n(Iteration { uses_jumps, stride: cells.div_ceil(budget).max(1) }, count)
    };
    let sampled = iterations(3, false, 20_000_000).chain(iterations(2, true, 40_000_000));
    sampled.chain(iterations(3, true, usize::MAX)).collect()
}

pub fn train(
    corpora: [&Corpus; 2],
    vocabularies: &[SideVocabulary; 2],
    progress: Progress,
) -> Statistics {
    let sentences = corpora[0].sentences.iter().zip(corpora[1].sentences.iter());
    let pairs: Vec<Pair> =
        sentences.flat_map(|(source, target)| split_into_segments([source, target])).collect();
    let cells: usize = pairs.iter().map(|[source, target]| source.len() * target.len()).sum();
    let task_len = (TASK_CELLS * pairs.len()).div_ceil(cells.max(1)).max(1);
    let iterations = create_schedule(cells);
    let total_pairs: usize =
        iterations.iter().map(|iteration| pairs.len().div_ceil(iteration.stride)).sum();

    let (mut statistics, mut processed_pairs) = (Statistics::default(), 0);
    for (iteration_index, iteration) in iterations.iter().enumerate() {
        let lexicon = Lexicon::new(vocabularies, &statistics.links);
        let words =
            lexicon.compute_word_parameters(vocabularies, corpora.map(|corpus| &corpus.vocab));
        let jumps = statistics.jumps.each_ref().map(JumpModel::new);
        let model = AlignmentModel {
            lexicon: &lexicon,
            words: &words,
            jumps: iteration.uses_jumps.then_some(&jumps),
        };
        statistics = Statistics::default();

        let sample: Vec<Pair> = pairs
            .iter()
            .copied()
            .skip(iteration_index % iteration.stride)
            .step_by(iteration.stride)
            .collect();
        let jump_stride = (cells / iteration.stride / JUMP_CELLS).max(1);
        let mut totals = CountAccumulator::default();
        for batch in sample.chunks(task_len * BATCH_TASKS) {
            let (links, jumps): (Vec<_>, Vec<_>) = batch
                .par_chunks(task_len)
                .map(|task| run_expectation_step(model, task, jump_stride))
                .unzip();
            totals.add(&links);
            for task in &jumps {
                statistics.jumps.iter_mut().zip(task).for_each(|(total, counts)| total.add(counts));
            }
            processed_pairs += batch.len();
            progress(processed_pairs as f64 / total_pairs as f64);
        }
        statistics.links = totals.into_sorted();
    }
    statistics
}

/// Splits a pair along its diagonal into segments that fit the window and have no empty side.
fn split_into_segments(pair: Pair<'_>) -> impl Iterator<Item = Pair<'_>> {
    let count = pair[0].len().max(pair[1].len()).div_ceil(WINDOW);
    (0..count)
        .map(move |index| {
            pair.map(|side| &side[side.len() * index / count..side.len() * (index + 1) / count])
        })
        .filter(|segment| segment.iter().all(|side| !side.is_empty()))
}

fn run_expectation_step(
    model: AlignmentModel,
    pairs: &[Pair],
    jump_stride: usize,
) -> (CountShards, [JumpCounts; 2]) {
    let (mut links, mut jumps) = (CountShards::default(), <[JumpCounts; 2]>::default());
    let (mut posteriors, mut target_linked) = (Posteriors::default(), Vec::new());
    // Early posteriors are so flat that their product would vanish, so its square root is used.
    let uses_diagonal_prior = model.jumps.is_none();
    let threshold = if uses_diagonal_prior { MIN_COUNT * MIN_COUNT } else { MIN_COUNT };
    for (index, &pair @ [source, target]) in pairs.iter().enumerate() {
        posteriors.infer(model, pair, (index % jump_stride == 0).then_some(&mut jumps));
        target_linked.clear();
        target_linked.resize(target.len(), 0.0);
        for (i, &word) in source.iter().enumerate() {
            let [forward, reverse] = posteriors.get_source_row(i);
            let mut linked = 0.0;
            for (j, (forward, reverse)) in forward.iter().zip(reverse).enumerate() {
                let product = forward * reverse;
                if product > threshold {
                    let count = if uses_diagonal_prior { product.sqrt() } else { product };
                    links.push(word, target[j], count);
                    linked += count;
                    target_linked[j] += count;
                }
            }
            if 1.0 - linked > MIN_COUNT {
                links.push(word, NULL_WORD, 1.0 - linked);
            }
        }
        for (&word, &linked) in target.iter().zip(&target_linked) {
            if 1.0 - linked > MIN_COUNT {
                links.push(NULL_WORD, word, 1.0 - linked);
            }
        }
    }
    (links, jumps)
}
