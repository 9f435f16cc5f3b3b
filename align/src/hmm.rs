//! The HMM of one direction: each emitted word aligns to a conditioning word or to NULL.
//!
//! A state is the position of the most recently aligned conditioning word. The extra state
//! `boundary` is the sentence start as the origin of a jump, and the sentence end as its
//! destination.

use crate::jumps::{JumpCounts, JumpModel, START_CLASS};
use crate::lexicon::WordParameters;
use crate::matrix::{PaddedMatrix, scale, sum, update};

/// The strength of the diagonal prior in the first iterations.
const DIAGONAL_TENSION: f32 = 4.0;

/// Unless stated otherwise, a matrix has a row per emitted word and a column per conditioning word.
#[derive(Default)]
pub struct Hmm {
    pub emissions: PaddedMatrix,
    /// The probability of each link.
    pub posteriors: PaddedMatrix,
    /// A row per origin state and a column per destination state.
    transitions: PaddedMatrix,
    transposed_transitions: PaddedMatrix,
    /// The forward probabilities before each emitted word and after the last; rows sum to 1.
    states: PaddedMatrix,
    /// The scaling factor of each step's forward probabilities.
    scales: Vec<f32>,
    /// Emission times backward probability of jumping to each state, per emitted word and at the
    /// end.
    arrival_scores: PaddedMatrix,
    scratch: PaddedMatrix,
    transposed_states: PaddedMatrix,
}

impl Hmm {
    /// Computes the posteriors of independent links under a diagonal prior, as in IBM Model 2.
    #[inline(always)]
    pub fn infer_with_diagonal_prior(
        &mut self,
        conditioning: &[WordParameters],
        emitted: &[WordParameters],
    ) {
        self.posteriors.reset(emitted.len(), conditioning.len());
        let (given_step, emitted_step) =
            (1.0 / conditioning.len() as f32, 1.0 / emitted.len() as f32);
        for (j, word) in emitted.iter().enumerate() {
            let relative_position = (j as f32 + 0.5) * emitted_step;
            for (i, prior) in
                self.posteriors.row_mut(j)[..conditioning.len()].iter_mut().enumerate()
            {
                let distance = 1.0
                    + DIAGONAL_TENSION
                        * ((i as i32 as f32 + 0.5) * given_step - relative_position).abs();
                *prior = 1.0 / (distance * distance);
            }
            let row = self.posteriors.blocks_mut(j);
            let null_score = word.null_score * sum(row);
            update(row, self.emissions.blocks(j), |prior, emission| prior * emission);
            scale(row, 1.0 / (sum(row) + null_score));
        }
    }

    /// Sets the posteriors by the forward-backward algorithm.
    #[inline(always)]
    pub fn infer(
        &mut self,
        jumps: &JumpModel,
        conditioning: &[WordParameters],
        emitted: &[WordParameters],
    ) {
        let boundary = conditioning.len();
        self.transitions.reset(boundary + 1, boundary);
        for state in 0..=boundary {
            let (class, next) = get_jump_origin(conditioning, state);
            self.transitions.row_mut(state)[..=boundary]
                .copy_from_slice(&jumps.get_weights(class, next)[..=boundary]);
            let row = self.transitions.blocks_mut(state);
            scale(row, 1.0 / sum(row));
        }
        self.transposed_transitions.transpose(&self.transitions, boundary + 1, boundary + 1);
        self.forward(boundary, emitted);
        self.backward(boundary, emitted);
    }

    /// Writes the forward probabilities of the links to `posteriors`.
    #[inline(always)]
    fn forward(&mut self, boundary: usize, emitted: &[WordParameters]) {
        self.posteriors.reset(emitted.len(), boundary);
        self.states.reset(emitted.len() + 1, boundary);
        self.states.row_mut(0)[boundary] = 1.0;
        self.scales.clear();
        for (j, word) in emitted.iter().enumerate() {
            let linked = self.posteriors.blocks_mut(j);
            self.transitions.sum_weighted_rows(&self.states.row(j)[..=boundary], linked);
            update(linked, self.emissions.blocks(j), |prior, emission| prior * emission);
            let factor = 1.0 / (sum(linked) + word.null_score);
            scale(linked, factor);
            let (before, after) = self.states.adjacent_rows_mut(j);
            update(after, before, |_, before| before * word.null_score);
            scale(after, factor);
            update(after, linked, |unaligned, linked| unaligned + linked);
            self.scales.push(factor);
        }
    }

    #[inline(always)]
    fn backward(&mut self, boundary: usize, emitted: &[WordParameters]) {
        self.arrival_scores.reset(emitted.len() + 1, boundary);
        self.scratch.reset(2, boundary);
        let (beta, jump_scores) = self.scratch.adjacent_rows_mut(0);
        update(beta, self.transposed_transitions.blocks(boundary), |_, end_score| end_score);
        update(jump_scores, beta, |_, end_score| end_score);
        update(jump_scores, self.states.blocks(emitted.len()), |end_score, state| {
            end_score * state
        });
        let factor = 1.0 / sum(jump_scores);
        scale(beta, factor);
        self.arrival_scores.row_mut(emitted.len())[boundary] = factor;

        for (j, word) in emitted.iter().enumerate().rev() {
            update(self.posteriors.blocks_mut(j), beta, |alpha, beta| alpha * beta);
            scale(beta, self.scales[j]);
            let arrival_scores = self.arrival_scores.blocks_mut(j);
            update(arrival_scores, self.emissions.blocks(j), |_, emission| emission);
            update(arrival_scores, beta, |emission, beta| emission * beta);
            self.transposed_transitions
                .sum_weighted_rows(&self.arrival_scores.row(j)[..boundary], jump_scores);
            update(beta, jump_scores, |beta, jump_scores| beta * word.null_score + jump_scores);
        }
    }

    /// Adds the expected jump counts of the pair last passed to [`Self::infer`].
    #[inline(always)]
    pub fn count_jumps(&mut self, conditioning: &[WordParameters], counts: &mut JumpCounts) {
        let (boundary, steps) = (conditioning.len(), self.scales.len() + 1);
        self.transposed_states.transpose(&self.states, steps, boundary + 1);
        for state in 0..=boundary {
            let expected = self.scratch.blocks_mut(0);
            self.arrival_scores
                .sum_weighted_rows(&self.transposed_states.row(state)[..steps], expected);
            update(expected, self.transitions.blocks(state), |score, jump| score * jump);
            let (class, next) = get_jump_origin(conditioning, state);
            counts.add_jumps(class, next, &self.scratch.row(0)[..=boundary]);
        }
    }
}

/// A state's jump class and the position that follows it.
#[inline(always)]
fn get_jump_origin(conditioning: &[WordParameters], state: usize) -> (u8, usize) {
    conditioning.get(state).map_or((START_CLASS, 0), |word| (word.jump_class, state + 1))
}
