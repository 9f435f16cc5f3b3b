//! Aligns one pair with two hidden Markov models whose jump probabilities are fixed.

use polyseme_align::Heuristic;
use polyseme_text::Link;
use polyseme_util::vector::{add_scaled, dot};

use super::lexicon::LikelihoodRatios;

/// The likelihood ratio of leaving a word unaligned.
const NULL_RATIO: f32 = 0.03;
/// A link's score is its posterior times the sum of this and the other direction's posterior.
const DISAGREEMENT_WEIGHT: f32 = 0.1;
const MIN_LINK_SCORE: f32 = 0.15;

/// The unnormalized probability that the next word aligns `distance` positions to the right.
fn compute_jump_weight(distance: isize) -> f32 {
    match distance {
        1 => 1.0,
        0 => 0.3,
        -1 => 0.6,
        _ => 0.5 / ((distance - 1).abs() as f32 + 1.0).powf(1.5),
    }
}

/// Returns the sorted links of a pair with `lengths` source and target words.
pub fn align_pair(ratios: &LikelihoodRatios, lengths: [usize; 2]) -> Vec<Link> {
    let [source_length, target_length] = lengths;
    let forward = compute_posteriors(source_length, target_length, |source, target| {
        ratios.forward[source * target_length + target]
    });
    let reverse = compute_posteriors(target_length, source_length, |target, source| {
        ratios.reverse[source * target_length + target]
    });
    let get_posteriors = |link: Link| {
        let (source, target) = (usize::from(link.source), usize::from(link.target));
        [forward[target * source_length + source], reverse[source * target_length + target]]
    };
    let select_link = |links: &mut dyn Iterator<Item = Link>, direction: usize| {
        let scored = links.map(|link| {
            let posteriors = get_posteriors(link);
            (link, posteriors[direction] * (posteriors[1 - direction] + DISAGREEMENT_WEIGHT))
        });
        let (link, score) = scored.max_by(|left, right| left.1.total_cmp(&right.1))?;
        (score > MIN_LINK_SCORE).then_some(link)
    };
    let (sources, targets) = (0..source_length as u16, 0..target_length as u16);
    let forward_links = targets.clone().filter_map(|target| {
        select_link(&mut sources.clone().map(|source| Link { source, target }), 0)
    });
    let reverse_links = sources.clone().filter_map(|source| {
        select_link(&mut targets.clone().map(|target| Link { source, target }), 1)
    });
    let directions = [forward_links.collect(), reverse_links.collect()];
    Heuristic::GrowDiagFinal.symmetrize(&directions, lengths)
}

/// The forward-backward algorithm. Returns a row per emitted word with the probability of a link
/// to each given word. State `s` means that the last link was to given word `s - 1`.
fn compute_posteriors(
    given_length: usize,
    emitted_length: usize,
    get_ratio: impl Fn(usize, usize) -> f32,
) -> Vec<f32> {
    // Row `s` has the jumps to each given word and, last, to the end of the sentence.
    let state_count = given_length + 1;
    let distances = -(given_length as isize) + 1..=state_count as isize;
    let jump_weights = Vec::from_iter(distances.map(compute_jump_weight));
    let mut transitions = Vec::with_capacity(state_count * state_count);
    for state in 0..state_count {
        transitions.extend(&jump_weights[given_length - state..][..state_count]);
        normalize(&mut transitions[state * state_count..]);
    }

    // Per emitted word, the forward probabilities of its links and of the states before it.
    let (mut posteriors, mut previous_states) = (Vec::new(), Vec::new());
    let mut states = vec![0.0; state_count];
    states[0] = 1.0;
    for emitted in 0..emitted_length {
        let mut linked = vec![0.0; state_count];
        for (row, &probability) in transitions.chunks(state_count).zip(&states) {
            add_scaled(&mut linked, probability, row);
        }
        previous_states.extend(&states);
        states.iter_mut().for_each(|probability| *probability *= NULL_RATIO);
        for given in 0..given_length {
            states[given + 1] += *posteriors.push_mut(linked[given] * get_ratio(given, emitted));
        }
        normalize(&mut states);
    }

    let rows = transitions.chunks(state_count);
    let mut backward = Vec::from_iter(rows.clone().map(|row| row[given_length]));
    let mut arrivals = vec![0.0; given_length];
    for emitted in (0..emitted_length).rev() {
        let previous = &previous_states[emitted * state_count..][..state_count];
        let mut total = NULL_RATIO * dot(previous, &backward);
        let row = &mut posteriors[emitted * given_length..][..given_length];
        for (given, posterior) in row.iter_mut().enumerate() {
            *posterior *= backward[given + 1];
            total += *posterior;
            arrivals[given] = backward[given + 1] * get_ratio(given, emitted);
        }
        row.iter_mut().for_each(|posterior| *posterior /= total);
        for (probability, row) in backward.iter_mut().zip(rows.clone()) {
            *probability = *probability * NULL_RATIO + dot(&row[..given_length], &arrivals);
        }
        normalize(&mut backward);
    }
    posteriors
}

fn normalize(values: &mut [f32]) {
    let total: f32 = values.iter().sum();
    values.iter_mut().for_each(|value| *value /= total);
}
