//! The jump distribution of the HMM, conditioned on the class of the word at the origin.

use crate::window::WINDOW;

const CLASS_COUNT: usize = 256;
/// The class of the start of a sentence. Those below it are for words.
pub const START_CLASS: u8 = 255;
/// Jumps of at least this length share one bucket per direction.
const LONG_JUMP: usize = 8;
const BUCKET_COUNT: usize = 2 * LONG_JUMP + 1;
/// Jumps run from `-WINDOW` to `WINDOW + 1`, which leads from the start straight to the end.
const JUMP_RANGE: usize = 2 * WINDOW + 2;
/// The weight of the smoothing prior, in pseudo-counts.
const PRIOR_WEIGHT: f32 = 100.0;
/// Added to every jump's weight, so that none has zero probability.
const MIN_WEIGHT: f32 = 1e-4;

pub type Histogram = [f32; BUCKET_COUNT];

/// Expected jumps by class.
#[derive(Clone)]
pub struct JumpCounts(pub Vec<Histogram>);

impl Default for JumpCounts {
    fn default() -> Self {
        Self(vec![[0.0; BUCKET_COUNT]; CLASS_COUNT])
    }
}

impl JumpCounts {
    /// Adds `counts`, indexed by destination. `next` is the position after the origin.
    #[inline(always)]
    pub fn add_jumps(&mut self, class: u8, next: usize, counts: &[f32]) {
        let histogram = &mut self.0[usize::from(class)];
        let short_range = next.saturating_sub(LONG_JUMP)..counts.len().min(next + LONG_JUMP - 1);
        histogram[0] += counts[..short_range.start].iter().sum::<f32>();
        histogram[BUCKET_COUNT - 1] += counts[short_range.end..].iter().sum::<f32>();
        for position in short_range {
            histogram[position + 1 + LONG_JUMP - next] += counts[position];
        }
    }

    pub fn add(&mut self, other: &Self) {
        let totals = self.0.as_flattened_mut().iter_mut();
        totals.zip(other.0.as_flattened()).for_each(|(total, count)| *total += count);
    }
}

fn get_bucket(jump: isize) -> usize {
    (jump.clamp(-(LONG_JUMP as isize), LONG_JUMP as isize) + LONG_JUMP as isize) as usize
}

pub struct JumpModel {
    /// By class, then jump plus `WINDOW`.
    weights: Vec<[f32; JUMP_RANGE]>,
}

impl JumpModel {
    pub fn new(counts: &JumpCounts) -> Self {
        let initial = std::array::from_fn(|bucket| {
            1.0 / (1.0 + bucket.abs_diff(LONG_JUMP + 1) as f32).powf(1.5)
        });
        let pooled = std::array::from_fn(|bucket| counts.0.iter().map(|class| class[bucket]).sum());
        let pooled = smooth(&pooled, &initial);
        let weights = counts.0.iter().map(|class| {
            let probabilities = smooth(class, &pooled);
            std::array::from_fn(|index| {
                let jump = index as isize - WINDOW as isize;
                // These fractions of the shared bucket sum to 1 over all long jumps.
                let length = jump.unsigned_abs() as f32;
                let fraction = if length < LONG_JUMP as f32 {
                    1.0
                } else {
                    LONG_JUMP as f32 / (length * (length + 1.0))
                };
                probabilities[get_bucket(jump)] * fraction + MIN_WEIGHT
            })
        });
        Self { weights: weights.collect() }
    }

    /// The weights of jumps to positions 0, 1, 2, ... from the position before `next`.
    #[inline(always)]
    pub fn get_weights(&self, class: u8, next: usize) -> &[f32] {
        &self.weights[usize::from(class)][WINDOW + 1 - next..]
    }
}

/// Normalises `counts` with Dirichlet smoothing towards `prior`.
fn smooth(counts: &Histogram, prior: &Histogram) -> Histogram {
    let (total, prior_total) = (counts.iter().sum::<f32>(), prior.iter().sum::<f32>());
    std::array::from_fn(|bucket| {
        (counts[bucket] + PRIOR_WEIGHT * prior[bucket] / prior_total) / (total + PRIOR_WEIGHT)
    })
}
