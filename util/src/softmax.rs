//! Softmax and log-softmax, in place.

/// [`softmax`] gives probability 0 to a logit this far below the maximum. That saves an `exp` and
/// avoids subnormal probabilities, on which arithmetic is slow.
const SOFTMAX_CUTOFF: f32 = -16.0;

/// Replaces logits by probabilities.
#[inline(always)]
pub fn softmax(logits: &mut [f32]) {
    let sum = unnormalized_softmax(logits, SOFTMAX_CUTOFF);
    logits.iter_mut().for_each(|probability| *probability /= sum);
}

/// Replaces each logit by `exp(logit - max)`, or by 0 if `logit - max <= cutoff`. Returns the sum.
#[inline(always)]
pub fn unnormalized_softmax(logits: &mut [f32], cutoff: f32) -> f32 {
    let (max, mut sum) = (find_max(logits), 0.0);
    for logit in logits {
        *logit = if *logit - max > cutoff { (*logit - max).exp() } else { 0.0 };
        sum += *logit;
    }
    sum
}

/// Replaces logits by log probabilities. There is no cutoff, so finite logits stay finite.
#[inline(always)]
pub fn log_softmax(logits: &mut [f32]) {
    let max = find_max(logits);
    let log_sum_exp = max + logits.iter().map(|logit| (logit - max).exp()).sum::<f32>().ln();
    logits.iter_mut().for_each(|logit| *logit -= log_sum_exp);
}

#[inline(always)]
fn find_max(logits: &[f32]) -> f32 {
    logits.iter().copied().fold(f32::MIN, f32::max)
}
