//! Scores every derivation directly from the definitions, sharing no code with the decoder.

use std::f32::consts::LN_10;
use std::ops::Range;

use polyseme_decoder::{HistoryScorer, OptionSource, SenseFeatureKind, Sentence};

use crate::hash_extensions::{HashHistoryScorer, HashScorer, hash_to_score};
use crate::random_model::{Ngrams, RandomModel};

pub struct Derivation {
    pub phrases: Vec<(Range<usize>, String)>,
    pub text: String,
    pub features: Vec<f32>,
    /// Without the rescorers' features.
    pub search_score: f32,
    pub total_score: f32,
}

#[derive(Clone, Default)]
struct Step {
    span: Range<usize>,
    source: String,
    target: String,
    /// The table index and the probabilities, for a phrase table option.
    table_entry: Option<(usize, Vec<f32>)>,
    /// The option source index and the feature values, for a proposed option.
    proposal: Option<(usize, Vec<f32>)>,
    penalized_oov_count: usize,
}

fn is_covered(steps: &[Step], word: usize) -> bool {
    steps.iter().any(|step| step.span.contains(&word))
}

fn compute_log10_probability(ngrams: &Ngrams, words: &[&str]) -> f32 {
    match ngrams.get(&words.join(" ")) {
        Some(&(score, _)) => score,
        None => {
            let backoff =
                ngrams.get(&words[..words.len() - 1].join(" ")).map_or(0.0, |context| context.1);
            backoff + compute_log10_probability(ngrams, &words[1..])
        }
    }
}

/// The longest run of latest steps that covers a contiguous span.
fn find_last_block(steps: &[Step]) -> Range<usize> {
    let mut blocks: Vec<Range<usize>> = Vec::new();
    for step in steps {
        let mut block = step.span.clone();
        while let Some(top) = blocks.pop_if(|top| top.end == block.start || top.start == block.end)
        {
            block = top.start.min(block.start)..top.end.max(block.end);
        }
        blocks.push(block);
    }
    blocks.pop().unwrap_or(0..0)
}

/// The class of `span` after `steps`, and the number of classes.
fn classify_orientation(
    kind: &str,
    is_forward: bool,
    steps: &[Step],
    span: &Range<usize>,
) -> (usize, usize) {
    let is_hierarchical = kind.starts_with("hier");
    let previous = if is_hierarchical && !is_forward {
        find_last_block(steps)
    } else {
        steps.last().map_or(0..0, |last| last.span.clone())
    };
    let right = span.start >= previous.end;
    let is_relaxed = is_hierarchical && is_forward;
    let is_monotone =
        span.start == previous.end || (is_relaxed && right && !is_covered(steps, previous.end));
    let is_swap = span.end == previous.start
        || (is_relaxed && !right && !is_covered(steps, previous.start - 1));
    let mslr_class = if is_monotone {
        0
    } else if is_swap {
        1
    } else {
        2 + usize::from(right)
    };
    match kind.split('-').nth(1).unwrap() {
        "msd" => (mslr_class.min(2), 3),
        "mslr" => (mslr_class, 4),
        "monotonicity" => (mslr_class.min(1), 2),
        _ => (usize::from(!right), 2),
    }
}

fn collect_options(model: &RandomModel, sentence: &Sentence) -> Vec<Step> {
    let (words, mut options, mut oov_positions) = (&sentence.words, Vec::new(), Vec::new());
    for start in 0..words.len() {
        for end in start + 1..=words.len() {
            let (source, previous_count) = (words[start..end].join(" "), options.len());
            let template = Step { span: start..end, source: source.clone(), ..Step::default() };
            for (table_index, pairs) in model.tables.iter().enumerate() {
                for (_, target, scores) in pairs.iter().filter(|pair| pair.0 == source) {
                    let table_entry = Some((table_index, scores.clone()));
                    options.push(Step { target: target.clone(), table_entry, ..template.clone() });
                }
            }
            if end == start + 1 && options.len() == previous_count {
                options.push(Step { target: source, penalized_oov_count: 1, ..template });
                oov_positions.push(start);
            }
        }
    }
    for (source_index, source) in model.option_sources.iter().enumerate() {
        for option in source.propose_options(sentence, &[]).unwrap() {
            let oov_count =
                oov_positions.iter().filter(|word| option.source.contains(word)).count();
            options.push(Step {
                span: option.source,
                target: option.words.join(" "),
                proposal: Some((source_index, option.feature_values)),
                penalized_oov_count: if option.is_guess { oov_count } else { 0 },
                ..Step::default()
            });
        }
    }
    options
}

/// All derivations, in descending order of search score.
pub fn enumerate_derivations(
    model: &RandomModel,
    sentence: &Sentence,
    weights: &[f32],
    distortion_limit: Option<usize>,
) -> Vec<Derivation> {
    let (options, limit) =
        (collect_options(model, sentence), distortion_limit.unwrap_or(usize::MAX));
    let weigh_features =
        |values: &[f32]| values.iter().zip(weights).map(|(value, weight)| value * weight).sum();
    let (mut prefixes, mut derivations) = (vec![Vec::<Step>::new()], Vec::new());
    while let Some(steps) = prefixes.pop() {
        let Some(gap) = (0..sentence.words.len()).find(|&word| !is_covered(&steps, word)) else {
            let text = Vec::from_iter(steps.iter().map(|step| step.target.as_str())).join(" ");
            let mut features = compute_features(model, &steps);
            let search_score = weigh_features(&features);
            features
                .extend(model.rescorers.iter().map(|rescorer| hash_to_score((rescorer.id, &text))));
            let total_score = weigh_features(&features);
            let phrases = steps.into_iter().map(|step| (step.span, step.target)).collect();
            derivations.push(Derivation { phrases, text, features, search_score, total_score });
            continue;
        };
        let end = steps.last().map_or(0, |last| last.span.end);
        let allowed = options.iter().filter(|Step { span, .. }| {
            !span.clone().any(|word| is_covered(&steps, word))
                && end.abs_diff(span.start) <= limit
                && (span.start == gap || span.end - gap <= limit)
        });
        prefixes.extend(allowed.map(|step| [&steps[..], std::slice::from_ref(step)].concat()));
    }
    derivations.sort_by(|left, right| right.search_score.total_cmp(&left.search_score));
    derivations
}

/// No phrase has links, so each word is affiliated with the start of its span.
fn sum_history_scores(steps: &[Step]) -> f32 {
    let (mut previous_ids, mut source_end, mut sum) = ([u32::MAX; 3], 0, 0.0);
    for step in steps {
        for id in step.target.split_whitespace().map(|word| HashHistoryScorer.get_word_id(word)) {
            sum += hash_to_score((previous_ids, source_end, id, step.span.start));
            (previous_ids, source_end) =
                ([id, previous_ids[0], previous_ids[1]], step.span.start + 1);
        }
    }
    sum
}

/// All feature values except the rescorers'.
fn compute_features(model: &RandomModel, steps: &[Step]) -> Vec<f32> {
    let mut features = Vec::new();
    for (kind, pairs) in &model.reordering {
        let directions: &[bool] = if kind.contains("bidirectional") {
            &[false, true]
        } else {
            &[kind.contains("forward")]
        };
        for (direction_index, &is_forward) in directions.iter().enumerate() {
            let mut values = vec![0.0; classify_orientation(kind, is_forward, &[], &(0..1)).1];
            for index in usize::from(is_forward)..steps.len() {
                let (class, count) =
                    classify_orientation(kind, is_forward, &steps[..index], &steps[index].span);
                let scored_step = &steps[index - usize::from(is_forward)];
                let entry = pairs
                    .iter()
                    .find(|pair| pair.0 == scored_step.source && pair.1 == scored_step.target);
                values[class] +=
                    entry.map_or(0.0, |pair| pair.2[direction_index * count + class].ln());
            }
            features.extend(values);
        }
    }
    let ends = std::iter::once(0).chain(steps.iter().map(|step| step.span.end));
    let jumps = Vec::from_iter(ends.zip(steps.iter().map(|step| step.span.start)));
    features.push(-(jumps.iter().map(|&(from, to)| from.abs_diff(to)).sum::<usize>() as f32));

    let words = Vec::from_iter(steps.iter().flat_map(|step| step.target.split(' ')));
    for (ngrams, has_oov_feature) in &model.language_models {
        let lm_words =
            words.iter().map(|&word| if ngrams.contains_key(word) { word } else { "<unk>" });
        let padded_words = Vec::from_iter(["<s>"].into_iter().chain(lm_words).chain(["</s>"]));
        features.push(
            (1..padded_words.len())
                .map(|last| {
                    compute_log10_probability(ngrams, &padded_words[last.saturating_sub(2)..=last])
                        * LN_10
                })
                .sum(),
        );
        features.extend(
            has_oov_feature
                .then(|| padded_words.iter().filter(|&&word| word == "<unk>").count() as f32),
        );
    }
    features.extend([-(words.len() as f32), steps.len() as f32]);
    for table_index in 0..model.tables.len() {
        let entries = steps.iter().flat_map(|step| &step.table_entry);
        let entries = entries.filter(|entry| entry.0 == table_index);
        features.extend(
            (0..2).map(|column| entries.clone().map(|entry| entry.1[column].ln()).sum::<f32>()),
        );
    }
    features.push(-100.0 * steps.iter().map(|step| step.penalized_oov_count).sum::<usize>() as f32);

    let order = Vec::from_iter(steps.iter().flat_map(|step| step.span.clone()));
    for HashScorer { id, kinds } in &model.scorers {
        features.extend(kinds.iter().map(|kind| -> f32 {
            match kind {
                SenseFeatureKind::Jump => jumps.iter().map(|jump| hash_to_score((id, jump))).sum(),
                SenseFeatureKind::Candidate => {
                    (steps.iter().filter(|step| step.table_entry.is_some()))
                        .map(|step| hash_to_score((id, &step.span, &step.target)))
                        .sum()
                }
                SenseFeatureKind::TargetWord => sum_history_scores(steps),
                SenseFeatureKind::Inversion => (0..order.len())
                    .flat_map(|index| order[..index].iter().zip(std::iter::repeat(order[index])))
                    .filter(|&(&first, second)| second < first)
                    .map(|(&first, second)| hash_to_score((id, [second, first])))
                    .sum(),
            }
        }));
    }
    for source_index in 0..model.option_sources.len() {
        let proposals = steps.iter().flat_map(|step| &step.proposal);
        let proposals = proposals.filter(|proposal| proposal.0 == source_index);
        features.extend(
            (0..2).map(|column| proposals.clone().map(|proposal| proposal.1[column]).sum::<f32>()),
        );
    }
    features
}
